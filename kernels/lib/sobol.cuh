// From Sobol words to values, by the macros BITS, DIMENSIONS, SCRAMBLE and DISTRIBUTION.
#ifndef GPUPRIM_SOBOL_CUH
#define GPUPRIM_SOBOL_CUH

#include "lib/ptx.cuh"
#include "lib/types.cuh"
#include "sobol.h"

using Word = Either<BITS == 32, u32, u64>;
using Real = Either<is_same<TYPE, f32>, f32, f64>;
constexpr u32 ROW_WORDS = (DIMENSIONS + 3) / 4 * 4, TABLE_WORDS = (BITS + EXTRA_ROWS) * ROW_WORDS;

// On a bit-reversed word, each step flips a bit by a hash of the more significant digits alone.
DEVICE Word owen_scrambled(Word x, Word key, Word second_key) {
  x ^= x * Word(OWEN_MIX_1);
  x = x * (key | 1) + second_key;
  x ^= x * Word(OWEN_MIX_2);
  x = x * (second_key >> BITS / 2 | 1) + (key >> 1);
  x ^= x * Word(OWEN_MIX_3);
  return BITS == 32 ? __brev(u32(x)) : __brevll(x);
}

template <u32 N> DEVICE f32 polynomial(f32 x, const f32 (&highest_first)[N]) {
  f32 sum = highest_first[0];
#pragma unroll
  for (u32 i = 1; i < N; i++)
    sum = fma(sum, x, highest_first[i]);
  return sum;
}

// The size of the normal quantile of p <= 1/2. Over 1 - 2p it is a smooth function of
// v = -log2(p (1 - p)), and in the tail of its root; these are minimax fits to 3e-7 of it.
DEVICE f32 normal_size(f32 p) {
  const f32 v = -approximate_log2(fma(-p, p, p));
  f32 ratio = polynomial(v - 6, {-2.66134503e-10F, 5.53837198e-10F, 4.76483741e-08F,
                                 -4.09338071e-07F, -2.17136312e-06F, 6.80126759e-05F,
                                 -0.000480489398F, -0.00346944015F, 0.239282414F, 2.21791983F});
  if (v > 11)
    ratio = polynomial(approximate_sqrt(v) - 5,
                       {3.4081134e-07F, -3.56593318e-06F, 1.38062369e-05F, -2.26735283e-05F,
                        8.14544001e-06F, 3.58178804e-05F, -0.000228104647F, 0.00149226433F,
                        -0.0094138002F, 1.23916888F, 5.41998339F});
  return ratio * fma(-2.0F, p, 1.0F);
}
DEVICE f64 normal_size(f64 p) { return -normcdfinv(p); }

// At the middle of the word's cell. The upper half mirrors the lower, so both tails are as
// accurate.
DEVICE Real normal_of(Word word) {
  constexpr Real CELL = BITS == 32 ? 0x1p-32 : 0x1p-64;
  const bool upper = word >> (BITS - 1);
  const Real size = normal_size(fma(Real(upper ? ~word : word), CELL, CELL / 2));
  return upper ? size : -size;
}

DEVICE TYPE value_of_word(Word word) {
  constexpr u32 KEPT = is_same<TYPE, f32>                ? 24
                       : is_same<TYPE, f64> && BITS > 53 ? 53
                       : is_same<TYPE, u32>              ? 32
                                                         : BITS;
  if (DISTRIBUTION != UNIFORM_POINTS)
    return TYPE(normal_of(word));
  const Word top = word >> (BITS - KEPT);
  return is_real<TYPE> ? TYPE(Real(top) * (1 / Real(1ULL << KEPT % 64))) : TYPE(top);
}

// The Brownian bridge sets time DIMENSIONS first, then the odd multiples of ever smaller strides.
constexpr u32 top_stride(u32 stride = 1) {
  return 2 * stride < DIMENSIONS ? top_stride(2 * stride) : stride;
}

// path(t) holds a normal for the time t, and is replaced by the path's value there.
template <class Path> DEVICE void bridge(Path path, u32 time, u32 stride) {
  const u32 right = min(time + stride, u32(DIMENSIONS));
  const Real share = Real(stride) / Real(right - time + stride);
  const Real deviation = sqrt(share * Real(right - time) / DIMENSIONS);
  const Real from = time > stride ? path(time - stride) : 0;
  path(time) = fma(deviation, Real(path(time)), fma(share, path(right) - from, from));
}

#endif
