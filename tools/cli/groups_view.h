// Results with groups, in a few lines for people to read.
#ifndef GPUPRIM_TOOLS_CLI_GROUPS_VIEW_H
#define GPUPRIM_TOOLS_CLI_GROUPS_VIEW_H

#include "tools/cli/report.h"

// The shape of a field's groups, as "768 x 24".
void groups_shape_text(const gpuprim_field *field, char text[GPUPRIM_NUMBER_BYTES]);
// Its least and greatest value, as "0.02 to 3.5"; or the value, if they are equal.
void groups_range_text(const gpuprim_field *field, char text[GPUPRIM_PLACE_BYTES]);
// Its range, and its first and last values.
void groups_print(FILE *out, const gpuprim_field *field, const gpuprim_field *keys);
// A row for each of the first groups, or of those that --sort and --top choose.
gpuprim_status groups_print_table(FILE *out, const Report *report);
// The text of `by`; NULL if there is none.
const char *groups_key_expression(const Report *report);

#endif
