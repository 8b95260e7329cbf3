// Runs a command's config over its inputs: the body of gpuprim-run and gpuprim-mpi.
#ifndef GPUPRIM_TOOLS_CLI_RUNNER_H
#define GPUPRIM_TOOLS_CLI_RUNNER_H

#include "tools/cli/cli.h"

extern const Flag runner_flags[];

// Each member may be left out.
typedef struct {
  const gpuprim_team *team;
  int rank_on_machine; // the ranks on one machine take its GPUs in turn

  // For runs that follow one another.
  unsigned repeat;    // on a GPU, unless --repeat is given
  double previous_us; // the time to compare with, which a run replaces with its own
  gpuprim_status (*note_headers)(const gpuprim_plan *plan);
} RunnerSetup;

bool runner_wants_gpu(void);
bool runner_is_watching(void);
bool runner_is_listing(void);
// The config has been read.
gpuprim_status runner_run(Command *command, RunnerSetup *setup);
// Removes an unfinished -o file. Safe in a signal handler.
void runner_abandon(void);

#endif
