// Exact sums of reals on the CPU.
#ifndef GPUPRIM_HOST_BASE_EXACT_SUM_H
#define GPUPRIM_HOST_BASE_EXACT_SUM_H

#include "host/base/types.h"
#include "kernels/common/exact_sum.h"

// An integer for each sign and exponent of an f64, which adds up the fractions of such values and
// counts them. All zeros is empty. It takes up to 2^38 values between drains.
typedef struct {
  unsigned __int128 by_exponent[1 << 12];
} ExactAdder;

void exact_adder_add(ExactAdder *adder, const Lane *values, size_t count);
// Adds its total to `sum`, and leaves it empty.
void exact_adder_drain(ExactAdder *adder, ExactSum *sum);

void exact_merge(ExactSum *sum, const ExactSum *other);
// exact_quotient, for any sum.
double exact_mean(const ExactSum *sum, double count);

#endif
