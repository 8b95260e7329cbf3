// Results and kernels, for people to read.
#ifndef GPUPRIM_TOOLS_CLI_SUMMARY_H
#define GPUPRIM_TOOLS_CLI_SUMMARY_H

#include "tools/cli/report.h"

#define LABEL "%-11s"

// A line with the files that were read, or how the data was generated; none if neither.
void summary_input(FILE *out, const char *const *files, size_t count, const char *generated);
// A line, if there is a `where`.
void summary_left_out(FILE *out, const gpuprim_result_info *info);
// A histogram as bars, then every other field on a line of its own.
gpuprim_status summary_fields(FILE *out, const Report *report);
// A line for each.
gpuprim_status summary_checks(FILE *out, const Report *report);
// Says on stderr, unless `*warned`, why the cache is off. Adds up the time spent compiling.
gpuprim_status summary_cache(const gpuprim_plan *plan, double *compile_ms, bool *warned);

#endif
