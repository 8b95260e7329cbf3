#include "host/base/exact_sum.h"

enum { FRACTION_BITS = 52, COUNT_SHIFT = 90, NOT_FINITE = 0x7ff };

void exact_merge(ExactSum *sum, const ExactSum *other) {
  for (int i = 0; i < EXACT_LIMBS; i++)
    sum->limbs[i] += other->limbs[i];
  sum->seen |= other->seen;
  exact_normalise(sum);
}

void exact_adder_add(ExactAdder *adder, const Lane *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    adder->by_exponent[values[i].bits >> FRACTION_BITS] +=
        (unsigned __int128)1 << COUNT_SHIFT | values[i].bits % (1ULL << FRACTION_BITS);
}

void exact_adder_drain(ExactAdder *adder, ExactSum *sum) {
  for (unsigned top = 0; top < 1 << 12; top++) {
    if (!adder->by_exponent[top])
      continue;
    unsigned __int128 count = adder->by_exponent[top] >> COUNT_SHIFT,
                      fractions = adder->by_exponent[top] - (count << COUNT_SHIFT);
    unsigned exponent = top & NOT_FINITE, negative = top > NOT_FINITE;
    adder->by_exponent[top] = 0;
    if (exponent == NOT_FINITE) {
      sum->seen |= fractions ? SEEN_NAN : negative ? SEEN_MINUS_INFINITY : SEEN_PLUS_INFINITY;
      continue;
    }
    // A subnormal has no leading 1, and counts in the units of the least exponent.
    unsigned bit = exponent ? exponent : 1;
    unsigned __int128 units = (fractions + (exponent ? count << FRACTION_BITS : 0)) << bit % 32;
    for (unsigned limb = bit / 32; units; limb++, units >>= 32)
      sum->limbs[limb] += negative ? -(long long)(uint32_t)units : (long long)(uint32_t)units;
  }
  exact_normalise(sum);
}

double exact_mean(const ExactSum *sum, double count) {
  ExactSum carried = *sum;
  exact_normalise(&carried);
  return exact_quotient(&carried, exact_used_digits(&carried, 0, EXACT_LIMBS), count);
}
