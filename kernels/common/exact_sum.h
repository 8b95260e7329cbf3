// A sum of reals without rounding: one long integer. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_EXACT_SUM_H
#define GPUPRIM_KERNELS_COMMON_EXACT_SUM_H

#include "kernels/common/outputs.h"

enum {
  // Bit 0 stands for 2^-1075, so a double's mantissa goes in at its biased exponent.
  EXACT_BIAS = 1075,
  EXACT_LIMBS = 68, // room for 2^64 times the largest double
  SEEN_NAN = 1,
  SEEN_PLUS_INFINITY = 2,
  SEEN_MINUS_INFINITY = 4,

  // What the two adders of ops/exact_sum.cuh need.
  BUCKETS = 16,
  BUCKET_BYTES_PER_THREAD = BUCKETS * 8,
  DIGIT_BYTES_PER_BLOCK = 4 * EXACT_LIMBS * 32 * 4,
};

typedef struct {
  unsigned long long seen; // the SEEN_ bits; first, so that its address takes no register
  // Limb i counts units of 2^(32 i). It may be negative or past 32 bits, so carries can wait.
  long long limbs[EXACT_LIMBS];
} ExactSum;

// Digits from about -2^31 to 2^31 need no chain of carries, and the highest that is not 0 gives the
// sign of all up to it. The limbs must be within 2^50.
static inline long long exact_limb(const ExactSum *sum, int i) {
  return (unsigned)i < EXACT_LIMBS ? sum->limbs[i] : 0;
}
static inline long long exact_carry(const ExactSum *sum, int i) {
  return (exact_limb(sum, i) + (1LL << 31)) >> 32;
}
static inline long long exact_digit(const ExactSum *sum, int i) {
  return exact_limb(sum, i) - exact_carry(sum, i) * (1LL << 32) + exact_carry(sum, i - 1);
}

// A bit for each digit that is not 0. A warp finds them at once, and a thread in a loop.
enum { USED_WORDS = EXACT_LIMBS / 32 + 1 };
typedef struct {
  unsigned words[USED_WORDS];
} UsedDigits;

// Leaves every limb but the last in [0, 2^32).
static inline void exact_normalise(ExactSum *sum) {
  ROLLED
  for (int i = 0; i + 1 < EXACT_LIMBS; i++) {
    sum->limbs[i + 1] += sum->limbs[i] >> 32;
    sum->limbs[i] &= 0xffffffff;
  }
}

// For a sum whose limbs from `first` to before `end` are the only ones that may not be 0.
static inline UsedDigits exact_used_digits(const ExactSum *sum, int first, int end) {
  UsedDigits used = {{0}};
  ROLLED
  for (int i = first; i <= end; i++)
    used.words[i / 32] |= (unsigned)(exact_digit(sum, i) != 0) << i % 32;
  return used;
}

static inline int highest_used_below(UsedDigits used, int end) {
  int found = -1;
  for (int i = 0; i < USED_WORDS; i++) {
    const int width = end - 32 * i;
    const unsigned below = width >= 32 ? used.words[i]
                           : width > 0 ? used.words[i] & ((1U << width) - 1)
                                       : 0;
    found = below ? 32 * i + (int)(bits_of_f64(below) >> 52) - 1023 : found;
  }
  return found;
}

static inline double power_of_two(int exponent) {
  return f64_of_bits((unsigned long long)(1023 + exponent) << 52);
}

// The highest digit that is not 0 with the two below it, and the highest below those that is not 0.
typedef struct {
  int top;
  long long high, middle, low, rest;
} Leading;

// In units of the lowest of the three. They and a half for the rest are added with one rounding.
static inline double leading_units(Leading digits) {
  const double high = (double)digits.high * 0x1p64, middle = (double)digits.middle * 0x1p32;
  const double upper = high + middle,
               low = (double)digits.low + 0.5 * ((digits.rest > 0) - (digits.rest < 0));
  return upper + ((middle - (upper - high)) + low);
}

static inline double times_power_of_two(double value, int power) {
  return value * power_of_two(power / 2) * power_of_two(power - power / 2);
}

// The sum times 2^scale.
static inline double leading_round(Leading digits, unsigned long long seen, int scale) {
  const unsigned long long not_finite = seen == SEEN_PLUS_INFINITY    ? 0x7ff0
                                        : seen == SEEN_MINUS_INFINITY ? 0xfff0
                                                                      : 0x7ff8;
  return seen ? f64_of_bits(not_finite << 48)
              : times_power_of_two(leading_units(digits),
                                   32 * (digits.top - 2) - EXACT_BIAS + scale);
}

static inline Leading exact_leading(const ExactSum *sum, UsedDigits used) {
  const int top = highest_used_below(used, 32 * USED_WORDS);
  const Leading digits = {top, exact_digit(sum, top), exact_digit(sum, top - 1),
                          exact_digit(sum, top - 2),
                          exact_digit(sum, highest_used_below(used, top - 2))};
  return digits;
}

static inline double exact_round(const ExactSum *sum, UsedDigits used, int scale) {
  return leading_round(exact_leading(sum, used), sum->seen, scale);
}

static inline unsigned seen_in(double not_finite) {
  return not_finite != not_finite ? SEEN_NAN
         : not_finite > 0         ? SEEN_PLUS_INFINITY
                                  : SEEN_MINUS_INFINITY;
}

// The limbs that a sum of some type's values can reach.
typedef struct {
  int first, count;
} LimbWindow;
// From the last bit of an f64 that holds 2^-149, to 2^64 times the largest f32.
enum { F32_FIRST_LIMB = 27, F32_LIMBS = 13 };

// A finite value is `low` units of its limb, and `high` of the next.
typedef struct {
  int limb;
  long long low, high;
} LimbPair;

static inline LimbPair limb_pair(double value) {
  const unsigned long long bits = bits_of_f64(value), field = bits >> 52 & 0x7ff;
  const unsigned bit = field ? (unsigned)field : 1;
  const unsigned long long size = (bits << 12 >> 12) + (field ? 1ULL << 52 : 0);
  const long long sign = bits >> 63 ? -1 : 1;
  const LimbPair pair = {(int)(bit / 32), sign * (long long)(unsigned)(size << bit % 32),
                         sign * (long long)(size >> (32 - bit % 32))};
  return pair;
}

// The sum, rounded once to nearest even, then divided; right also if only the quotient is finite.
static inline double leading_quotient(Leading digits, unsigned long long seen, double divisor) {
  const double total = leading_round(digits, seen, 0);
  return total - total == 0 ? total / divisor : leading_round(digits, seen, -64) / divisor * 0x1p64;
}

static inline double exact_quotient(const ExactSum *sum, UsedDigits used, double divisor) {
  return leading_quotient(exact_leading(sum, used), sum->seen, divisor);
}

#endif
