// A job's array in a run, a chunk at a time: made on the backend, checked, gathered from the ranks,
// and written. For a job without an array, these do nothing.
#ifndef GPUPRIM_ENGINE_ARRAY_OUTPUT_H
#define GPUPRIM_ENGINE_ARRAY_OUTPUT_H

#include "host/engine/plan.h"
#include "host/engine/team.h"
#include "host/io/output/matrix_file.h"

// What ranks merge of their checks.
typedef struct {
  double total_error;
  char mismatch[248]; // the first
} Findings;

// Start from {0}.
typedef struct {
  Plan *plan; // NULL without an array
  const Team *team;
  bool is_checked, is_written;   // by some rank
  uint64_t row_count, most_rows; // in all, and in a chunk if the feed can choose
  MatrixFile file;
  Findings findings;

  uint64_t capacity;     // rows
  void *rows, *expected; // where the backend and the reference put a chunk's
  void *copy, *gathered; // on the host, each chunk's after its Share
} ArrayOutput;

// `row_count` is known if there is an output. Close it even if this fails.
Status array_output_open(ArrayOutput *array, Plan *plan, const gpuprim_run_options *options,
                         uint64_t row_count);
// Makes room for so many rows.
Status array_output_reserve(ArrayOutput *array, uint64_t count);
// Waits for a chunk's rows, if they are to be checked or written. Every rank calls it equally
// often.
Status array_output_deliver(ArrayOutput *array, Share chunk);
// Adds the mean error of a checked array. MISMATCH names the first value that was wrong.
Status array_output_describe(ArrayOutput *array, Result *result);
Status array_output_close(ArrayOutput *array, Status so_far);

#endif
