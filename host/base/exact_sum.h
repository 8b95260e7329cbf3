// Exact sums of reals on the CPU.
#ifndef GPUPRIM_HOST_BASE_EXACT_SUM_H
#define GPUPRIM_HOST_BASE_EXACT_SUM_H

#include "kernels/common/exact_sum.h"

// Up to 2^30 of these may follow a merge.
void exact_add(ExactSum *sum, double value);
void exact_merge(ExactSum *sum, const ExactSum *other);
// The sum, rounded once to nearest even, then divided; right also if only the quotient is finite.
double exact_mean(const ExactSum *sum, double count);

#endif
