#include "tools/cli/totals.h"

#include "tools/cli/field_text.h"
#include "tools/cli/grid.h"
#include "tools/cli/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool is_count(const Report *report, const gpuprim_field *field) {
  static const char *const names[] = {"count", "below", "above", "nan"};
  bool is = field->meaning == GPUPRIM_MEANS_COUNT;
  for (size_t i = 0;
       strcmp(report->info.primitive, "reduce") != 0 && i < sizeof names / sizeof *names; i++)
    is |= strcmp(field->name, names[i]) == 0;
  return is;
}

static void add_count(Totals *totals, size_t number, const gpuprim_field *field) {
  if (number == totals->count)
    snprintf(totals->counts[totals->count++].name, LONGEST_NAME, "%s", field->name);
  for (uint64_t i = 0; i < field->length; i++)
    totals->counts[number].total += (uint64_t)field_value(field, i);
}

// The field of --sort decides which part is worst. Without one, values that are not finite come
// first, then the field `worst`, any other count of faults, and the largest value.
static int gravity_of(const Report *report, const gpuprim_field *field, long double rank) {
  const char *name = field->name;
  bool counts_all = strcmp(name, "count") == 0 && strcmp(report->info.primitive, "reduce") == 0;
  if (report->view->sort)
    return strcmp(name, report->view->sort) == 0 && !(is_count(report, field) && rank == 0);
  if (is_count(report, field) && !counts_all)
    return rank <= 0 ? 0 : strstr(name, "nan") || strstr(name, "inf") ? 5 : 3;
  return strcmp(name, "worst") == 0    ? 4
         : strcmp(name, "absmax") == 0 ? 2
                                       : strcmp(name, "max") == 0;
}

static void offer(Totals *totals, const Report *report, const gpuprim_field *field) {
  long double rank = field_rank(field, 0, field->length);
  int gravity = rank == -INFINITY ? 0 : gravity_of(report, field, rank);
  if (!gravity || gravity < totals->worst.gravity)
    return;
  if (gravity == totals->worst.gravity && !rank_is_above(rank, totals->worst.rank) &&
      (rank_is_above(totals->worst.rank, rank) ||
       strverscmp(report->part.name, totals->worst.part.name) >= 0))
    return;
  totals->worst.gravity = gravity;
  totals->worst.rank = rank;
  totals->worst.part = report->part;
  snprintf(totals->worst.field, LONGEST_NAME, "%s", field->name);
  snprintf(totals->worst.value.text, sizeof(CliText), "%.*Lg",
           field->type == GPUPRIM_FIELD_F64 ? 4 : 20, isnan(rank) ? fabsl(rank) : rank);
}

gpuprim_status totals_add(Totals *totals, const Report *report) {
  totals->elements += report->info.elements;
  for (size_t i = 0, counts = 0; i < report->info.field_count; i++) {
    gpuprim_field field = {.size = sizeof field};
    CHECK(gpuprim_result_get_field(report->result, i, &field));
    if (field.type == GPUPRIM_FIELD_TEXT)
      continue;
    if (is_count(report, &field) && counts < MOST_TOTALS)
      add_count(totals, counts++, &field);
    offer(totals, report, &field);
  }
  return GPUPRIM_OK;
}

void totals_print(const Totals *totals, FILE *out) {
  const gpuprim_part_info *part = &totals->worst.part;
  const char *name = totals->shows_members ? part->member : part->name;
  int width = fprintf(out, LABEL "n %" PRIu64, "total", totals->elements);
  for (size_t i = 0; i < totals->count; i++)
    width += fprintf(out, ", %s %" PRIu64, totals->counts[i].name, totals->counts[i].total);
  if (totals->worst.gravity) {
    width += cli_letter_count(name) + (int)(strlen("; worst  ( )") + strlen(totals->worst.field) +
                                            strlen(totals->worst.value.text));
    fprintf(out, width > cli_line_width() ? "\n" LABEL : "; %s ", "worst");
    cli_print_name(out, name);
    fprintf(out, " (%s %s)", totals->worst.field, totals->worst.value.text);
  }
  fputc('\n', out);
}
