// gpuprim-run: runs a config and reports the result.
#include "tools/cli/runner.h"
#include "tools/cli/watch.h"

static const Program program = {
    "gpuprim-run",
    "CONFIG [INPUT...]",
    "Runs the config. INPUT (- is stdin) replaces its file or its generated data.",
    .flags = runner_flags,
};

static gpuprim_status run_alone(Command *command) {
  if (runner_is_watching())
    return watch(command);
  CLI_TRY(cli_read_config(command));
  return runner_run(command, &(RunnerSetup){0});
}

int main(int argc, char **argv) { return cli_main(&program, argc, argv, run_alone); }
