// Results with groups, in a few lines for people to read.
#ifndef GPUPRIM_TOOLS_CLI_GROUPS_VIEW_H
#define GPUPRIM_TOOLS_CLI_GROUPS_VIEW_H

#include "tools/cli/cli.h"

// The shape of a field's groups, as "768 x 24".
void groups_shape_text(const gpuprim_field *field, char text[GPUPRIM_NUMBER_BYTES]);
// Its least and greatest value, as "0.02 to 3.5"; or the value, if they are equal.
gpuprim_status groups_range_text(const gpuprim_field *field, char text[GPUPRIM_NUMBER_BYTES]);
// Its range, and its first and last values.
gpuprim_status groups_print(FILE *out, const gpuprim_field *field);

// It holds any 64-bit integer.
long double field_value(const gpuprim_field *field, uint64_t index);

#endif
