#include "tools/cli/groups_view.h"

#include "tools/cli/field_text.h"
#include "tools/cli/grid.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  SHOWN_AT_AN_END = 3,
  MOST_SHOWN = 2 * SHOWN_AT_AN_END + 1,
  SHOWN_DIGITS = 6,
  CELL_WIDTH = 12,
  USUAL_ROWS = 40,
  LONGEST_CORNER = 24
};

void groups_shape_text(const gpuprim_field *field, char text[GPUPRIM_NUMBER_BYTES]) {
  snprintf(text, GPUPRIM_NUMBER_BYTES, "1");
  for (size_t axis = 0, used = 0; axis < field->group_rank && used < GPUPRIM_NUMBER_BYTES; axis++)
    used += (size_t)snprintf(text + used, GPUPRIM_NUMBER_BYTES - used, "%s%" PRIu64,
                             axis ? " x " : "", field->axes[axis]);
}

typedef struct {
  uint64_t least, greatest; // where they stand
  uint64_t numbers, nans, nulls;
} Survey;

static Survey survey_of(const gpuprim_field *field) {
  Survey found = {0};
  for (uint64_t i = 0; i < field->length; i++) {
    if (field_is_empty(field, i) || isnan(field_value(field, i))) {
      ++*(field_is_empty(field, i) ? &found.nulls : &found.nans);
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

void groups_range_text(const gpuprim_field *field, char text[GPUPRIM_PLACE_BYTES]) {
  Survey found = survey_of(field);
  CliText ends[2] = {0};
  for (int i = 0; found.numbers && i < 2; i++)
    ends[i] = field_short_text(field, i ? found.greatest : found.least, SHOWN_DIGITS);
  const char *least = ends[0].text, *greatest = ends[1].text;
  bool is_one = strcmp(least, greatest) == 0;
  const char *note = found.nans ? (found.numbers ? ", nan" : "nan") : found.numbers ? "" : "null";
  snprintf(text, GPUPRIM_PLACE_BYTES, "%s%s%s%s", least, is_one ? "" : " to ",
           is_one ? "" : greatest, note);
}

// The indices of value `index` on the first `rank` axes.
static void indices_text(const gpuprim_field *field, unsigned rank, uint64_t index,
                         char text[GPUPRIM_PLACE_BYTES]) {
  uint64_t inner = field->length;
  *text = '\0';
  for (size_t axis = 0, used = 0; inner && axis < rank && used < GPUPRIM_PLACE_BYTES; axis++) {
    inner /= field->axes[axis];
    used += (size_t)snprintf(text + used, GPUPRIM_PLACE_BYTES - used, "%s%" PRIu64 "%s",
                             axis ? ", " : "[", index / inner % field->axes[axis],
                             axis + 1 == rank ? "]" : "");
  }
}

// A key stands for the first index. Gives the width.
static int print_indices(FILE *out, const gpuprim_field *field, const gpuprim_field *keys,
                         unsigned rank, uint64_t index) {
  char text[GPUPRIM_PLACE_BYTES];
  indices_text(field, rank, index, text);
  if (!keys->name || !*text)
    return fprintf(out, "%s", text);
  CliText room;
  const char *key = field_key(keys, index / field_values_in_group(field), &room);
  fputc('[', out);
  cli_print_name(out, key);
  return 1 + (int)cli_letter_count(key) + fprintf(out, "%s", text + strcspn(text, ",]"));
}

static void print_heading(FILE *out, const gpuprim_field *field, const gpuprim_field *keys) {
  Survey found = survey_of(field);
  char text[GPUPRIM_NUMBER_BYTES];
  groups_shape_text(field, text);
  fprintf(out, "%-10s %s groups", field->name, text);
  for (unsigned axis = field->group_rank; axis < field->rank; axis++)
    fprintf(out, " %s %" PRIu64, axis > field->group_rank ? "x" : "of", field->axes[axis]);
  for (int is_greatest = 0; found.numbers && is_greatest < 2; is_greatest++) {
    uint64_t index = is_greatest ? found.greatest : found.least;
    fprintf(out, "; %s %s at ", is_greatest ? "greatest" : "least",
            field_short_text(field, index, SHOWN_DIGITS).text);
    print_indices(out, field, keys, field->rank, index);
  }
  if (found.nans)
    fprintf(out, "; %" PRIu64 " nan", found.nans);
  if (found.nulls)
    fprintf(out, "; %" PRIu64 " empty", found.nulls);
  fputc('\n', out);
}

static bool is_left_out(uint64_t index, uint64_t count) {
  return count > MOST_SHOWN && index == SHOWN_AT_AN_END;
}
static uint64_t next_shown(uint64_t index, uint64_t count) {
  return is_left_out(index, count) ? count - SHOWN_AT_AN_END : index + 1;
}

static void print_row(FILE *out, const gpuprim_field *field, const gpuprim_field *keys,
                      uint64_t first, uint64_t columns) {
  int width = fprintf(out, "  ");
  width += print_indices(out, field, keys, field->rank - 1, first);
  fprintf(out, "%*s", width < CELL_WIDTH ? CELL_WIDTH - width : 0, "");
  for (uint64_t column = 0; column < columns; column = next_shown(column, columns)) {
    fprintf(out, " %*s", is_left_out(column, columns) ? 0 : CELL_WIDTH,
            is_left_out(column, columns)
                ? " ..."
                : field_short_text(field, first + column, SHOWN_DIGITS).text);
  }
  fputc('\n', out);
}

void groups_print(FILE *out, const gpuprim_field *field, const gpuprim_field *keys) {
  print_heading(out, field, keys);
  uint64_t columns = field->axes[field->rank - 1], rows = columns ? field->length / columns : 0;
  for (uint64_t row = 0; row < rows; row = next_shown(row, rows))
    if (is_left_out(row, rows))
      fputs("  ...\n", out);
    else
      print_row(out, field, keys, row * columns, columns);
}

typedef struct {
  long double rank;
  uint64_t group;
} Ranked;

static int by_rank(const void *left, const void *right) {
  const Ranked *a = left, *b = right;
  int order = rank_is_above(b->rank, a->rank) - rank_is_above(a->rank, b->rank);
  return order ? order : (a->group > b->group) - (a->group < b->group);
}

// Whether its fields have only nulls and zeros, as those of a key that no element has.
static bool is_blank(const gpuprim_field *fields, size_t count, uint64_t group) {
  for (const gpuprim_field *field = fields; field < fields + count; field++)
    for (uint64_t each = field->group_rank ? field_values_in_group(field) : 0, at = group * each;
         at < (group + 1) * each; at++)
      if (!field_is_empty(field, at) && field_value(field, at) != 0)
        return false;
  return true;
}

typedef struct {
  gpuprim_field sorted;  // its group_rank is 0 if the groups keep their order
  gpuprim_field *fields; // NULL unless blank groups are left out
  size_t field_count;
  Ranked *chosen;
  uint64_t most, count, blanks;
} Choice;

// The groups that are shown, in their order. It keeps the best so far, since there may be billions.
static void choose_groups(Choice *choice, uint64_t groups) {
  const gpuprim_field *sorted = choice->sorted.group_rank ? &choice->sorted : NULL;
  uint64_t count = 0, each = sorted ? field_values_in_group(sorted) : 0, most = choice->most;
  for (uint64_t group = 0; group < (sorted || choice->fields ? groups : most); group++) {
    if (choice->fields && is_blank(choice->fields, choice->field_count, group)) {
      choice->blanks++;
      continue;
    }
    if (count == 2 * most) {
      qsort(choice->chosen, count, sizeof *choice->chosen, by_rank);
      count = most;
    }
    if (sorted || count < most)
      choice->chosen[count++] =
          (Ranked){sorted ? field_rank(sorted, group * each, each) : 0, group};
  }
  qsort(choice->chosen, count, sizeof *choice->chosen, by_rank);
  choice->count = count < most ? count : most;
}

const char *groups_key_expression(const Report *report) {
  char name[GPUPRIM_NUMBER_BYTES];
  snprintf(name, sizeof name, "%s.by", report->info.primitive);
  return gpuprim_config_get(report->view->config, name);
}

static gpuprim_status add_group(Grid *grid, const Report *report, uint64_t group) {
  const gpuprim_result *result = report->result;
  gpuprim_field keys = field_of_keys(result), field = {.size = sizeof field};
  char indices[GPUPRIM_PLACE_BYTES];
  CHECK(gpuprim_result_get_field(result, 0, &field));
  if (groups_key_expression(report))
    snprintf(indices, sizeof indices, "%" PRIu64, group);
  else
    indices_text(&field, field.group_rank, group * field_values_in_group(&field), indices);
  CLI_TRY(grid_add_row(grid, keys.name ? field_key(&keys, group, &(CliText){0}) : indices, NULL));
  for (size_t i = 0; gpuprim_result_get_field(result, i, &field) == GPUPRIM_OK; i++)
    if (field.group_rank && !(keys.name && field.values == keys.values))
      CLI_TRY(grid_add_field(grid, &field, group));
  return GPUPRIM_OK;
}

static gpuprim_status print_choice(FILE *out, const Report *report, Choice *choice,
                                   uint64_t groups) {
  const char *by = groups_key_expression(report);
  for (size_t i = 0; i < choice->field_count; i++) {
    choice->fields[i].size = sizeof *choice->fields;
    CHECK(gpuprim_result_get_field(report->result, i, &choice->fields[i]));
  }
  choose_groups(choice, groups);
  Grid grid = {.corner = by && cli_letter_count(by) <= LONGEST_CORNER ? by : "group"};
  gpuprim_status status = GPUPRIM_OK;
  for (uint64_t i = 0; status == GPUPRIM_OK && i < choice->count; i++)
    status = add_group(&grid, report, choice->chosen[i].group);
  if (status == GPUPRIM_OK)
    grid_print(&grid, out, SIZE_MAX);
  if (choice->count + choice->blanks < groups)
    fprintf(out, "... and %" PRIu64 " more groups; see --sort, --top, --json and -o\n",
            groups - choice->count - choice->blanks);
  if (choice->blanks)
    fprintf(out, "... and %" PRIu64 " keys that have only nulls and zeros\n", choice->blanks);
  grid_free(&grid);
  return status;
}

gpuprim_status groups_print_table(FILE *out, const Report *report) {
  const View *view = report->view;
  gpuprim_field first = {.size = sizeof first};
  Choice choice = {.most = view->top && !report->input ? view->top : USUAL_ROWS};
  uint64_t groups = 1;
  CHECK(gpuprim_result_get_field(report->result, 0, &first));
  for (unsigned axis = 0; axis < first.group_rank; axis++)
    groups *= first.axes[axis];
  if (view->sort && !report->input)
    CLI_TRY(field_for_flag(report->result, &report->info, "sort", view->sort, &choice.sorted));
  choice.most = choice.most < groups ? choice.most : groups;
  // Numbers as keys are often sparse, as 200, 404 and 500 are.
  if (groups > USUAL_ROWS && groups_key_expression(report) && !field_of_keys(report->result).name)
    choice.fields = calloc(choice.field_count = report->info.field_count, sizeof *choice.fields);
  choice.chosen = calloc(2 * choice.most + 1, sizeof *choice.chosen);
  gpuprim_status status = choice.chosen && (choice.fields || !choice.field_count)
                              ? print_choice(out, report, &choice, groups)
                              : CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  free(choice.fields);
  free(choice.chosen);
  return status;
}
