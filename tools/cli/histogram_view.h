// A histogram in a terminal: bars for one dimension, and a shaded map of the first two for more.
#ifndef GPUPRIM_TOOLS_CLI_HISTOGRAM_VIEW_H
#define GPUPRIM_TOOLS_CLI_HISTOGRAM_VIEW_H

#include "tools/cli/report.h"

// Any groups are shown together.
gpuprim_status histogram_print(FILE *out, const Report *report);
// Whether that stands for the field.
bool histogram_shows(const char *name);

#endif
