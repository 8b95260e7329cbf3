// A job's running state on one backend, and the batches that are added to it.
#ifndef GPUPRIM_ENGINE_ACCUMULATOR_H
#define GPUPRIM_ENGINE_ACCUMULATOR_H

#include "host/array/array.h"
#include "host/engine/quantiles/search.h"

// Where the next rows of a job's arrays go, as in Batch.
typedef struct {
  void *arrays[MOST_ARRAYS];
  double *bounds;
} Places;

// The fields that earlier stages have found, in the backend's memory.
typedef struct {
  bool is_there;
  uint64_t groups;
  Outputs outputs;
  Loan store;
} Inheritance;

typedef struct {
  const Job *job;
  Launcher *launcher; // NULL on the CPU
  void *state;
  uint64_t count;    // the items that the last pass has taken
  uint64_t position; // of the next item in the whole input
  Places places;
  void *result; // as in Batch
  AxisLayout axis;
  Loan column_states;    // in place of `state`, if the axis has several inner items
  bool fresh;            // the next batch empties the state, which saves a launch
  bool is_stale;         // the job's numbers have changed so that the state means nothing
  Grouped grouped;       // the last pass goes here if it expects any array
  Keyed keyed;           // or here, if the job has cells
  QuantileSearch search; // and here too, if it has quantiles that the groups cannot take whole
  Inheritance inherited;
} Accumulator;

static inline const Device *accumulator_device(const Accumulator *accumulator) {
  return accumulator->launcher ? accumulator->launcher->device : NULL;
}

static inline bool accumulator_has_groups(const Accumulator *accumulator) {
  return grouped_array_count(&accumulator->grouped);
}

Status accumulator_create(Accumulator *accumulator, const Job *job, Launcher *launcher);
// For the same arrays again.
void accumulator_reset(Accumulator *accumulator);
// For any others.
void accumulator_clear(Accumulator *accumulator);
// The same. But where launches of a graph add up, the state is emptied now, and not by the next
// batch.
Status accumulator_clear_now(Accumulator *accumulator, CUstream stream);
// Says where several inputs stand, for the items that follow. `operands` is NULL for one input.
void accumulator_aim(Accumulator *accumulator, const Operands *operands);
// Says what shape the items have, for a job that works along an axis.
Status accumulator_set_shape(Accumulator *accumulator, const Shape *shape);
// The next row of each array goes there, and the others follow it.
Status accumulator_place(Accumulator *accumulator, Places places, CUstream stream);
// The states of a job with arrays: one for each inner item of its axis, in the backend's memory.
Status accumulator_states(Accumulator *accumulator, void **states);
// Each pass takes all the items before the next takes any. Only the last moves the position on.
// Any past the job's own are for its search alone.
Status accumulator_add(Accumulator *accumulator, unsigned pass, const void *data, uint64_t count,
                       CUstream stream);
// The same for an array with any strides.
Status accumulator_add_array(Accumulator *accumulator, unsigned pass, const Array *array,
                             CUstream stream);
// The last pass over the next `count` elements of the array with that index among those that its
// groups expect. Some of the work waits for grouped_flush.
Status accumulator_add_view(Accumulator *accumulator, size_t index, View view, uint64_t count,
                            CUstream stream);
// Builds the kernels and gets the memory that adding these items in the last pass would.
Status accumulator_prepare(Accumulator *accumulator, const void *data, uint64_t count);
// For a job that makes an array of indices alone: its rows from `first` on.
Status accumulator_generate(Accumulator *accumulator, uint64_t first, uint64_t count, void *out,
                            CUstream stream);
// An error if the state is stale.
Status accumulator_check(const Accumulator *accumulator);
Status accumulator_destroy(Accumulator *accumulator, Status so_far);

#endif
