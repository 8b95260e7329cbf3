#include "host/engine/array_check.h"

#include <inttypes.h>
#include <stdio.h>

static void note_mismatch(Findings *findings, const ArrayFields *fields, const ArrayField *field,
                          Rows rows, uint64_t i, Scalar got, Scalar wanted) {
  uint64_t width = MAX(fields->width, 1), row = fields->is_by_column ? i % rows.count : i / width;
  char column[32] = "";
  if (fields->width)
    snprintf(column, sizeof column, ", %" PRIu64,
             fields->is_by_column ? i / rows.count : i % width);
  snprintf(findings->mismatch, sizeof findings->mismatch,
           "verification failed: %s[%" PRIu64 "%s] is %s, but the reference gives %s", field->name,
           rows.first + row, column, numeral_of(field->type, got).text,
           numeral_of(field->type, wanted).text);
}

static void compare(Findings *findings, const ArrayFields *fields, unsigned which, Rows rows,
                    const Places *expected) {
  Type type = fields->items[which].type;
  for (uint64_t i = 0; i < rows.count * MAX(fields->width, 1); i++) {
    if (bits_at(type, rows.values[which], i) == bits_at(type, expected->arrays[which], i))
      continue;
    Scalar got = scalar_at(type, rows.values[which], i),
           wanted = scalar_at(type, expected->arrays[which], i);
    if (type_is_real(type) ? isnan(got.real) && isnan(wanted.real) : got.whole == wanted.whole)
      continue;
    double error =
        fabs(type_is_real(type) ? got.real - wanted.real : (double)(got.whole - wanted.whole));
    double bound = !type_is_real(type) ? 0
                   : expected->bounds  ? expected->bounds[i]
                                       : fields->tolerance * MAX(1, fabs(wanted.real));
    findings->total_error += error;
    findings->widest_bound = fmax(findings->widest_bound, bound);
    if (!*findings->mismatch && !(bound > 0 && error <= bound))
      note_mismatch(findings, fields, &fields->items[which], rows, i, got, wanted);
  }
}

void findings_add(Findings *findings, const ArrayFields *fields, Rows rows, Share expected_rows,
                  const Places *expected) {
  uint64_t end = rows.first + rows.count, expected_end = expected_rows.first + expected_rows.count;
  rows.count = MIN(rows.count, expected_rows.count);
  for (unsigned i = 0; i < fields->count; i++)
    compare(findings, fields, i, rows, expected);
  if (end != expected_end && !*findings->mismatch)
    snprintf(findings->mismatch, sizeof findings->mismatch,
             "verification failed: there are %" PRIu64 " %s where the reference has %" PRIu64, end,
             fields->items->name, expected_end);
}

static void merge_findings(const void *job, void *state, const void *other) {
  (void)job;
  Findings *to = state;
  const Findings *from = other;
  to->total_error += from->total_error;
  to->widest_bound = fmax(to->widest_bound, from->widest_bound);
  if (*from->mismatch)
    memcpy(to->mismatch, from->mismatch, sizeof to->mismatch);
}

Status findings_describe(Findings *findings, const ArrayFields *fields, const Team *team,
                         Result *result) {
  TRY(team_combine(team, findings, sizeof *findings, merge_findings, NULL));
  if (!fields->is_sparse) {
    void *mean_error;
    TRY(result_add(result, (Field){"l1_error", .type = GPUPRIM_FIELD_F64}, &mean_error));
    *(double *)mean_error = findings->total_error / (double)MAX(result->info.elements, 1);
    result_tolerate(result, "l1_error", fields->has_bounds ? findings->widest_bound : 0);
  }
  return *findings->mismatch ? FAIL(MISMATCH, "%s", findings->mismatch) : OK;
}
