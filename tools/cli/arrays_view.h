// The first values of [select] and [scan], for people.
#ifndef GPUPRIM_TOOLS_CLI_ARRAYS_VIEW_H
#define GPUPRIM_TOOLS_CLI_ARRAYS_VIEW_H

#include "tools/cli/cli.h"

enum { MOST_PLACES_SHOWN = 20 };

// A row for each that the result has. It prints nothing if there is none.
gpuprim_status arrays_print(FILE *out, const gpuprim_result *result);

// How many of those the result has.
uint64_t arrays_held(const gpuprim_result *result);
// Whether it is one of the fields that it shows.
bool arrays_show(const gpuprim_result_info *info, const char *name);

#endif
