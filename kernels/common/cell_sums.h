// From the limbs of a cell to its sum, its norm and its variance. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_CELL_SUMS_H
#define GPUPRIM_KERNELS_COMMON_CELL_SUMS_H

#include "kernels/common/cells.h"
#include "kernels/common/reduce.h"

// Turns limbs, from the lowest on, into digits that fit an i32.
static inline long long next_digit(long long *carry, long long units) {
  const long long digit = (int)(units += *carry);
  *carry = (units - digit) >> 32;
  return digit;
}

// Is shown the digits from the lowest on. Start from all zeros.
typedef struct {
  Leading latest, found;
} DigitWatch;

static inline void watch_digit(DigitWatch *watch, int limb, long long digit) {
  const Leading before = watch->latest, now = {limb, digit, before.high, before.middle,
                                               before.low ? before.low : before.rest};
  watch->latest = now;
  if (digit)
    watch->found = now;
}

static inline long long cell_limb(const Cells *cells, Total total, unsigned cell, int limb) {
  const unsigned at = (unsigned)limb - total.first_limb;
  return at < total.limbs ? (long long)*cell_word(cells, total.plane + 1 + at, cell) : 0;
}

// The last limb holds two digits, and may carry into a third.
static inline int digits_end(Total total) { return total.first_limb + total.limbs + 2; }

static inline Leading cell_leading(const Cells *cells, Total total, unsigned cell) {
  DigitWatch watch = {{0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}};
  long long carry = 0;
  enum { AT_ONCE = 12 }; // so that the loads overlap. A sum of f32s needs no more
  ROLLED
  for (int first = total.first_limb; first < digits_end(total); first += AT_ONCE) {
    long long limbs[AT_ONCE];
    for (int i = 0; i < AT_ONCE; i++)
      limbs[i] = cell_limb(cells, total, cell, first + i);
    for (int i = 0; i < AT_ONCE; i++)
      watch_digit(&watch, first + i, next_digit(&carry, limbs[i]));
  }
  return watch.found;
}

static inline unsigned long long cell_seen(const Cells *cells, Total total, unsigned cell) {
  return *cell_word(cells, total.plane, cell);
}

// A sum of reals, exact or fast, divided by `count`.
static inline double cell_quotient(const Cells *cells, Total total, unsigned cell, double count) {
  return total.kind == TOTAL_FAST_SUM
             ? 0 + f64_of_bits(*cell_word(cells, total.plane, cell)) / count
             : leading_quotient(cell_leading(cells, total, cell), cell_seen(cells, total, cell),
                                count);
}

static inline IntegerSum cell_integer_sum(const Cells *cells, Total total, unsigned cell) {
  IntegerSum sum = {0, 0};
  for (int limb = total.first_limb; limb < total.first_limb + total.limbs; limb++) {
    const int bit = 32 * limb - EXACT_BIAS, shift = bit < 0 ? 0 : bit;
    const long long units = cell_limb(cells, total, cell, limb) >> (shift - bit);
    const unsigned long long low = shift < 64 ? (unsigned long long)units << shift : 0;
    sum.high += shift < 64 ? (unsigned long long)(units >> 1 >> (63 - shift))
                           : (unsigned long long)units << (shift - 64);
    sum.high += (sum.low += low) < low;
  }
  return sum;
}

// A sum of squares, in the unit that suits it.
static inline Squares squares_of_digits(Leading digits, double divisor) {
  const int power = 32 * (digits.top - 2) - 2 * EXACT_BIAS, unit = power < -800  ? TINY_UNIT
                                                                   : power < 700 ? PLAIN_UNIT
                                                                                 : HUGE_UNIT;
  const Squares squares = {times_power_of_two(leading_units(digits) / divisor, power - 1200 * unit),
                           0, unit};
  return squares;
}

static inline Squares cell_squares(const Cells *cells, Total total, unsigned cell) {
  Squares squares = squares_of_digits(cell_leading(cells, total, cell), 1);
  const unsigned long long seen = cell_seen(cells, total, cell);
  if (seen)
    squares.sum = f64_of_bits(seen & SEEN_NAN ? NAN_BITS : 0x7ffULL << 52);
  return squares;
}

// A column of a long multiplication, in two halves so that it cannot overflow.
typedef struct {
  long long low, high;
} Column;

static inline void column_add(Column *column, long long product) {
  column->low += (unsigned)product;
  column->high += product >> 32;
}

// count * Σx² − (Σx)² is worked out in full, so nothing is lost however much cancels.
static inline Moments cell_moments(const Cells *cells, Total sum, Total squares, unsigned cell,
                                   unsigned long long count) {
  int digits[EXACT_LIMBS + 2], least = SQUARE_LIMBS, greatest = -1;
  long long carry = 0;
  ROLLED
  for (int limb = sum.first_limb; limb < digits_end(sum); limb++)
    if ((digits[limb] = (int)next_digit(&carry, cell_limb(cells, sum, cell, limb)))) {
      least = greatest < 0 ? limb : least;
      greatest = limb;
    }
  const long long count_low = (int)count, count_high = ((long long)count - count_low) >> 32;
  long long square_carry = 0, last_square = 0;
  DigitWatch watch = {{0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}};
  Column column = {0, 0};
  ROLLED
  for (int limb = 2 * least < squares.first_limb ? 2 * least : squares.first_limb;
       limb < digits_end(squares) + 3; limb++) {
    const long long square = next_digit(&square_carry, cell_limb(cells, squares, cell, limb));
    column.low = column.high;
    column.high = 0;
    column_add(&column, square * count_low);
    column_add(&column, last_square * count_high);
    last_square = square;
    ROLLED
    for (int i = limb - greatest > least ? limb - greatest : least;
         i <= greatest && limb - i >= least; i++)
      column_add(&column, -(long long)digits[i] * digits[limb - i]);
    watch_digit(&watch, limb, next_digit(&carry, column.low));
  }
  const Squares spread = squares_of_digits(watch.found, count ? (double)count : 1);
  const Moments moments = {count, 0, cell_seen(cells, sum, cell) ? f64_of_bits(NAN_BITS) : 0,
                           spread.sum, spread.unit};
  return moments;
}

#endif
