// An exact sum as a group's record keeps it: a word of SEEN_ bits, then the limbs of a window as
// one two's complement number in 32-bit digits. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_PACKED_SUM_H
#define GPUPRIM_KERNELS_COMMON_PACKED_SUM_H

#include "kernels/common/exact_sum.h"

static inline unsigned packed_bytes(LimbWindow window) { return (window.count + 2U) / 2 * 8; }

static inline void packed_add_units(unsigned *packed, LimbWindow window, int limb,
                                    long long units) {
  ROLLED
  for (limb -= window.first; units && limb < window.count; limb++, units >>= 32) {
    units += packed[1 + limb];
    packed[1 + limb] = (unsigned)units;
  }
}

static inline void packed_add(unsigned *packed, LimbWindow window, double value) {
  if (value - value != 0) {
    packed[0] |= seen_in(value);
    return;
  }
  const LimbPair pair = limb_pair(value);
  packed_add_units(packed, window, pair.limb, pair.low);
  packed_add_units(packed, window, pair.limb + 1, pair.high);
}

static inline void packed_add_sum(unsigned *packed, LimbWindow window, const ExactSum *sum) {
  packed[0] |= (unsigned)sum->seen;
  ROLLED
  for (int limb = window.first; limb < window.first + window.count; limb++)
    packed_add_units(packed, window, limb, sum->limbs[limb]);
}

// `sum` is all zero before.
static inline UsedDigits packed_unpack(const unsigned *packed, LimbWindow window, ExactSum *sum) {
  const int end = window.first + window.count;
  sum->seen = packed[0];
  ROLLED
  for (int limb = window.first; limb < end; limb++)
    sum->limbs[limb] = packed[1 + limb - window.first];
  sum->limbs[end - 1] = (int)packed[window.count];
  return exact_used_digits(sum, window.first, end);
}

#endif
