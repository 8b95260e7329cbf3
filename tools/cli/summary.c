#include "tools/cli/summary.h"
#include "tools/cli/groups_view.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SINGLE_BINS = 32, GROUPED_ROWS = 16, BAR_CELLS = 40, MOST_FILES_NAMED = 4 };

void summary_input(FILE *out, const char *const *files, size_t count, const char *generated) {
  if (generated)
    fprintf(out, LABEL "generated (%s); no file is read\n", "input", generated);
  if (!count)
    return;
  fprintf(out, LABEL, "input");
  for (size_t i = 0; i < count && i < MOST_FILES_NAMED; i++) {
    fputs(i ? ", " : "", out);
    cli_print_name(out, files[i]);
  }
  if (count > MOST_FILES_NAMED)
    fprintf(out, " and %zu more; --json names all", count - MOST_FILES_NAMED);
  fputc('\n', out);
}

void summary_left_out(FILE *out, const gpuprim_result_info *info) {
  if (info->left_out != UINT64_MAX)
    fprintf(out, LABEL "takes %" PRIu64 " and leaves out %" PRIu64 "\n", "where",
            info->elements - info->left_out, info->left_out);
}

static uint64_t sum_of(const uint64_t *counts, uint64_t begin, uint64_t end) {
  uint64_t sum = 0;
  while (begin < end)
    sum += counts[begin++];
  return sum;
}

