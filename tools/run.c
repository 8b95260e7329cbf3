// gpuprim-run: runs a config and reports the result.
#include "tools/cli/listing.h"
#include "tools/cli/runner.h"
#include "tools/cli/watch.h"

static const Program program = {
    "gpuprim-run",
    "CONFIG [INPUT...]",
    "Runs the config: a file, or one that comes with gpuprim, such as stats, quantiles, histogram, "
    "audit\n"
    "or compare. INPUT (- is stdin) replaces its file or its generated data. FILE:TENSOR is one "
    "tensor.",
    .flags = runner_flags,
};

enum { TIMED_RUNS = 7 };

static gpuprim_status run_after_save(Command *command) {
  static RunnerSetup setup = {.repeat = TIMED_RUNS, .note_headers = watch_headers};
  return runner_run(command, &setup);
}

static gpuprim_status run_alone(Command *command) {
  if (runner_is_listing())
    return list_inputs(command);
  if (runner_is_watching())
    return watch(command, run_after_save, runner_wants_gpu());
  CLI_TRY(cli_read_config(command));
  return runner_run(command, &(RunnerSetup){0});
}

int main(int argc, char **argv) { return cli_main(&program, argc, argv, run_alone); }
