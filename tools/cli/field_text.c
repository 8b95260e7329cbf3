#include "tools/cli/field_text.h"

#include "tools/cli/grid.h"

#include <math.h>
#include <string.h>

gpuprim_field field_named(const gpuprim_result *result, const char *name) {
  gpuprim_result_info info = {.size = sizeof info};
  gpuprim_field field = {.size = sizeof field};
  // Asking for it by name would make an error message for each that is missing.
  for (size_t i = gpuprim_result_get_info(result, &info) == GPUPRIM_OK ? info.field_count : 0; i--;)
    if (gpuprim_result_get_field(result, i, &field) == GPUPRIM_OK && strcmp(field.name, name) == 0)
      return field;
  return (gpuprim_field){0};
}

gpuprim_field field_of_keys(const gpuprim_result *result) {
  gpuprim_field keys = field_named(result, "keys");
  return keys.group_rank && (keys.type == GPUPRIM_FIELD_TEXT || keys.meaning == GPUPRIM_MEANS_TIME)
             ? keys
             : (gpuprim_field){0};
}

gpuprim_status field_for_flag(const gpuprim_result *result, const gpuprim_result_info *info,
                              const char *flag, const char *name, gpuprim_field *field) {
  char names[1024] = "n";
  *field = field_named(result, name);
  if (!field->name && strcmp(name, names) == 0)
    *field = (gpuprim_field){sizeof *field, "n", GPUPRIM_FIELD_U64, 1, .values = &info->elements};
  if (field->type == GPUPRIM_FIELD_TEXT && strcmp(flag, "sort") == 0)
    return CLI_FAIL(GPUPRIM_INVALID, "--sort %s: that is the order without --sort", name);
  if (field->name)
    return GPUPRIM_OK;
  for (size_t i = 0; i < info->field_count; i++) {
    *field = (gpuprim_field){.size = sizeof *field};
    CHECK(gpuprim_result_get_field(result, i, field));
    snprintf(names + strlen(names), sizeof names - strlen(names), ", %s", field->name);
  }
  return CLI_FAIL(GPUPRIM_INVALID, "--%s %s: the result has no such field: use one of %s", flag,
                  name, names);
}

bool field_is_empty(const gpuprim_field *field, uint64_t index) {
  return field->type == GPUPRIM_FIELD_NULL || (field->nulls && field->nulls[index]);
}

bool field_is_roundable(const gpuprim_field *field, uint64_t index) {
  return field->type == GPUPRIM_FIELD_F64 && field->meaning != GPUPRIM_MEANS_TIME &&
         !field_is_empty(field, index) && isfinite(field_value(field, index));
}

long double field_value(const gpuprim_field *field, uint64_t index) {
  const uint64_t *words = field->values;
  switch (field->type) {
  case GPUPRIM_FIELD_F64:
    return ((const double *)field->values)[index];
  case GPUPRIM_FIELD_I128:
    return 0x1p64L * (int64_t)words[2 * index + 1] + words[2 * index];
  case GPUPRIM_FIELD_I64:
    return (int64_t)words[index];
  default:
    return words[index];
  }
}

uint64_t field_values_in_group(const gpuprim_field *field) {
  uint64_t count = 1;
  for (unsigned axis = field->group_rank; axis < field->rank; axis++)
    count *= field->axes[axis];
  return count;
}

long double field_rank(const gpuprim_field *field, uint64_t first, uint64_t count) {
  long double rank = -INFINITY;
  for (uint64_t i = first; i < first + count; i++)
    if (!field_is_empty(field, i) && rank_is_above(field_value(field, i), rank))
      rank = field_value(field, i);
  return rank;
}

// An f64 of today's times is good to 256 ns, so it is shown to the microsecond.
static int64_t time_in(const gpuprim_field *field, uint64_t index) {
  long double time = field_value(field, index);
  if (field->type == GPUPRIM_FIELD_F64)
    time = fminl(fmaxl(1000 * roundl(time / 1000), INT64_MIN), INT64_MAX);
  return (int64_t)time;
}

// Neither call can fail for an index within the field.
CliText field_text(const gpuprim_field *field, uint64_t index) {
  CliText shown = {"?"};
  if (field->meaning == GPUPRIM_MEANS_TIME && !field_is_empty(field, index))
    (void)gpuprim_time_format(time_in(field, index), shown.text);
  else
    (void)gpuprim_field_format(field, index, shown.text);
  return shown;
}

CliText field_short_text(const gpuprim_field *field, uint64_t index, int digits) {
  CliText shown;
  if (!field_is_roundable(field, index))
    return field_text(field, index);
  snprintf(shown.text, sizeof shown.text, "%.*Lg", digits, field_value(field, index));
  return shown;
}

const char *field_key(const gpuprim_field *keys, uint64_t index, CliText *room) {
  if (keys->type == GPUPRIM_FIELD_TEXT)
    return ((const char *const *)keys->values)[index];
  *room = field_text(keys, index);
  return room->text;
}

void field_print_alone(FILE *out, const gpuprim_field *field) {
  uint64_t width = field->rank > 1 ? field->axes[field->rank - 1] : 1;
  for (uint64_t i = 0; i < field->length && !ferror(out); i++) {
    cli_print_name(out, field_key(field, i, &(CliText){0}));
    fputc((i + 1) % width ? '\t' : '\n', out);
  }
}
