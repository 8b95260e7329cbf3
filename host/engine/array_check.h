// Compares the rows of a job's arrays with those of its reference.
#ifndef GPUPRIM_ENGINE_ARRAY_CHECK_H
#define GPUPRIM_ENGINE_ARRAY_CHECK_H

#include "host/engine/accumulator.h"
#include "host/engine/team.h"

// Start from {0}.
typedef struct {
  double total_error, widest_bound;
  char mismatch[240]; // the first
} Findings;

// The reference has put `expected_rows` in those places.
void findings_add(Findings *findings, const ArrayFields *fields, Rows rows, Share expected_rows,
                  const Places *expected);
// Merges those of all ranks, and adds the mean error of an array with a row for each item. MISMATCH
// names the first value that was wrong.
Status findings_describe(Findings *findings, const ArrayFields *fields, const Team *team,
                         Result *result);

#endif
