#include "host/base/exact_sum.h"

#include "runtime/error.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

void exact_add(ExactSum *sum, double value) {
  if (!isfinite(value)) {
    sum->seen |= isnan(value) ? SEEN_NAN : value > 0 ? SEEN_PLUS_INFINITY : SEEN_MINUS_INFINITY;
    return;
  }
  int exponent;
  uint64_t mantissa = (uint64_t)(frexp(fabs(value), &exponent) * 0x1p53);
  int bit = exponent - DBL_MANT_DIG + EXACT_BIAS;
  unsigned __int128 units = bit < 0 ? mantissa >> -bit : (unsigned __int128)mantissa << bit % 32;
  for (int limb = MAX(bit, 0) / 32; units; limb++, units >>= 32)
    sum->limbs[limb] += value < 0 ? -(long long)(uint32_t)units : (long long)(uint32_t)units;
}

// Leaves every limb but the last in [0, 2^32).
static void carry(ExactSum *sum) {
  for (int i = 0; i + 1 < EXACT_LIMBS; i++) {
    sum->limbs[i + 1] += sum->limbs[i] >> 32;
    sum->limbs[i] &= UINT32_MAX;
  }
}

void exact_merge(ExactSum *sum, const ExactSum *other) {
  for (int i = 0; i < EXACT_LIMBS; i++)
    sum->limbs[i] += other->limbs[i];
  sum->seen |= other->seen;
  carry(sum);
}

static bool bit_of(const ExactSum *sum, int bit) { return sum->limbs[bit / 32] >> bit % 32 & 1; }

static double scaled_and_rounded(const ExactSum *sum, int scale) {
  if (sum->seen)
    return sum->seen == SEEN_PLUS_INFINITY    ? INFINITY
           : sum->seen == SEEN_MINUS_INFINITY ? -INFINITY
                                              : NAN;
  ExactSum size = *sum;
  carry(&size);
  bool negative = size.limbs[EXACT_LIMBS - 1] < 0;
  for (int i = 0; negative && i < EXACT_LIMBS; i++)
    size.limbs[i] = -size.limbs[i];
  carry(&size);

  int top = 32 * EXACT_LIMBS - 1;
  while (top > 0 && !bit_of(&size, top))
    top--;
  int least = MAX(top - (DBL_MANT_DIG - 1), 1);
  uint64_t mantissa = 0;
  for (int bit = top; bit >= least; bit--)
    mantissa = 2 * mantissa + bit_of(&size, bit);
  bool past_half = false;
  for (int bit = 0; bit < least - 1; bit++)
    past_half |= bit_of(&size, bit);
  mantissa += bit_of(&size, least - 1) && (past_half || mantissa % 2);
  return ldexp(negative ? -(double)mantissa : (double)mantissa, least - EXACT_BIAS + scale);
}

double exact_mean(const ExactSum *sum, double count) {
  enum { SCALE = 64 };
  double total = scaled_and_rounded(sum, 0);
  return isinf(total) ? ldexp(scaled_and_rounded(sum, -SCALE) / count, SCALE) : total / count;
}
