#include "host/array/broadcast.h"

enum { VECTOR_BYTES = 16 };

LongDivisor long_divisor_of(uint64_t value) {
  unsigned shift = value > 1 ? 64 - (unsigned)__builtin_clzll(value - 1) : 0;
  return (LongDivisor){
      value, (uint64_t)(((unsigned __int128)1 << (63 + shift)) / MAX(value, 1)) + 1, shift};
}

// `back` counts from the last axis.
static uint64_t length_of(const Shape *shape, unsigned back) {
  return back < shape->rank ? shape->lengths[shape->rank - 1 - back] : 1;
}

Status broadcast_shape(const Shaped *arrays, unsigned count, Shape *whole) {
  whole->rank = 0;
  whole->is_fortran = false;
  for (unsigned i = 0; i < count; i++)
    whole->rank = MAX(whole->rank, arrays[i].shape.rank);
  for (unsigned back = 0; back < whole->rank; back++) {
    const Shaped *longest = arrays;
    for (const Shaped *each = arrays + 1; each < arrays + count; each++) {
      uint64_t so_far = length_of(&longest->shape, back), own = length_of(&each->shape, back);
      if (own != 1 && (so_far == 1 || so_far == OPEN_LENGTH))
        longest = each;
      else if (own != 1 && own != so_far && own != OPEN_LENGTH)
        return FAIL(
            INVALID,
            "%s has the shape %s, and %s has %s: those do not broadcast, since from the last "
            "axis on, lengths must agree or be 1",
            longest->name, shape_text(&longest->shape).text, each->name,
            shape_text(&each->shape).text);
    }
    whole->lengths[whole->rank - 1 - back] = length_of(&longest->shape, back);
  }
  return shape_count(whole, shape_is_open(whole)) > INT64_MAX / sizeof(uint64_t) / 2
             ? FAIL(INVALID, "the inputs broadcast to the shape %s, which has too many elements",
                    shape_text(whole).text)
             : OK;
}

static int64_t stride_of(const Shaped *array, unsigned back) {
  if (length_of(&array->shape, back) == 1)
    return 0;
  unsigned axis = array->shape.rank - 1 - back;
  return array->strides ? array->strides[axis] : (int64_t)shape_count(&array->shape, axis + 1);
}

static bool continues(const Shaped *arrays, unsigned count, unsigned back,
                      const Operands *operands) {
  unsigned last = operands->rank - 1;
  bool all = operands->rank;
  for (unsigned i = 0; all && i < count; i++)
    all = stride_of(&arrays[i], back) ==
          (Wide)operands->arrays[i].strides[last] * operands->lengths[last].value;
  return all;
}

Status broadcast_axes(const Shaped *arrays, unsigned count, const Shape *whole,
                      Operands *operands) {
  *operands = (Operands){0};
  for (unsigned back = 0; back < whole->rank && shape_count(whole, 0); back++) {
    uint64_t length = length_of(whole, back);
    if (length == 1)
      continue;
    // The outermost length is never used, so it does no harm if it is open.
    if (continues(arrays, count, back, operands)) {
      operands->lengths[operands->rank - 1].value *= length;
      continue;
    }
    if (operands->rank == MOST_OPERAND_AXES)
      return FAIL(INVALID,
                  "the inputs have over %d axes that are not neighbours in all of them: copy one "
                  "to the whole shape %s",
                  MOST_OPERAND_AXES, shape_text(whole).text);
    for (unsigned i = 0; i < count; i++)
      operands->arrays[i].strides[operands->rank] = stride_of(&arrays[i], back);
    operands->lengths[operands->rank++].value = length;
  }
  for (unsigned i = 0; !operands->rank && i < count; i++)
    operands->arrays[i].strides[0] = 1;
  operands->rank = MAX(operands->rank, 1);
  for (unsigned axis = 0; axis + 1 < operands->rank; axis++)
    operands->lengths[axis] = long_divisor_of(operands->lengths[axis].value);
  return OK;
}

static unsigned access_of(const Operands *operands, const Operand *array, uint64_t size,
                          uint64_t width) {
  uint64_t inner = 1, starts = 0; // of rows: their low bits tell how they are aligned
  bool is_dense = true;
  for (unsigned axis = 0; axis < operands->rank; inner *= operands->lengths[axis++].value) {
    is_dense &= (uint64_t)array->strides[axis] == inner;
    starts |= axis ? (uint64_t)array->strides[axis] : 0;
  }
  if (is_dense)
    return (array->address / size + operands->origin) % width ? READ_SINGLY : READ_DENSE;
  if (operands->rank > 1 && (operands->lengths->value | operands->origin) % width)
    return READ_SINGLY;
  return !*array->strides                                                        ? READ_REPEATED
         : *array->strides == 1 && (starts | array->address / size) % width == 0 ? READ_ROWS
                                                                                 : READ_SINGLY;
}

void broadcast_choose_access(const Variables *inputs, Operands *operands) {
  uint64_t width = VECTOR_BYTES / type_size(variables_widest(inputs));
  operands->access = 0;
  for (unsigned i = 0; i < inputs->count; i++)
    operands->access |=
        access_of(operands, &operands->arrays[i], type_size(inputs->types[i]), width) << 2 * i;
}
