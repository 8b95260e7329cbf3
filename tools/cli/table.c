#include "tools/cli/table.h"

#include "tools/cli/arrays_view.h"
#include "tools/cli/groups_view.h"
#include "tools/cli/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST_NAME = 100, SHOWN_DIGITS = 7 };

static gpuprim_status add_row(Table *table, const char *name) {
  TableRow *row = calloc(1, sizeof *row);
  if (!row)
    return CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  row->name = name;
  (table->last ? table->last : &table->head)->next = row;
  table->last = row;
  return GPUPRIM_OK;
}

static char *add_cell(Table *table, const char *heading) {
  size_t column = table->last->cell_count++;
  snprintf(table->head.cells[column], GPUPRIM_NUMBER_BYTES, "%s", heading);
  table->head.cell_count = column + 1;
  return table->last->cells[column];
}

static gpuprim_status format_cell(const gpuprim_field *field, uint64_t index, char *cell) {
  const double *reals = field->values;
  if (field->type != GPUPRIM_FIELD_F64 || !isfinite(reals[index]))
    return cli_check(GPUPRIM_OK, gpuprim_field_format(field, index, cell));
  snprintf(cell, GPUPRIM_NUMBER_BYTES, "%.*g", SHOWN_DIGITS, reals[index]);
  return GPUPRIM_OK;
}

// A column for each, as far as there is room.
static gpuprim_status add_quantiles(Table *table, const gpuprim_field *field) {
  for (uint64_t i = 0; i < field->length && table->last->cell_count < MOST_COLUMNS; i++) {
    char heading[GPUPRIM_NUMBER_BYTES];
    snprintf(heading, sizeof heading, "%.12g%%", 100 * field->labels[i]);
    CLI_TRY(format_cell(field, i, add_cell(table, heading)));
  }
  return GPUPRIM_OK;
}

static gpuprim_status add_scalars(Table *table, const Report *report) {
  CLI_TRY(add_row(table, report->input));
  table->head.name = "input";
  snprintf(add_cell(table, "type"), GPUPRIM_NUMBER_BYTES, "%s", report->info.type);
  snprintf(add_cell(table, "n"), GPUPRIM_NUMBER_BYTES, "%" PRIu64, report->info.elements);
  if (report->info.left_out != UINT64_MAX)
    snprintf(add_cell(table, "left_out"), GPUPRIM_NUMBER_BYTES, "%" PRIu64, report->info.left_out);
  for (size_t i = 0; i < report->info.field_count && table->last->cell_count < MOST_COLUMNS; i++) {
    gpuprim_field field = {.size = sizeof field};
    CHECK(gpuprim_result_get_field(report->result, i, &field));
    if (arrays_show(&report->info, field.name))
      continue;
    if (!i && table->has_groups)
      groups_shape_text(&field, add_cell(table, "groups"));
    CLI_TRY(table->has_groups ? groups_range_text(&field, add_cell(table, field.name))
            : field.labels    ? add_quantiles(table, &field)
                              : format_cell(&field, 0, add_cell(table, field.name)));
  }
  return GPUPRIM_OK;
}

gpuprim_status table_add(Table *table, FILE *out, const Report *report) {
  table->results++;
  table->has_groups = gpuprim_plan_has_groups(report->plan);
  table->mismatches += !report->agrees;
  table->bytes += report->info.bytes;
  table->kernel_us += report->info.kernel_us;
  table->device = report->device;
  table->options = report->options;
  const char *primitive = report->info.primitive;
  // Parts with matches are listed above the table of all counts.
  if (strcmp(primitive, "histogram") != 0 && strcmp(primitive, "topk") != 0 &&
      strcmp(primitive, "scan") != 0) {
    CLI_TRY(add_scalars(table, report));
    if (!arrays_show(&report->info, "values") || !arrays_held(report->result))
      return GPUPRIM_OK;
  }
  cli_print_name(out, report->input);
  fprintf(out, ": %" PRIu64 " %s\n", report->info.elements, report->info.type);
  if (!arrays_show(&report->info, "values"))
    summary_left_out(out, &report->info);
  fputc('\n', out);
  CLI_TRY(summary_fields(out, report->result));
  fputc('\n', out);
  return GPUPRIM_OK;
}

gpuprim_status table_add_unread(Table *table, const gpuprim_part_info *part) {
  CLI_TRY(add_row(table, part->name));
  table->unread++;
  return (table->last->unread = strdup(part->unread))
             ? GPUPRIM_OK
             : CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
}

static int letter_count(const char *text) {
  int count = 0;
  for (; *text; text++)
    count += (*text & 0xc0) != 0x80;
  return count;
}

static int wider(int width, const char *text) {
  int letters = letter_count(text);
  return letters > width && letters <= WIDEST_NAME ? letters : width;
}

static void print_rows(const TableRow *first, FILE *out) {
  int name_width = 0, widths[MOST_COLUMNS] = {0};
  for (const TableRow *row = first; row; row = row->next) {
    name_width = wider(name_width, row->name);
    for (size_t i = 0; i < row->cell_count; i++)
      widths[i] = wider(widths[i], row->cells[i]);
  }
  for (const TableRow *row = first; row; row = row->next) {
    int spare = name_width - letter_count(row->name);
    cli_print_name(out, row->name);
    fprintf(out, "%*s%s", spare > 0 ? spare : 0, "", row->unread ? "  " : "");
    cli_print_name(out, row->unread ? row->unread : "");
    for (size_t i = 0; i < row->cell_count; i++)
      fprintf(out, "  %*s", widths[i], row->cells[i]);
    fputs(row->next ? "\n" : "\n\n", out);
  }
}

void table_print(const Table *table, FILE *out) {
  print_rows(table->head.name ? &table->head : table->head.next, out);
  fprintf(out, LABEL "%zu read, %.4g MB", "parts", table->results, 1e-6 * (double)table->bytes);
  if (table->unread)
    fprintf(out, "; %zu NOT read", table->unread);
  fputc('\n', out);
  if (!table->results)
    return;
  if (table->options->verify)
    fprintf(out, LABEL "%s%zu agree with the CPU reference, and %zu differ\n", "verified",
            table->mismatches ? "NO: " : "", table->results - table->mismatches, table->mismatches);
  fprintf(out, LABEL "%.1f us on ", "time", table->kernel_us);
  report_place(out, table->device, table->options->team);
  fprintf(out, "; %.0f ms in all\n", cli_elapsed_ms());
}

void table_free(Table *table) {
  for (TableRow *row; (row = table->head.next); free(row)) {
    table->head.next = row->next;
    free(row->unread);
  }
}
