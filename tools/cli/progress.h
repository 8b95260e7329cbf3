// A line on the terminal that shows how far a long run has come.
#ifndef GPUPRIM_TOOLS_CLI_PROGRESS_H
#define GPUPRIM_TOOLS_CLI_PROGRESS_H

#include "tools/cli/cli.h"

typedef struct {
  size_t part, parts; // `parts` is 0 unless they run one by one
  double started_ms, shown_ms;
} Progress;

// Does nothing unless stderr is a terminal.
void progress_attach(Progress *progress, gpuprim_run_options *options);

#endif
