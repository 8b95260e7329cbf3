// Runs a command's config over its inputs: the body of gpuprim-run and gpuprim-mpi.
#ifndef GPUPRIM_TOOLS_CLI_RUNNER_H
#define GPUPRIM_TOOLS_CLI_RUNNER_H

#include "tools/cli/cli.h"

extern const Flag runner_flags[];

// `team` may be NULL. The ranks on one machine take its GPUs in turn.
gpuprim_status runner_run(const Command *command, const gpuprim_team *team, int rank_on_machine);

#endif
