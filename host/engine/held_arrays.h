// The rows of a job's arrays that a run keeps for its result.
#ifndef GPUPRIM_ENGINE_HELD_ARRAYS_H
#define GPUPRIM_ENGINE_HELD_ARRAYS_H

#include "host/array/array_fields.h"
#include "host/array/result.h"

// Start from {0}, which holds nothing.
typedef struct {
  const ArrayFields *fields;
  const Shape *shape; // of the items
  uint64_t most;      // rows; UINT64_MAX for all
  Text lanes[MOST_ARRAYS];
} HeldArrays;

// It holds the first `preview` rows, or if that is 0, all that are not written to a file.
Status held_open(HeldArrays *held, const ArrayFields *fields, const Shape *shape, bool is_written,
                 uint64_t preview);
// In any order.
Status held_add(HeldArrays *held, Rows rows);
// Hands them over to the result.
Status held_describe(HeldArrays *held, Result *result);
void held_free(HeldArrays *held);

#endif