static void print_bar(FILE *out, uint64_t count, uint64_t greatest) {
  static const char *const parts[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  // Any count at all shows.
  unsigned eighths =
      count ? 1 + (unsigned)((8 * BAR_CELLS - 1) * ((double)count / (double)greatest)) : 0;
  fputs(count ? "  " : "", out);
  for (unsigned cell = 0; cell < eighths / 8; cell++)
    fputs("█", out);
  fprintf(out, "%s\n", parts[eighths % 8]);
}

// With as many digits as tell it from the edge `beside` it.
static gpuprim_status format_edge(const gpuprim_field *edges, uint64_t at, uint64_t beside,
                                  char text[GPUPRIM_NUMBER_BYTES]) {
  const double *values = edges->values;
  if (edges->exact || fabs(values[at] - values[beside]) < 1e-6 * fabs(values[at]))
    return cli_check(GPUPRIM_OK, gpuprim_field_format(edges, at, text));
  snprintf(text, GPUPRIM_NUMBER_BYTES, "%.8g", values[at]);
  return GPUPRIM_OK;
}

static gpuprim_status print_bars(FILE *out, const uint64_t *counts, const gpuprim_field *edges) {
  uint64_t bins = edges->length - 1;
  uint64_t group = bins <= MOST_SINGLE_BINS ? 1 : (bins + GROUPED_ROWS - 1) / GROUPED_ROWS;
  uint64_t sums[MOST_SINGLE_BINS], greatest = 0, rows = 0;
  for (uint64_t at = 0; at < bins; at += group, rows++) {
    sums[rows] = sum_of(counts, at, at + group < bins ? at + group : bins);
    greatest = sums[rows] > greatest ? sums[rows] : greatest;
  }
  char labels[MOST_SINGLE_BINS + 1][GPUPRIM_NUMBER_BYTES];
  int width = 14;
  for (uint64_t row = 0; row <= rows; row++) {
    CLI_TRY(format_edge(edges, row < rows ? row * group : bins, row ? (row - 1) * group : group,
                        labels[row]));
    width = (int)strlen(labels[row]) > width ? (int)strlen(labels[row]) : width;
  }
  fprintf(out, "%*s %*s %14s", width, "from", width, "to", "count");
  if (group > 1)
    fprintf(out, "  (%" PRIu64 " bins a row; --json has all %" PRIu64 ")", group, bins);
  fputc('\n', out);
  for (uint64_t row = 0; row < rows; row++) {
    fprintf(out, "%*s %*s %14" PRIu64, width, labels[row], width, labels[row + 1], sums[row]);
    print_bar(out, sums[row], greatest);
  }
  fputc('\n', out);
  return GPUPRIM_OK;
}

static gpuprim_status print_histogram(FILE *out, const gpuprim_result *result,
                                      const gpuprim_field *counts) {
  gpuprim_field edges = {.size = sizeof edges};
  CHECK(gpuprim_result_find_field(result, "edges", &edges));
  uint64_t bins = edges.length - 1;
  for (uint64_t at = 0; at < counts->length; at += bins) {
    if (counts->rank == 2)
      fprintf(out, "channel %" PRIu64 "\n", at / bins);
    CLI_TRY(print_bars(out, (const uint64_t *)counts->values + at, &edges));
  }
  return GPUPRIM_OK;
}

static gpuprim_status print_values(FILE *out, const gpuprim_field *field) {
  fprintf(out, "%-10s ", field->name);
  for (uint64_t i = 0; i < field->length; i++) {
    char text[GPUPRIM_NUMBER_BYTES];
    CHECK(gpuprim_field_format(field, i, text));
    if (i && field->rank == 2 && i % field->shape[1] == 0)
      fprintf(out, "\n" LABEL "%s", "", text);
    else
      fprintf(out, "%s%s", i ? ", " : "", text);
  }
  fputc('\n', out);
  return GPUPRIM_OK;
}

// Of histograms, the bars show all groups together, and the counts outside the bins only their
// range.
static gpuprim_status print_groups(FILE *out, const gpuprim_result *result,
                                   const gpuprim_field *field, bool is_histogram) {
  if (!is_histogram)
    return groups_print(out, field);
  if (field->rank == field->group_rank) {
    char range[GPUPRIM_NUMBER_BYTES];
    CLI_TRY(groups_range_text(field, range));
    fprintf(out, LABEL "%s in a group\n", field->name, range);
    return GPUPRIM_OK;
  }
  gpuprim_field edges = {.size = sizeof edges};
  CHECK(gpuprim_result_find_field(result, "edges", &edges));
  uint64_t bins = edges.length - 1, *totals = calloc(bins, sizeof *totals);
  if (!totals)
    return CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  for (uint64_t i = 0; i < field->length; i++)
    totals[i % bins] += ((const uint64_t *)field->values)[i];
  fputs("all groups together\n", out);
  gpuprim_status status = print_bars(out, totals, &edges);
  free(totals);
  return status == GPUPRIM_OK ? groups_print(out, field) : status;
}

gpuprim_status summary_fields(FILE *out, const gpuprim_result *result) {
  gpuprim_result_info info = {.size = sizeof info};
  CHECK(gpuprim_result_get_info(result, &info));
  bool is_histogram = strcmp(info.primitive, "histogram") == 0;
  for (size_t i = 0; i < info.field_count; i++) {
    gpuprim_field field = {.size = sizeof field};
    CHECK(gpuprim_result_get_field(result, i, &field));
    if (field.group_rank)
      CLI_TRY(print_groups(out, result, &field, is_histogram));
    else if (is_histogram && strcmp(field.name, "counts") == 0)
      CLI_TRY(print_histogram(out, result, &field));
    else if (!is_histogram || strcmp(field.name, "edges") != 0)
      CLI_TRY(print_values(out, &field));
  }
  return GPUPRIM_OK;
}

gpuprim_status summary_cache(const gpuprim_plan *plan, double *compile_ms, bool *warned) {
  const char *warning = NULL;
  *compile_ms = 0;
  for (size_t i = 0; i < gpuprim_plan_kernel_count(plan); i++) {
    gpuprim_kernel_info kernel = {.size = sizeof kernel};
    CHECK(gpuprim_plan_get_kernel(plan, i, &kernel));
    warning = warning ? warning : kernel.warning;
    *compile_ms += kernel.compile_ms;
  }
  if (warning && !*warned)
    cli_say("warning: %s", warning);
  *warned |= warning != NULL;
  return GPUPRIM_OK;
}
