// An array in memory, as a caller describes it.
#ifndef GPUPRIM_ARRAY_ARRAY_H
#define GPUPRIM_ARRAY_ARRAY_H

#include "host/base/types.h"
#include "host/gpuprim.h"
#include "kernels/common/array.h"
#include "runtime/error.h"

typedef struct {
  const void *data;
  Type type;
  uint64_t count;
  Layout layout; // without axes of one element, and with neighbours merged where they can be
} Array;

static inline bool array_is_dense(const Array *array) {
  return array->layout.rank == 1 && array->layout.strides[0] == 1;
}
// `array` may be large, so these fill it only as far as its rank.
void array_flat(Array *array, Type type, const void *data, uint64_t count);
// Checks all that can be checked without reading the elements. Unless `in_order`, the result may
// list them in another order, so that a transposed or reversed array is dense.
Status array_describe(Array *array, const gpuprim_array *given, bool in_order);
// As gpuprim_array_from_dlpack.
Status array_from_dlpack(gpuprim_array *array, const void *tensor);
// Copies `count` elements from number `first` on, in the host's memory.
void array_gather(const Array *array, uint64_t first, uint64_t count, void *out);

#endif
