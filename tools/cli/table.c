#include "tools/cli/table.h"

#include "tools/cli/arrays_view.h"
#include "tools/cli/field_text.h"
#include "tools/cli/groups_view.h"
#include "tools/cli/summary.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool is_for_people(const View *view) { return !view->is_json && !view->print; }

static gpuprim_status add_row(Table *table, const gpuprim_part_info *part, const char *note) {
  CLI_TRY(grid_add_row(&table->grid, part->name, note));
  grid_last(&table->grid)->hidden = part->member ? (size_t)(part->member - part->name) : 0;
  table->has_whole_files |= !part->member;
  table->has_columns |= part->column != NULL;
  return GPUPRIM_OK;
}

static gpuprim_status add_count(Grid *grid, const char *heading, uint64_t count) {
  return grid_add_value(
      grid, heading,
      &(gpuprim_field){sizeof(gpuprim_field), .type = GPUPRIM_FIELD_U64, 1, .values = &count}, 0);
}

// With groups, a cell shows the range of its field.
static gpuprim_status add_field(Grid *grid, const Report *report, const gpuprim_field *field) {
  char range[GPUPRIM_PLACE_BYTES];
  if (arrays_show(&report->info, field->name) || field->type == GPUPRIM_FIELD_TEXT)
    return GPUPRIM_OK;
  if (!gpuprim_plan_has_groups(report->plan))
    return grid_add_field(grid, field, 0);
  groups_range_text(field, range);
  return grid_add_text(grid, field->name, range);
}

// The field of --sort stands beside the names.
static gpuprim_status add_cells(Grid *grid, const Report *report) {
  gpuprim_field field = {.size = sizeof field},
                sorted = field_named(report->result, report->view->sort ? report->view->sort : "");
  char shape[GPUPRIM_NUMBER_BYTES];
  if (sorted.name)
    CLI_TRY(add_field(grid, report, &sorted));
  CLI_TRY(grid_add_text(grid, "type", report->info.type));
  CLI_TRY(add_count(grid, "n", report->info.elements));
  if (report->info.left_out != UINT64_MAX)
    CLI_TRY(add_count(grid, "left_out", report->info.left_out));
  for (size_t i = 0; i < report->info.field_count; i++) {
    CHECK(gpuprim_result_get_field(report->result, i, &field));
    if (!i && gpuprim_plan_has_groups(report->plan)) {
      groups_shape_text(&field, shape);
      CLI_TRY(grid_add_text(grid, "groups", shape));
    }
    if (field.name != sorted.name)
      CLI_TRY(add_field(grid, report, &field));
  }
  return GPUPRIM_OK;
}

static bool fits_a_row(const Report *report) {
  const char *primitive = report->info.primitive;
  return strcmp(primitive, "histogram") != 0 && strcmp(primitive, "topk") != 0 &&
         strcmp(primitive, "scan") != 0;
}

static gpuprim_status write_summary(HeldOutput *held, const void *context) {
  const Report *report = context;
  FILE *out = held->text;
  cli_print_name(out, report->input);
  fprintf(out, ": %" PRIu64 " %s\n", report->info.elements, report->info.type);
  if (!arrays_show(&report->info, "values"))
    summary_left_out(out, &report->info);
  fputc('\n', out);
  CLI_TRY(summary_fields(out, report));
  fputc('\n', out);
  return GPUPRIM_OK;
}

static gpuprim_status write_for_scripts(HeldOutput *held, const void *context) {
  const Report *report = context;
  return report->view->print ? report_field(held->text, report)
                             : report_json(held, report, &(PlanText){0});
}

static gpuprim_status write_unread_json(HeldOutput *held, const void *part) {
  return report_json_unread(held->text, part);
}

static gpuprim_status write_null(HeldOutput *held, const void *part) {
  (void)part;
  fputs("null\n", held->text);
  return GPUPRIM_OK;
}

// Gives the last row what `write` prints.
static gpuprim_status add_passage(Table *table, gpuprim_status (*write)(HeldOutput *, const void *),
                                  const void *context) {
  HeldOutput held;
  size_t size;
  bool is_open = held_open(&held);
  FILE *copy = open_memstream(&grid_last(&table->grid)->passage, &size);
  gpuprim_status status = is_open && copy ? write(&held, context) : GPUPRIM_OK;
  bool is_whole = held_close(&held, copy) && is_open;
  is_whole &= copy && fclose(copy) == 0;
  return is_whole || status != GPUPRIM_OK ? status : CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
}

