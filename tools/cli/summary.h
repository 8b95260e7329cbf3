// Results and kernels, for people to read.
#ifndef GPUPRIM_TOOLS_CLI_SUMMARY_H
#define GPUPRIM_TOOLS_CLI_SUMMARY_H

#include "tools/cli/cli.h"

#define LABEL "%-11s"

// A histogram as bars, then every other field on a line of its own.
gpuprim_status summary_fields(FILE *out, const gpuprim_result *result);
// Says on stderr, unless `*warned`, why the cache is off. Adds up the time spent compiling.
gpuprim_status summary_cache(const gpuprim_plan *plan, double *compile_ms, bool *warned);

#endif
