#include "tools/cli/summary.h"
#include "tools/cli/arrays_view.h"
#include "tools/cli/field_text.h"
#include "tools/cli/groups_view.h"
#include "tools/cli/histogram_view.h"

#include <inttypes.h>

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_FILES_NAMED = 4, LONGEST_ALIGNED = 30 };

void summary_input(FILE *out, const char *const *files, size_t count, const char *generated) {
  if (generated)
    fprintf(out, LABEL "generated (%s)%s\n", "input", generated, count ? "" : "; no file is read");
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

// So that the values stand below one another, unless a name is very long.
static int label_width(const gpuprim_result *result) {
  size_t width = 10;
  gpuprim_field field = {.size = sizeof field};
  for (size_t i = 0; gpuprim_result_get_field(result, i, &field) == GPUPRIM_OK; i++)
    if (strlen(field.name) > width && strlen(field.name) <= LONGEST_ALIGNED)
      width = strlen(field.name);
  return (int)width;
}

// The standard error that goes with an integral's estimate, its interval or itself; else NaN.
static double error_of(const Report *report, const char *name) {
  static const char *const endings[] = {"estimate", "interval", "std_error", ""};
  for (size_t i = 0;
       strcmp(report->info.primitive, "integrate") == 0 && i < sizeof endings / sizeof *endings;
       i++) {
    char own[GPUPRIM_PLACE_BYTES];
    size_t stem = strlen(name) - strlen(endings[i]);
    if (stem > strlen(name) || strcmp(name + stem, endings[i]) != 0)
      continue;
    snprintf(own, sizeof own, "%.*s%sstd_error", (int)stem, name, *endings[i] ? "" : "_");
    gpuprim_field error = field_named(report->result, own);
    if (error.name && field_is_roundable(&error, 0))
      return (double)field_value(&error, 0);
  }
  return NAN;
}

// An estimate ends with the second digit of its error.
static CliText text_within(const gpuprim_field *field, uint64_t index, double error) {
  CliText shown;
  if (!(error > 0) || !field_is_roundable(field, index))
    return field_text(field, index);
  double value = (double)field_value(field, index),
         digits = floor(log10(fmax(fabs(value), error))) - floor(log10(error)) + 2;
  snprintf(shown.text, sizeof shown.text, "%#.*g", (int)fmin(digits, DBL_DECIMAL_DIG), value);
  return shown;
}

static gpuprim_status print_values(FILE *out, const Report *report, const gpuprim_field *field) {
  char places[MOST_PLACES_SHOWN][GPUPRIM_PLACE_BYTES] = {0};
  int width = label_width(report->result);
  double error = error_of(report, field->name);
  if (field->meaning == GPUPRIM_MEANS_POSITION)
    CLI_TRY(places_find(report, field, places));
  fprintf(out, "%-*s ", width, field->name);
  for (uint64_t i = 0; i < field->length; i++)
    if (i && field->rank == 2 && i % field->shape[1] == 0)
      fprintf(out, "\n%*s %s", width, "", text_within(field, i, error).text);
    else
      fprintf(out, "%s%s", i ? ", " : "", text_within(field, i, error).text);
  place_print(out, *places);
  return GPUPRIM_OK;
}

static void print_quantiles(FILE *out, const gpuprim_field *field) {
  for (uint64_t i = 0; i < field->length; i++)
    fprintf(out, LABEL "%-9.15g %s\n", i ? "" : field->name, field->labels[i],
            field_text(field, i).text);
}

static gpuprim_status print_ranking(FILE *out, const Report *report) {
  const gpuprim_result *result = report->result;
  char places[MOST_PLACES_SHOWN][GPUPRIM_PLACE_BYTES] = {0};
  gpuprim_field values = {.size = sizeof values}, positions = values;
  CHECK(gpuprim_result_find_field(result, "values", &values));
  CHECK(gpuprim_result_find_field(result, "positions", &positions));
  CLI_TRY(places_find(report, &positions, places));
  fprintf(out, "%10s %24s %14s\n", "rank", "value", "position");
  for (uint64_t i = 0; i < values.length && i < MOST_PLACES_SHOWN; i++) {
    char value[GPUPRIM_NUMBER_BYTES], position[GPUPRIM_NUMBER_BYTES];
    CHECK(gpuprim_field_format(&values, i, value));
    CHECK(gpuprim_field_format(&positions, i, position));
    fprintf(out, "%10" PRIu64 " %24s %14s", i, value, position);
    place_print(out, places[i]);
  }
  if (values.length > MOST_PLACES_SHOWN)
    fprintf(out, "%10s and %" PRIu64 " more; --json and -o have all\n", "...",
            values.length - MOST_PLACES_SHOWN);
  return GPUPRIM_OK;
}

// Lists and histograms are too long for a row.
static bool wants_table(const Report *report) {
  const View *view = report->view;
  return gpuprim_plan_has_groups(report->plan) &&
         (groups_key_expression(report) || view->sort || view->top) &&
         strcmp(report->info.primitive, "histogram") != 0;
}

gpuprim_status summary_fields(FILE *out, const Report *report) {
  const gpuprim_result *result = report->result;
  const gpuprim_result_info *info = &report->info;
  bool is_histogram = strcmp(info->primitive, "histogram") == 0, has_table = wants_table(report);
  gpuprim_field keys = field_of_keys(result);
  if (is_histogram)
    CLI_TRY(histogram_print(out, report));
  for (size_t i = 0; i < info->field_count; i++) {
    gpuprim_field field = {.size = sizeof field};
    char range[GPUPRIM_PLACE_BYTES];
    CHECK(gpuprim_result_get_field(result, i, &field));
    if (strcmp(info->primitive, "topk") == 0 && !field.group_rank)
      return print_ranking(out, report);
    if (has_table && field.group_rank && !i)
      CLI_TRY(groups_print_table(out, report));
    if (arrays_show(info, field.name) || (has_table && field.group_rank) ||
        (keys.name && field.name == keys.name) ||
        (keys.name && strcmp(field.name, "outside") == 0 && !is_histogram))
      continue;
    if (is_histogram && field.group_rank && field.rank == field.group_rank) {
      groups_range_text(&field, range);
      fprintf(out, LABEL "%s in a group\n", field.name, range);
    } else if (field.group_rank) {
      groups_print(out, &field, &keys);
    } else if (field.labels) {
      print_quantiles(out, &field);
    } else if (!is_histogram || !histogram_shows(field.name)) {
      CLI_TRY(print_values(out, report, &field));
    }
  }
  return arrays_show(info, "values") ? arrays_print(out, report) : GPUPRIM_OK;
}

gpuprim_status summary_checks(FILE *out, const Report *report) {
  for (size_t i = 0; i < report->info.check_count; i++) {
    gpuprim_check check = {.size = sizeof check};
    CHECK(gpuprim_result_get_check(report->result, i, &check));
    fprintf(out, LABEL "%s %s\n", "check", check.name, check.holds ? "holds" : "FAILS");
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
