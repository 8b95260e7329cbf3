// Where f64 is slow, the samples of one load are first added up in two f32s, which hold 48 bits.
#ifndef GPUPRIM_KERNELS_OPS_FLOAT_PAIR_CUH
#define GPUPRIM_KERNELS_OPS_FLOAT_PAIR_CUH

#include "kernels/lib/types.cuh"

template <class Value, u32 N>
constexpr bool ADDS_IN_PAIRS = (SLOW_F64 && is_same<Value, f32> && N >= 4);

struct FloatPair {
  f32 high = 0, low = 0;

  static DEVICE FloatPair of_sum(f32 a, f32 b) { return {a + b, error_of_sum(a, b)}; }

  DEVICE void add(FloatPair term) {
    const FloatPair sum = of_sum(high, term.high);
    *this = {sum.high, low + (sum.low + term.low)};
  }
  DEVICE FloatPair squared() const {
    return {high * high, fma(2 * high, low, fma(high, high, -(high * high)))};
  }
  DEVICE f64 value() const { return f64(high) + f64(low); }
};

// The sum of a few terms and that of their squares, to 2^-43 of the terms' sizes.
struct PairMoments {
  FloatPair sum = {}, squares = {};
  f32 largest = 0;

  DEVICE void add(FloatPair term) {
    sum.add(term);
    squares.add(term.squared());
    largest = fmax(largest, fabs(term.high));
  }
  // False if a square may have left the range of f32.
  DEVICE bool is_sound() const { return largest == 0 || (largest > 0x1p-40F && largest < 0x1p60F); }
};

#endif
