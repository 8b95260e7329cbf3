// A job's arrays in a run, a slice at a time: made on the backend, checked, gathered from the
// ranks, and written or held for the result. For a job without arrays, these do nothing.
#ifndef GPUPRIM_ENGINE_ARRAY_OUTPUT_H
#define GPUPRIM_ENGINE_ARRAY_OUTPUT_H

#include "host/engine/array_check.h"
#include "host/engine/held_arrays.h"
#include "host/engine/plan.h"
#include "host/io/output/array_file.h"

// Start from {0}.
typedef struct {
  Plan *plan; // NULL without arrays
  const Team *team;
  bool is_checked, is_written; // by some rank
  Shape shape;                 // of the items
  uint64_t most_items;         // in a slice
  ArrayFile file;
  HeldArrays held;
  Findings findings;

  uint64_t capacity;       // rows
  Places made, expected;   // where the backend and the reference put those of a slice
  void *parcel, *gathered; // on the host: a slice's rows after their Share, and those of each rank
} ArrayOutput;

// `input` may be NULL. Close it even if this fails.
Status array_output_open(ArrayOutput *array, Plan *plan, const gpuprim_run_options *options,
                         const Shape *shape, const Input *input);
// Makes room for the rows of so many items, and points both accumulators there.
Status array_output_aim(ArrayOutput *array, uint64_t count, Accumulator *reference);
// Waits for the rows of these items, as far as they are checked, written or held.
Status array_output_deliver(ArrayOutput *array, Share items, const Accumulator *reference);
// After a rank's last slice: waits for those of the others.
Status array_output_drain(ArrayOutput *array);
// Adds what is held, and the mean error of a checked array. MISMATCH names the first value that was
// wrong.
Status array_output_describe(ArrayOutput *array, Result *result);
Status array_output_close(ArrayOutput *array, Status so_far);

#endif
