// The transcendental functions of an f32. Each is that of the f64 library, rounded to f32.
//
// The library spends half its work on digits that the rounding drops. So the common functions are
// first worked out to 2^-38, and the library is asked only if that is too near the middle between
// two f32s, which is once in 2^13 values. The coefficients are whole numbers, since those fit into
// an instruction.
#ifndef GPUPRIM_KERNELS_LOAD_FUNCTIONS_CUH
#define GPUPRIM_KERNELS_LOAD_FUNCTIONS_CUH

#include "kernels/lib/ptx.cuh"
#include "kernels/lib/types.cuh"

// An argument whose result is wanted as an f32.
struct Single {
  f32 value;
};
DEVICE Single precise(f32 value) { return {value}; }
DEVICE f64 precise(f64 value) { return value; }

constexpr f64 LN_2 = 0.6931471805599453094, LN_10 = 2.3025850929940456840;
constexpr f64 ROUNDER = 0x1.8p52; // the last digits of a sum with it are a whole number

DEVICE u32 high_word(f64 value) { return bit_cast<u64>(value) >> 32; }
DEVICE f64 with_high_word(f64 value, u32 high) {
  return bit_cast<f64>(u64(high) << 32 | u32(bit_cast<u64>(value)));
}

// For an estimate within the range of normal f32s.
DEVICE bool may_round_otherwise(f64 estimate) {
  constexpr u32 MIDDLE = 1 << 28, ERROR = 1 << 15; // in its last places
  return (u32(bit_cast<u64>(estimate)) + MIDDLE + ERROR) << 3 < 2 * ERROR << 3;
}

DEVICE f64 quotient(f64 dividend, f64 divisor) {
  const f64 inverse = approximate_inverse(divisor), rough = dividend * inverse,
            error = fma(-divisor, inverse, 1.0);
  return fma(rough, fma(error, error, error), rough);
}

// `unit` times the natural logarithm of a finite x above 0, which is 2^e * m with m near 1. That of
// m is 2 atanh(s) for s = (m - 1) / (m + 1), which is under 0.172. Seven terms give 2^-39, nine
// 2^-49.
template <int TERMS> DEVICE f64 short_log(f64 x, f64 unit) {
  constexpr f64 MULTIPLE = 765765; // of every odd number up to 17
  constexpr u32 HALF_ROOT_OF_2 = 0x3fe6a09e, BIAS = 1024;
  const u32 biased = (high_word(x) + (BIAS << 20) - HALF_ROOT_OF_2) >> 20;
  const f64 m = with_high_word(x, high_word(x) - ((biased - BIAS) << 20)),
            e = bit_cast<f64>(0x43300000ULL << 32 | biased) - (0x1p52 + BIAS);
  const f64 s = quotient(m - 1, m + 1), square = s * s;
  f64 series = MULTIPLE / (2 * TERMS - 1);
#pragma unroll
  for (int k = TERMS - 2; k >= 0; k--)
    series = fma(series, square, MULTIPLE / (2 * k + 1));
  return fma(e, LN_2 * unit, s * (2 * unit / MULTIPLE) * series);
}

// For x under 87 in size, which is n ln(2) + r. Taylor's series of exp(r) gives 2^-41.
DEVICE f64 short_exp(f64 x) {
  const f64 raised = fma(x, 1 / LN_2, ROUNDER), r = fma(raised - ROUNDER, -LN_2, x);
  f64 series = r + 10, coefficient = 10;
#pragma unroll
  for (int k = 9; k >= 1; k--)
    series = fma(series, r, coefficient *= k);
  series *= 1 / coefficient;
  return with_high_word(series, high_word(series) + (u32(bit_cast<u64>(raised)) << 20));
}

// For x from 0 to 10, which is n ln(2) / 2 + r. Lambert's fraction p / q gives tanh(r) to 2^-48,
// and exp(2x) is 2^n (q + p) / (q - p).
DEVICE f64 short_tanh(f64 x) {
  const f64 raised = fma(x, 2 / LN_2, ROUNDER), r = fma(raised - ROUNDER, -LN_2 / 2, x),
            square = r * r;
  const f64 p = r * fma(square + 105, square, 945.0),
            q = fma(fma(square, 15.0, 420.0), square, 945.0);
  const f64 half = with_high_word(0.5, high_word(0.5) + (u32(bit_cast<u64>(raised)) << 20)) - 0.5;
  return quotient(fma(half, q + p, p), fma(half, q + p, q));
}

// These are called, since they are long and rare.
template <int BASE> __device__ __noinline__ f32 library_log(f32 x) {
  return f32(BASE == 2 ? log2(f64(x)) : BASE == 10 ? log10(f64(x)) : log(f64(x)));
}
template <class T> __device__ __noinline__ T library_exp(T x) { return T(exp(f64(x))); }
template <class T> __device__ __noinline__ T library_tanh(T x) { return T(tanh(f64(x))); }
template <class T> __device__ __noinline__ T library_pow(T x, T y) {
  return T(pow(f64(x), f64(y)));
}

// Zeros and negative numbers are common, so they take no longer. A BASE of 0 is e.
template <int BASE> DEVICE f32 logarithm(f32 x) {
  const f64 estimate = short_log<7>(x, BASE == 2 ? 1 / LN_2 : BASE == 10 ? 1 / LN_10 : 1);
  const bool is_usual = x > 0 && x < infinity<f32>();
  if (is_usual && may_round_otherwise(estimate))
    return library_log<BASE>(x);
  return is_usual ? f32(estimate) : approximate_log2(x * 0x1p64F);
}
DEVICE f32 log(Single x) { return logarithm<0>(x.value); }
DEVICE f32 log2(Single x) { return logarithm<2>(x.value); }
DEVICE f32 log10(Single x) { return logarithm<10>(x.value); }

// Below -104 the result is 0, as it is for the masked scores of a softmax.
DEVICE f32 exponential(Single x) {
  const f64 estimate = short_exp(x.value);
  if (!(x.value < -104) && (!(fabs(x.value) < 87) || may_round_otherwise(estimate)))
    return library_exp(x.value);
  return x.value < -104 ? 0 : f32(estimate);
}

// Below 2^-12 it rounds to x, which may be subnormal, and above 10 to 1.
DEVICE f32 tanh(Single x) {
  const f64 estimate = short_tanh(fmin(fabs(x.value), 10.0F));
  if (may_round_otherwise(estimate))
    return library_tanh(x.value);
  return fabs(x.value) >= 0x1p-12F ? f32(copysign(f32(estimate), x.value)) : x.value;
}

// A base of 0, and a negative one with a fraction for its exponent, are as for the logarithm.
DEVICE f32 pow(Single x, Single y) {
  const f64 power = short_log<9>(x.value, 1) * f64(y.value), estimate = short_exp(power);
  const bool is_finite_base = is_finite(x.value);
  if (x.value > 0 && is_finite_base && fabs(power) < 87 && !may_round_otherwise(estimate))
    return f32(estimate);
  if (x.value <= 0 && is_finite_base && floor(y.value) < y.value)
    return x.value < 0 ? f32(not_a_number()) : y.value > 0 ? 0 : infinity<f32>();
  return library_pow(x.value, y.value);
}

DEVICE f64 sin(Single x) { return sin(f64(x.value)); }
DEVICE f64 cos(Single x) { return cos(f64(x.value)); }
DEVICE f64 tan(Single x) { return tan(f64(x.value)); }
DEVICE f64 erf(Single x) { return erf(f64(x.value)); }
DEVICE f64 normcdf(Single x) { return normcdf(f64(x.value)); }

#endif
