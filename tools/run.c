// gpuprim-run: runs a config and reports the result.
#include "tools/cli/runner.h"

static const Program program = {
    "gpuprim-run",
    "CONFIG [INPUT...]",
    "Runs the config. INPUT (- is stdin) replaces its file or its generated data.",
    runner_flags,
};

static gpuprim_status run_alone(const Command *command) { return runner_run(command, NULL, 0); }

int main(int argc, char **argv) { return cli_main(&program, argc, argv, run_alone); }
