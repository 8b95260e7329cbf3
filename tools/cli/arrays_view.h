// The first values of [select] and [scan], for people.
#ifndef GPUPRIM_TOOLS_CLI_ARRAYS_VIEW_H
#define GPUPRIM_TOOLS_CLI_ARRAYS_VIEW_H

#include "tools/cli/report.h"

enum { MOST_PLACES_SHOWN = 20 };

// A row for each that the result has. It prints nothing if there is none.
gpuprim_status arrays_print(FILE *out, const Report *report);

// How many of those the result has.
uint64_t arrays_held(const gpuprim_result *result);
// Whether it is one of the fields that it shows.
bool arrays_show(const gpuprim_result_info *info, const char *name);
// Where the first MOST_PLACES_SHOWN positions of a field stand in the input.
gpuprim_status places_find(const Report *report, const gpuprim_field *positions,
                           char (*places)[GPUPRIM_PLACE_BYTES]);
// After a position: its place, unless that is empty, and the end of the line.
void place_print(FILE *out, const char *place);

#endif
