// gpuprim-run --watch: runs again after each save, until it is interrupted.
#ifndef GPUPRIM_TOOLS_CLI_WATCH_H
#define GPUPRIM_TOOLS_CLI_WATCH_H

#include "tools/cli/cli.h"

// Returns only if it cannot go on.
gpuprim_status watch(Command *command, CommandBody *body, bool wants_gpu);
// For `body`, which gets the config read: adds the headers of a plan's kernels to those files.
gpuprim_status watch_headers(const gpuprim_plan *plan);

#endif
