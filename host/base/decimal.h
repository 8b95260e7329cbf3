// Between f64s and decimal numbers of a moderate size, correctly rounded. Large tables and long
// reports would spend most of their time in strtod and printf.
#ifndef GPUPRIM_HOST_BASE_DECIMAL_H
#define GPUPRIM_HOST_BASE_DECIMAL_H

#include "host/base/types.h"

#include <math.h>

enum { DECIMAL_DIGITS = 19, DECIMAL_EXPONENT = 27 }; // 10^19 and 5^27 fit in 64 bits

// Of eight digits from 0 to 9, the first in the lowest byte. Neighbours join into pairs, those into
// fours, and those into one number.
static inline uint32_t decimal_join_digits(uint64_t digits) {
  digits = (10 * digits + (digits >> 8)) & 0x00ff00ff00ff00ff;
  digits = (100 * digits + (digits >> 16)) & 0x0000ffff0000ffff;
  return (uint32_t)(10000 * digits + (digits >> 32));
}

// Appends the digits at `at` to `*number`, which wraps, and gives their end. It may look at the
// eight bytes after them. No branch depends on how many of the last eight are digits: in a
// table, that changes from row to row.
static inline const char *decimal_append_digits(const char *at, uint64_t *number) {
  static const uint32_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
  const uint64_t ones = 0x0101010101010101;
  for (uint64_t word;; at += sizeof word) {
    memcpy(&word, at, sizeof word);
    uint64_t digits = word - '0' * ones, others = ((word + 0x46 * ones) | digits) & 0x80 * ones;
    if (others) {
      unsigned count = (unsigned)__builtin_ctzll(others) / 8;
      *number = tens[count] * *number + decimal_join_digits(digits << (63 - 8 * count) << 1);
      return at + count;
    }
    *number = tens[sizeof word] * *number + decimal_join_digits(digits);
  }
}

static inline double power_of_two(int exponent) {
  return real_from_bits(F64, (uint64_t)(1023 + exponent) << 52);
}

static inline uint64_t power_of_five(int exponent) {
  // clang-format off
  static const uint64_t fives[DECIMAL_EXPONENT + 1] = {
    1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125, 244140625,
    1220703125, 6103515625, 30517578125, 152587890625, 762939453125, 3814697265625,
    19073486328125, 95367431640625, 476837158203125, 2384185791015625, 11920928955078125,
    59604644775390625, 298023223876953125, 1490116119384765625, 7450580596923828125};
  // clang-format on
  return fives[exponent];
}

// digits x 10^exponent, for an exponent within DECIMAL_EXPONENT of 0. That is digits x 5^exponent,
// rounded once, times a power of two.
static inline double decimal_to_real(uint64_t digits, int exponent) {
  uint64_t five = power_of_five(exponent < 0 ? -exponent : exponent);
  // An f64 holds some numbers of 16 digits too, but a column of those would mispredict this branch.
  if (!digits || (digits < 1000000000000000 && five >> 53 == 0)) {
    double exact = (double)(int64_t)digits, scale = (double)(int64_t)five;
    return (exponent < 0 ? exact / scale : exact * scale) * power_of_two(exponent);
  }
  if (exponent >= 0)
    return (double)((unsigned __int128)digits * five) * power_of_two(exponent);
  // The quotient has 62 or 63 bits, and its last one says whether anything remains.
  int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(five);
  unsigned __int128 dividend = (unsigned __int128)digits << shift;
  uint64_t quotient = (uint64_t)(dividend / five);
  return (double)(int64_t)(quotient | (quotient * five != (uint64_t)dividend)) *
         power_of_two(exponent - shift);
}

// The whole number nearest to value x 10^places, which must be from 1 to 10^18. `places` is from 0
// to DECIMAL_EXPONENT.
static inline uint64_t decimal_round(double value, int places) {
  int exponent;
  unsigned __int128 scaled =
      (unsigned __int128)(uint64_t)(frexp(value, &exponent) * 0x1p53) * power_of_five(places);
  int shift = 53 - exponent - places;
  if (shift <= 0)
    return (uint64_t)(scaled << -shift);
  return (uint64_t)((scaled + ((unsigned __int128)1 << (shift - 1)) - !(scaled >> shift & 1)) >>
                    shift);
}

#endif
