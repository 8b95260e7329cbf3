#include "host/array/array.h"

#include "host/base/names.h"

#include <inttypes.h>
#include <stdlib.h>

void array_flat(Array *array, Type type, const void *data, uint64_t count) {
  array->data = data;
  array->type = type;
  array->count = array->layout.shape[0] = count;
  array->layout.rank = 1;
  array->layout.strides[0] = 1;
}

Status array_check_shape(const gpuprim_array *given, Type type, uint64_t *count) {
  if (given->rank < 0 || given->rank > MOST_RANK)
    return FAIL(INVALID, "the array has %d axes, and may have from 0 to %d", given->rank,
                MOST_RANK);
  if (given->rank && !given->shape)
    return FAIL(INVALID, "the array has %d axes, but its shape is NULL", given->rank);
  Wide product = 1;
  for (int axis = 0; axis < given->rank; axis++) {
    if (given->shape[axis] < 0)
      return FAIL(INVALID, "axis %d of the array has a negative size, %" PRId64, axis,
                  given->shape[axis]);
    product = MIN(product * given->shape[axis], INT64_MAX);
  }
  *count = (uint64_t)product;
  return product < INT64_MAX / (Wide)type_size(type)
             ? OK
             : FAIL(INVALID, "the array's shape has more elements than memory can hold");
}

// The bytes from its lowest element to its highest must be addresses.
static Status check_reach(const gpuprim_array *given, Type type) {
  Wide ends[] = {0, 0}, size = (Wide)type_size(type), start = (uintptr_t)given->data, dense = 1;
  for (int axis = given->rank - 1; axis >= 0 && ends[1] - ends[0] <= INT64_MAX;
       dense *= given->shape[axis--]) {
    Wide reach = (given->shape[axis] - 1) * (given->strides ? given->strides[axis] : dense);
    ends[reach > 0] += reach;
  }
  if (ends[1] - ends[0] > INT64_MAX / size || start + ends[0] * size <= 0 ||
      start + (ends[1] + 1) * size > UINTPTR_MAX)
    return FAIL(INVALID, "the array's strides overflow: they reach beyond all addresses");
  return OK;
}

// Turns every axis to run upwards in memory, and puts the widest strides first.
static void follow_memory(Array *array) {
  Layout *layout = &array->layout;
  for (unsigned axis = 0; axis < layout->rank; axis++) {
    unsigned long long length = layout->shape[axis];
    long long stride = llabs(layout->strides[axis]);
    if (layout->strides[axis] < 0)
      array->data =
          (const char *)array->data - (length - 1) * (size_t)stride * type_size(array->type);
    unsigned at = axis;
    for (; at && layout->strides[at - 1] < stride; at--) {
      layout->shape[at] = layout->shape[at - 1];
      layout->strides[at] = layout->strides[at - 1];
    }
    layout->shape[at] = length;
    layout->strides[at] = stride;
  }
}

static void merge_axes(Layout *layout) {
  unsigned last = 0;
  for (unsigned axis = 1; axis < layout->rank; axis++) {
    bool continues = layout->strides[last] == (Wide)layout->strides[axis] * layout->shape[axis];
    unsigned long long length = layout->shape[axis] * (continues ? layout->shape[last] : 1);
    last += !continues;
    layout->shape[last] = length;
    layout->strides[last] = layout->strides[axis];
  }
  layout->rank = last + 1;
}

Status array_describe(Array *array, const gpuprim_array *given, Type likely, bool in_order) {
  int type = (int)likely;
  uint64_t count;
  if (!given->type)
    return FAIL(INVALID, "the array's type is NULL: give one such as \"f32\"");
  if (strcmp(given->type, type_name(likely)) != 0)
    TRY(word_find(type_words, given->type, strlen(given->type), "type", &type));
  TRY(array_check_shape(given, (Type)type, &count));
  if (count && !given->data)
    return FAIL(INVALID, "the array has %" PRIu64 " elements, but its data is NULL", count);
  if (count)
    TRY(check_reach(given, (Type)type));
  array_flat(array, (Type)type, given->data, count);
  if (count < 2 || !given->strides)
    return OK;
  Layout *layout = &array->layout;
  layout->rank = 0;
  for (int axis = 0; axis < given->rank; axis++)
    if (given->shape[axis] > 1) {
      layout->shape[layout->rank] = (unsigned long long)given->shape[axis];
      layout->strides[layout->rank++] = given->strides[axis];
    }
  if (!in_order)
    follow_memory(array);
  merge_axes(layout);
  return OK;
}

void array_shape(const gpuprim_array *given, Shape *shape) {
  shape_set(shape, (unsigned)given->rank, (const uint64_t *)given->shape);
}

View array_view(const gpuprim_array *given, Type type, uint64_t count) {
  const int64_t *strides = given->rank ? given->strides : NULL;
  int64_t size = (int64_t)type_size(type), ends[] = {0, strides ? 1 : (int64_t)count};
  if (!count)
    return (View){0};
  for (int axis = 0; strides && axis < given->rank; axis++)
    ends[strides[axis] > 0] += (given->shape[axis] - 1) * strides[axis];
  const char *data = given->data;
  return (View){data, strides, 0, data + ends[0] * size, data + ends[1] * size};
}

void array_from_fortran(Array *array, Type type, const void *data, const Shape *shape) {
  array_flat(array, type, data, 1);
  for (unsigned axis = 0; axis < shape->rank; axis++) {
    array->layout.rank = axis + 1;
    array->layout.strides[axis] = (long long)array->count;
    array->count *= array->layout.shape[axis] = shape->lengths[axis];
  }
}

void array_gather(const Array *array, uint64_t first, uint64_t count, void *out) {
  const Layout *layout = &array->layout;
  uint64_t row = layout->shape[layout->rank - 1];
  long long size = (long long)type_size(array->type), step = layout->strides[layout->rank - 1];
  for (uint64_t done = 0; done < count;) {
    long long offset = layout_offset(layout, first + done);
    for (uint64_t end = MIN(count, done + row - (first + done) % row); done < end; offset += step)
      set_bits_at(array->type, out, done++,
                  bits_at(array->type, (const char *)array->data + offset * size, 0));
  }
}
