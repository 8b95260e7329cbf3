// An array in memory, as a caller describes it.
#ifndef GPUPRIM_ARRAY_ARRAY_H
#define GPUPRIM_ARRAY_ARRAY_H

#include "host/array/boxes.h"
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
// The caller's structs may have another size than ours.
static inline const gpuprim_array *array_among(const gpuprim_array *arrays, size_t index) {
  return (const gpuprim_array *)((const char *)arrays + index * arrays->size);
}
// `array` may be large, so these fill it only as far as its rank.
void array_flat(Array *array, Type type, const void *data, uint64_t count);
// Gives the number of its elements.
Status array_check_shape(const gpuprim_array *given, Type type, uint64_t *count);
// Checks all that can be checked without reading the elements. Unless `in_order`, the result may
// list them in another order, so that a transposed or reversed array is dense. The `likely` type is
// looked for first.
Status array_describe(Array *array, const gpuprim_array *given, Type likely, bool in_order);
// For groups, which need the axes as they are given. `given` has passed array_describe.
void array_shape(const gpuprim_array *given, Shape *shape);
View array_view(const gpuprim_array *given, Type type, uint64_t count);
// The elements of a shape in Fortran order, as an array that lists them in C order.
void array_from_fortran(Array *array, Type type, const void *data, const Shape *shape);
// As gpuprim_array_from_dlpack.
Status array_from_dlpack(gpuprim_array *array, const void *tensor);
// Copies `count` elements from number `first` on, in the host's memory.
void array_gather(const Array *array, uint64_t first, uint64_t count, void *out);

#endif
