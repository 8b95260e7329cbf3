// The values of a result's fields, for people and for scripts.
#ifndef GPUPRIM_TOOLS_CLI_FIELD_TEXT_H
#define GPUPRIM_TOOLS_CLI_FIELD_TEXT_H

#include "tools/cli/cli.h"

// Its name is NULL if the result has none.
gpuprim_field field_named(const gpuprim_result *result, const char *name);
// The same for `keys`, if those name the groups.
gpuprim_field field_of_keys(const gpuprim_result *result);
// For a name that a flag gives: an error lists those that there are. `n` is the elements read,
// which `info` must outlive.
gpuprim_status field_for_flag(const gpuprim_result *result, const gpuprim_result_info *info,
                              const char *flag, const char *name, gpuprim_field *field);

bool field_is_empty(const gpuprim_field *field, uint64_t index);
bool field_is_roundable(const gpuprim_field *field, uint64_t index);
// It holds any 64-bit integer.
long double field_value(const gpuprim_field *field, uint64_t index);
uint64_t field_values_in_group(const gpuprim_field *field);
// The greatest of so many values from `first` on, where NaN is greatest and a null is least.
long double field_rank(const gpuprim_field *field, uint64_t first, uint64_t count);

// A number with all its digits, or a time as a date.
CliText field_text(const gpuprim_field *field, uint64_t index);
// A real with only so many.
CliText field_short_text(const gpuprim_field *field, uint64_t index, int digits);
// `room` holds it if it is a time.
const char *field_key(const gpuprim_field *keys, uint64_t index, CliText *room);

// For --print: a line for each value, or for each run of the last axis if there are several axes.
void field_print_alone(FILE *out, const gpuprim_field *field);

#endif
