// Several arrays as one, by NumPy's rule: from the last axis on, lengths agree or one of them is 1.
#ifndef GPUPRIM_HOST_ARRAY_BROADCAST_H
#define GPUPRIM_HOST_ARRAY_BROADCAST_H

#include "host/array/shape.h"
#include "host/expression/loader.h"

typedef struct {
  const char *name;
  Shape shape;
  const int64_t *strides; // NULL for C order without gaps
} Shaped;

// An open length agrees with any other that is not 1, and gives way to it. An error names two that
// do not fit.
Status broadcast_shape(const Shaped *arrays, unsigned count, Shape *whole);
// Sets the axes and the strides.
Status broadcast_axes(const Shaped *arrays, unsigned count, const Shape *whole, Operands *operands);
// Once the addresses and the origin are set too: chooses how kernels read each array.
void broadcast_choose_access(const Variables *inputs, Operands *operands);

LongDivisor long_divisor_of(uint64_t value);

static inline const void *operands_data(void) { return address_pointer(OPERANDS_ADDRESS); }

#endif
