#include "tools/cli/groups_view.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  SHOWN_AT_AN_END = 3,
  MOST_SHOWN = 2 * SHOWN_AT_AN_END + 1,
  SHOWN_DIGITS = 6,
  CELL_WIDTH = 12
};

void groups_shape_text(const gpuprim_field *field, char text[GPUPRIM_NUMBER_BYTES]) {
  snprintf(text, GPUPRIM_NUMBER_BYTES, "1");
  for (size_t axis = 0, used = 0; axis < field->group_rank && used < GPUPRIM_NUMBER_BYTES; axis++)
    used += (size_t)snprintf(text + used, GPUPRIM_NUMBER_BYTES - used, "%s%" PRIu64,
                             axis ? " x " : "", field->axes[axis]);
}

static bool is_null(const gpuprim_field *field, uint64_t index) {
  return field->type == GPUPRIM_FIELD_NULL || (field->nulls && field->nulls[index]);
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

static gpuprim_status format_short(const gpuprim_field *field, uint64_t index,
                                   char text[GPUPRIM_NUMBER_BYTES]) {
  if (field->type != GPUPRIM_FIELD_F64 || is_null(field, index) ||
      !isfinite(field_value(field, index)))
    return cli_check(GPUPRIM_OK, gpuprim_field_format(field, index, text));
  snprintf(text, GPUPRIM_NUMBER_BYTES, "%.*Lg", SHOWN_DIGITS, field_value(field, index));
  return GPUPRIM_OK;
}

typedef struct {
  uint64_t least, greatest; // where they stand
  uint64_t numbers, nans, nulls;
} Survey;

static Survey survey_of(const gpuprim_field *field) {
  Survey found = {0};
  for (uint64_t i = 0; i < field->length; i++) {
    if (is_null(field, i) || isnan(field_value(field, i))) {
      ++*(is_null(field, i) ? &found.nulls : &found.nans);
      continue;
    }
    found.least =
        !found.numbers || field_value(field, i) < field_value(field, found.least) ? i : found.least;
    found.greatest = !found.numbers || field_value(field, i) > field_value(field, found.greatest)
                         ? i
                         : found.greatest;
    found.numbers++;
  }
  return found;
}

gpuprim_status groups_range_text(const gpuprim_field *field, char text[GPUPRIM_NUMBER_BYTES]) {
  Survey found = survey_of(field);
  char least[GPUPRIM_NUMBER_BYTES] = "", greatest[GPUPRIM_NUMBER_BYTES] = "";
  if (found.numbers) {
    CLI_TRY(format_short(field, found.least, least));
    CLI_TRY(format_short(field, found.greatest, greatest));
  }
  bool is_one = strcmp(least, greatest) == 0;
  const char *note = found.nans ? (found.numbers ? ", nan" : "nan") : found.numbers ? "" : "null";
  if (snprintf(text, GPUPRIM_NUMBER_BYTES, "%s%s%s%s", least, is_one ? "" : " to ",
               is_one ? "" : greatest, note) >= GPUPRIM_NUMBER_BYTES)
    snprintf(text, GPUPRIM_NUMBER_BYTES, "%.*Lg to %.*Lg", SHOWN_DIGITS,
             field_value(field, found.least), SHOWN_DIGITS, field_value(field, found.greatest));
  return GPUPRIM_OK;
}

// The indices of value `index` on the first `rank` axes.
static int print_indices(FILE *out, const gpuprim_field *field, unsigned rank, uint64_t index) {
  uint64_t inner = field->length;
  int width = 0;
  for (unsigned axis = 0; axis < rank; axis++) {
    inner /= field->axes[axis];
    width += fprintf(out, "%s%" PRIu64 "%s", axis ? ", " : "[", index / inner % field->axes[axis],
                     axis + 1 == rank ? "]" : "");
  }
  return width;
}

static gpuprim_status print_heading(FILE *out, const gpuprim_field *field) {
  Survey found = survey_of(field);
  char text[GPUPRIM_NUMBER_BYTES];
  groups_shape_text(field, text);
  fprintf(out, "%-10s %s groups", field->name, text);
  for (unsigned axis = field->group_rank; axis < field->rank; axis++)
    fprintf(out, " %s %" PRIu64, axis > field->group_rank ? "x" : "of", field->axes[axis]);
  for (int is_greatest = 0; found.numbers && is_greatest < 2; is_greatest++) {
    uint64_t index = is_greatest ? found.greatest : found.least;
    CLI_TRY(format_short(field, index, text));
    fprintf(out, "; %s %s at ", is_greatest ? "greatest" : "least", text);
    print_indices(out, field, field->rank, index);
  }
  if (found.nans)
    fprintf(out, "; %" PRIu64 " nan", found.nans);
  if (found.nulls)
    fprintf(out, "; %" PRIu64 " empty", found.nulls);
  fputc('\n', out);
  return GPUPRIM_OK;
}

static bool is_left_out(uint64_t index, uint64_t count) {
  return count > MOST_SHOWN && index == SHOWN_AT_AN_END;
}
static uint64_t next_shown(uint64_t index, uint64_t count) {
  return is_left_out(index, count) ? count - SHOWN_AT_AN_END : index + 1;
}

static gpuprim_status print_row(FILE *out, const gpuprim_field *field, uint64_t first,
                                uint64_t columns) {
  int width = fprintf(out, "  ");
  width += print_indices(out, field, field->rank - 1, first);
  fprintf(out, "%*s", width < CELL_WIDTH ? CELL_WIDTH - width : 0, "");
  for (uint64_t column = 0; column < columns; column = next_shown(column, columns)) {
    char text[GPUPRIM_NUMBER_BYTES];
    CLI_TRY(format_short(field, first + column, text));
    fprintf(out, " %*s", is_left_out(column, columns) ? 0 : CELL_WIDTH,
            is_left_out(column, columns) ? " ..." : text);
  }
  fputc('\n', out);
  return GPUPRIM_OK;
}

gpuprim_status groups_print(FILE *out, const gpuprim_field *field) {
  CLI_TRY(print_heading(out, field));
  uint64_t columns = field->axes[field->rank - 1], rows = columns ? field->length / columns : 0;
  for (uint64_t row = 0; row < rows; row = next_shown(row, rows))
    if (is_left_out(row, rows))
      fputs("  ...\n", out);
    else
      CLI_TRY(print_row(out, field, row * columns, columns));
  return GPUPRIM_OK;
}
