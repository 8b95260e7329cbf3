// From Sobol words to values, by the macros BITS, DIMENSIONS, SCRAMBLE and DISTRIBUTION.
#ifndef GPUPRIM_KERNELS_LOAD_SOBOL_CUH
#define GPUPRIM_KERNELS_LOAD_SOBOL_CUH

#include "kernels/common/sobol.h"
#include "kernels/lib/ptx.cuh"
#include "kernels/lib/types.cuh"

using Word = Either<BITS == 32, u32, u64>;
using Real = Either<is_same<TYPE, f32>, f32, f64>;
constexpr u32 ROW_WORDS = (DIMENSIONS + 3) / 4 * 4, TABLE_WORDS = (BITS + EXTRA_ROWS) * ROW_WORDS;

// Loaded and stored at once.
template <class T, u32 N> struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) Pack {
  T at[N];

  DEVICE Pack operator^(Pack other) const {
#pragma unroll
    for (u32 k = 0; k < N; k++)
      other.at[k] ^= at[k];
    return other;
  }
};

// The lowest set bit, from 1.
template <class T> DEVICE u32 first_bit(T bits) {
  return sizeof bits == 4 ? __ffs(i32(bits)) : __ffsll(bits);
}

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

// One value in a thousand needs this. Inlined, it would be predicated, and cost every value its
// time.
__device__ __noinline__ f32 tail_ratio(f32 v) {
  return polynomial(approximate_sqrt(v) - 5,
                    {3.4081134e-07F, -3.56593318e-06F, 1.38062369e-05F, -2.26735283e-05F,
                     8.14544001e-06F, 3.58178804e-05F, -0.000228104647F, 0.00149226433F,
                     -0.0094138002F, 1.23916888F, 5.41998339F});
}

// Inlined for each dimension, it would take seconds to compile.
__device__ __noinline__ f64 normal_size(f64 p) { return -normcdfinv(p); }

// Quantiles at the middles of the words' cells. Read as signed, a word is its distance from the
// nearer end, so both tails are as accurate. In f32, the quantile of p <= 1/2 over 2p - 1 is a
// smooth function of v = -log2(p (1 - p)), and in the tail of its root: the two are minimax fits to
// 2e-7.
template <u32 N> DEVICE Pack<TYPE, N> normals_of(const Pack<Word, N> &words) {
  constexpr Real CELL = BITS == 32 ? 0x1p-32 : 0x1p-64, TAIL = 11;
  Real ends[N], ratios[N], logs[N], greatest = 0;
#pragma unroll
  for (u32 k = 0; k < N; k++) {
    ends[k] = fma(Real(Either<BITS == 32, i32, i64>(words.at[k])), CELL, CELL / 2);
    const f32 p = f32(fabs(ends[k])), v = -approximate_log2(fma(-p, p, p));
    ratios[k] = polynomial(v - 6, {-2.66134503e-10F, 5.53837198e-10F, 4.76483741e-08F,
                                   -4.09338071e-07F, -2.17136312e-06F, 6.80126759e-05F,
                                   -0.000480489398F, -0.00346944015F, 0.239282414F, 2.21791983F});
    greatest = fmax(greatest, logs[k] = v);
  }
  if (is_same<Real, f32> && greatest > TAIL) {
#pragma unroll
    for (u32 k = 0; k < N; k++)
      ratios[k] = logs[k] > TAIL ? tail_ratio(f32(logs[k])) : ratios[k];
  }
  Pack<TYPE, N> normals;
#pragma unroll
  for (u32 k = 0; k < N; k++)
    normals.at[k] =
        TYPE(is_same<Real, f32> ? ratios[k] * fma(Real(2), ends[k], copysign(Real(1), -ends[k]))
                                : copysign(normal_size(fabs(ends[k])), f64(-ends[k])));
  return normals;
}

template <u32 N>
DEVICE Pack<TYPE, N> values_of(Pack<Word, N> words, const Pack<Word, N> &keys,
                               const Pack<Word, N> &second_keys) {
  constexpr u32 DIGITS = is_same<TYPE, f32> ? 24 : is_same<TYPE, f64> ? 53 : 8 * sizeof(TYPE);
  constexpr u32 KEPT = DIGITS < BITS ? DIGITS : BITS;
  Pack<TYPE, N> uniforms;
#pragma unroll
  for (u32 k = 0; k < N; k++) {
    if (SCRAMBLE == SCRAMBLE_OWEN)
      words.at[k] = owen_scrambled(words.at[k], keys.at[k], second_keys.at[k]);
    const Word top = words.at[k] >> (BITS - KEPT);
    uniforms.at[k] = is_real<TYPE> ? TYPE(Real(top) * (1 / Real(1ULL << KEPT % 64))) : TYPE(top);
  }
  return DISTRIBUTION == UNIFORM_POINTS ? uniforms : normals_of(words);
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
