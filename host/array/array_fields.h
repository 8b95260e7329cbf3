// The fields of a result that grow with its input. They are made a batch at a time, and have a row
// for each item, or for some.
#ifndef GPUPRIM_HOST_ARRAY_ARRAY_FIELDS_H
#define GPUPRIM_HOST_ARRAY_ARRAY_FIELDS_H

#include "host/array/groups.h"
#include "host/base/types.h"
#include "kernels/common/batch.h"

typedef struct {
  const char *name;
  Type type;
  bool has_positions; // of items, which can also be told as indices in the input's shape
} ArrayField;

typedef struct {
  unsigned count; // 0 if the job has none
  ArrayField items[MOST_ARRAYS];
  uint64_t width;    // values in a row; 0 for one, without an axis of its own
  bool is_by_column; // a batch, and a file, hold one column after another
  // Only some items give a row, up to `limit` rows in all. The job's state is a RowCounts.
  bool is_sparse;
  uint64_t limit;
  Grouping along;   // if it has a setting: the one axis that the job works along
  double tolerance; // against the reference: relative, and absolute below 1
  bool has_bounds;  // the reference fills Batch.bounds, which hold in place of that
} ArrayFields;

static inline size_t array_row_bytes(const ArrayFields *arrays, unsigned which) {
  return MAX(arrays->width, 1) * type_size(arrays->items[which].type);
}

// Of all the arrays.
static inline size_t arrays_row_bytes(const ArrayFields *arrays) {
  size_t bytes = 0;
  for (unsigned i = 0; i < arrays->count; i++)
    bytes += array_row_bytes(arrays, i);
  return bytes;
}

// Some rows of each array, in the host's memory.
typedef struct {
  uint64_t first, count;
  const void *values[MOST_ARRAYS];
} Rows;

#endif
