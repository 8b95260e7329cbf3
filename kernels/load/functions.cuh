// The transcendental functions of an f32. Each is that of the f64 library, rounded to f32.
//
// The library spends half its work on digits that the rounding drops. So the common functions are
// first estimated to about 2^-38, without a branch. The library is asked only if that is too near
// the middle between two f32s, which is once in some thousand values. The coefficients are whole
// numbers, since those fit into an instruction.
#ifndef GPUPRIM_KERNELS_LOAD_FUNCTIONS_CUH
#define GPUPRIM_KERNELS_LOAD_FUNCTIONS_CUH

#include "kernels/lib/ptx.cuh"
#include "kernels/load/operators.cuh"

// An argument whose result is wanted as an f32: from the library, or as an estimate.
struct Single {
  f32 value;
};
struct Estimated : Single {
  bool &is_in_doubt;
};

// Each stands for precise() in an expression.
struct FromLibrary {
  DEVICE Single operator()(f32 value) const { return {value}; }
  DEVICE f64 operator()(f64 value) const { return value; }
  template <class T> DEVICE T divide(T dividend, T number) const { return dividend / number; }
};
struct Estimating {
  bool &is_in_doubt;
  DEVICE Estimated operator()(f32 value) const { return {{value}, is_in_doubt}; }
  DEVICE f64 operator()(f64 value) const { return value; }

  // The inverse is worked out once. If that is correctly rounded, so is this quotient, unless
  // something overflows or underflows (Brisebarre, Muller and Raina, 2004).
  template <class T> DEVICE T divide(T dividend, T number) const {
    constexpr T LIMIT = is_same<T, f32> ? 0x1p50 : 0x1p450;
    const auto is_moderate = [](T value) {
      return (fabs(value) > 1 / LIMIT) & (fabs(value) < LIMIT);
    };
    const T inverse = 1 / number, rough = dividend * inverse;
    is_in_doubt |= !(is_moderate(number) & (is_moderate(rough) | (dividend == 0)));
    return copysign(fma(fma(-rough, number, dividend), inverse, rough), rough);
  }
};

constexpr f64 LN_2 = 0.6931471805599453094, LN_10 = 2.3025850929940456840;
constexpr f64 ROUNDER = 0x1.8p52; // the last digits of a sum with it are a whole number

DEVICE u32 high_word(f64 value) { return bit_cast<u64>(value) >> 32; }
DEVICE f64 with_high_word(f64 value, u32 high) {
  return bit_cast<f64>(u64(high) << 32 | u32(bit_cast<u64>(value)));
}

// For an estimate within the range of normal f32s. ERROR is in its last places.
template <u32 ERROR = 1 << 15> DEVICE bool may_round_otherwise(f64 estimate) {
  constexpr u32 MIDDLE = 1 << 28;
  return (u32(bit_cast<u64>(estimate)) + MIDDLE + ERROR) << 3 < 2 * ERROR << 3;
}

DEVICE f64 quotient(f64 dividend, f64 divisor) {
  const f64 inverse = approximate_inverse(divisor), rough = dividend * inverse,
            error = fma(-divisor, inverse, 1.0);
  return fma(rough, fma(error, error, error), rough);
}

// To 2^-38.
DEVICE f64 rough_quotient(f64 dividend, f64 divisor) {
  const f64 inverse = approximate_inverse(divisor), rough = dividend * inverse;
  return fma(rough, fma(-divisor, inverse, 1.0), rough);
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
  return rough_quotient(fma(half, q + p, p), fma(half, q + p, q));
}

// These are called, since they are long and rare.
#define FROM_F64_LIBRARY(name)                                                                     \
  template <int = 0> __device__ __noinline__ f32 name(Single x) { return f32(name(f64(x.value))); }
FROM_F64_LIBRARY(log)
FROM_F64_LIBRARY(log2)
FROM_F64_LIBRARY(log10)
FROM_F64_LIBRARY(exponential)
FROM_F64_LIBRARY(tanh)
template <int = 0> __device__ __noinline__ f32 pow(Single x, Single y) {
  return f32(pow(f64(x.value), f64(y.value)));
}
DEVICE f32 half_power(Single x, Single y) { return pow(x, y); }

// Zeros and negative numbers are common, so they take no longer.
DEVICE f32 logarithm(Estimated x, f64 unit) {
  const f64 estimate = short_log<7>(x.value, unit);
  const bool is_usual = (x.value > 0) & (x.value < infinity<f32>());
  x.is_in_doubt |= is_usual & may_round_otherwise(estimate);
  return is_usual ? f32(estimate) : approximate_log2(x.value * 0x1p64F);
}
DEVICE f32 log(Estimated x) { return logarithm(x, 1); }
DEVICE f32 log2(Estimated x) { return logarithm(x, 1 / LN_2); }
DEVICE f32 log10(Estimated x) { return logarithm(x, 1 / LN_10); }

// Below -104 the result is 0, as it is for the masked scores of a softmax.
DEVICE f32 exponential(Estimated x) {
  const f64 estimate = short_exp(x.value);
  x.is_in_doubt |= !(x.value < -104) & (!(fabs(x.value) < 87) | may_round_otherwise(estimate));
  return x.value < -104 ? 0 : f32(estimate);
}

// Above 10 it rounds to 1. Where it is subnormal it is all but x, so far from any middle.
DEVICE f32 tanh(Estimated x) {
  const f64 estimate = short_tanh(lesser_or_nan(fabs(x.value), 10));
  x.is_in_doubt |= may_round_otherwise<1 << 16>(estimate);
  return f32(copysign(f32(estimate), x.value));
}

// A base of 0, and a negative one with a fraction for its exponent, are as for the logarithm.
DEVICE f32 power_from(Estimated x, f32 y, f64 estimate, bool is_in_range) {
  const bool is_usual = x.value > 0;
  x.is_in_doubt |= !is_finite(x.value) |
                   (is_usual & (!is_in_range | may_round_otherwise(estimate))) |
                   (!is_usual & !(floor(y) < y));
  const f32 rounded = f32(estimate), of_zero = y > 0 ? 0 : infinity<f32>(),
            unusual = x.value < 0 ? f32(not_a_number()) : of_zero;
  return is_usual ? rounded : unusual;
}

DEVICE f32 pow(Estimated x, Estimated y) {
  const f64 power = short_log<9>(x.value, 1) * f64(y.value);
  return power_from(x, y.value, short_exp(power), fabs(power) < 87);
}

// The exponent is a constant, and half of an odd number.
DEVICE f32 half_power(Estimated x, Estimated y) {
  const f64 base = x.value, rough = approximate_inverse_root(base),
            error = fma(-base * rough, rough, 1.0),
            inverse_root = fma(rough * error, fma(error, 0.375, 0.5), rough);
  const f64 estimate = y.value > 0 ? whole_power(base, y.value + 0.5) * inverse_root
                                   : whole_power(inverse_root, -2.0 * y.value);
  return power_from(x, y.value, estimate,
                    high_word(estimate) - high_word(0x1p-126) <
                        high_word(0x1p127) - high_word(0x1p-126));
}

#define WITHOUT_ESTIMATE(name)                                                                     \
  DEVICE f64 name(Single x) { return name(f64(x.value)); }                                         \
  DEVICE f64 name(Estimated x) { return name(f64(x.value)); }
WITHOUT_ESTIMATE(sin)
WITHOUT_ESTIMATE(cos)
WITHOUT_ESTIMATE(tan)
WITHOUT_ESTIMATE(erf)
WITHOUT_ESTIMATE(normcdf)

#endif