gpuprim_status table_add(Table *table, const Report *report) {
  const View *view = table->view;
  gpuprim_field sorted;
  table->results++;
  table->mismatches += !report->agrees;
  table->bytes += report->info.bytes;
  table->kernel_us += report->info.kernel_us;
  table->device = report->device;
  table->options = report->options;
  CLI_TRY(add_row(table, &report->part, NULL));
  if (view->sort) {
    CLI_TRY(field_for_flag(report->result, &report->info, "sort", view->sort, &sorted));
    grid_last(&table->grid)->rank = field_rank(&sorted, 0, sorted.length);
  }
  if (!is_for_people(view))
    return add_passage(table, write_for_scripts, report);
  CLI_TRY(totals_add(&table->totals, report));
  if (fits_a_row(report))
    CLI_TRY(add_cells(&table->grid, report));
  // Parts with matches are listed above the table of all counts.
  return !fits_a_row(report) ||
                 (arrays_show(&report->info, "values") && arrays_held(report->result))
             ? add_passage(table, write_summary, report)
             : GPUPRIM_OK;
}

gpuprim_status table_add_unread(Table *table, const gpuprim_part_info *part) {
  table->unread++;
  CLI_TRY(add_row(table, part, part->unread));
  return is_for_people(table->view)
             ? GPUPRIM_OK
             : add_passage(table, table->view->print ? write_null : write_unread_json, part);
}

static bool is_of_file(const GridRow *row, const GridRow *other) {
  return row->hidden == other->hidden && strncmp(row->name, other->name, row->hidden) == 0;
}

// Tensors are shown without their files if that tells them apart. The files of a model are then
// named by the first, and their number.
static void name_rows(Table *table, FILE *out) {
  Grid *grid = &table->grid;
  GridRow *rows = grid->rows;
  size_t files = 0;
  char first[PATH_MAX];
  bool are_distinct = !table->has_whole_files && grid->row_count;
  for (size_t i = 0; i < grid->row_count; i++)
    files += !i || !is_of_file(&rows[i], &rows[i - 1]);
  if (are_distinct) {
    snprintf(first, sizeof first, "%.*s", (int)rows->hidden - 1, rows->name);
    grid_sort_by_name(grid);
  }
  for (size_t i = 1; i < grid->row_count; i++)
    are_distinct &=
        strcmp(rows[i].name + rows[i].hidden, rows[i - 1].name + rows[i - 1].hidden) != 0;
  grid->corner = (table->totals.shows_members = are_distinct) ? "name" : "input";
  for (size_t i = 0; !are_distinct && i < grid->row_count; i++)
    rows[i].hidden = 0;
  if (table->has_columns)
    grid_restore_order(grid);
  else if (!are_distinct && !table->has_whole_files)
    grid_sort_by_name(grid);
  if (!are_distinct)
    return;
  fprintf(out, LABEL, "input");
  cli_print_name(out, first);
  if (files > 1)
    fprintf(out, " and %zu more", files - 1);
  fputs("\n\n", out);
}

static void print_footer(const Table *table, FILE *out) {
  fprintf(out, LABEL "%zu read, %.4g MB", "parts", table->results, 1e-6 * (double)table->bytes);
  if (table->unread)
    fprintf(out, "; %zu NOT read", table->unread);
  fputc('\n', out);
  if (!table->results)
    return;
  if (table->options->verify)
    fprintf(out, LABEL "%s%zu agree with the CPU reference, and %zu differ\n", "verified",
            table->mismatches ? "NO: " : "", table->results - table->mismatches, table->mismatches);
  fprintf(out, LABEL "%s on ", "time", cli_duration(table->kernel_us).text);
  report_place(out, table->device, table->options->team);
  fprintf(out, "; %s in all\n", cli_duration(1e3 * cli_elapsed_ms()).text);
}

void table_print(Table *table, const Verdicts *verdicts, FILE *out) {
  const View *view = table->view;
  Grid *grid = &table->grid;
  size_t shown = view->top && view->top < grid->row_count ? view->top : grid->row_count;
  if (is_for_people(view))
    name_rows(table, out);
  if (view->sort)
    grid_sort_by_rank(grid);
  for (size_t i = 0; i < shown; i++)
    fputs(grid->rows[i].passage ? grid->rows[i].passage : "", out);
  if (!is_for_people(view))
    return;
  grid_print(grid, out, shown);
  if (shown < grid->row_count)
    fprintf(out, "... and %zu more\n", grid->row_count - shown);
  fputs(grid->column_count || table->unread ? "\n" : "", out);
  print_footer(table, out);
  verdicts_print(verdicts, out);
  if (table->results)
    totals_print(&table->totals, out);
}

void table_free(Table *table) { grid_free(&table->grid); }
