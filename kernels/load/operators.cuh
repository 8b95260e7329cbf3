// The operators of expressions where they differ from C++'s. T is i64, u64, f32 or f64.
#ifndef GPUPRIM_KERNELS_LOAD_OPERATORS_CUH
#define GPUPRIM_KERNELS_LOAD_OPERATORS_CUH

#include "kernels/common/operands.h"
#include "kernels/lib/types.cuh"

// The numbers of a job's expressions. They are a kernel's argument, so a new one compiles nothing.
struct Numbers {
  u64 at[NUMBER_COUNT];
#ifdef INPUT_COUNT
  Operands operands;
#endif
};
template <class T> DEVICE T number(const Numbers &numbers, u32 i) {
  return bit_cast<T>(Bits<T>(numbers.at[i]));
}

template <class T> DEVICE Either<is_real<T>, T, u64> wrapping(T a) { return a; }
template <class T> DEVICE bool is_negative(T a) { return is_signed<T> && i64(a) < 0; }
template <class T> DEVICE bool has_sign_bit(T a) {
  return bit_cast<Bits<T>>(a) >> (8 * sizeof a - 1);
}

// An i64 and a u64 are compared by their values.
template <class A, class B> DEVICE bool less(A a, B b) {
  if constexpr (is_same<A, B>)
    return a < b;
  else
    return is_negative(a) || (!is_negative(b) && u64(a) < u64(b));
}

template <class A, class B> DEVICE bool equal(A a, B b) {
  if constexpr (is_same<A, B>)
    return a == b;
  else
    return u64(a) == u64(b) && i64(a) >= 0;
}

template <class A, class B> DEVICE bool at_most(A a, B b) {
  return is_real<A> ? a <= A(b) : !less(b, a);
}

template <class T> DEVICE T magnitude(T a) {
  if constexpr (is_real<T>)
    return fabs(a);
  else
    return is_negative(a) ? -u64(a) : a;
}

// A NaN wins, and -0 is below +0, so that the order of the operands never matters.
template <class T> DEVICE bool is_below(T a, T b) {
  return a < b || (is_real<T> && a == b && has_sign_bit(a));
}
template <class T> DEVICE T minimum(T a, T b) { return is_nan(a) || is_below(a, b) ? a : b; }
template <class T> DEVICE T maximum(T a, T b) { return is_nan(b) || is_below(a, b) ? b : a; }

template <class T> __device__ __noinline__ T library_remainder(T a, T b) { return fmod(a, b); }

template <class T> DEVICE T floor_remainder(T a, T b) {
  if constexpr (is_real<T>) {
    // Whatever multiple of b is taken away, a rest that is smaller than b is exact.
    T rest = fabs(a) < fabs(b) ? a : fma(-rint(a * (1 / b)), b, a);
    if (!(fabs(rest) < fabs(b)))
      rest = library_remainder(a, b);
    return rest == 0 ? copysign(T(0), b) : (rest < 0) != (b < 0) ? rest + b : rest;
  } else {
    const T rest = b == 0 || (is_signed<T> && b == T(-1)) ? 0 : a % b;
    return rest && is_negative(rest) != is_negative(b) ? rest + b : rest;
  }
}

// For a real base the exponent is a small constant, so only the products that it needs are left.
template <class T> DEVICE T whole_power(T base, T exponent) {
  Either<is_real<T>, f64, u64> power = 1, square = base;
  if (is_negative(exponent) && magnitude(base) != 1)
    return 0;
  if (is_real<T> && exponent == 2)
    return wrapping(base) * base;
  u64 left = magnitude(exponent);
  const auto take_bit = [&] {
    power = left % 2 ? power * square : power;
    square *= square;
  };
#pragma unroll
  for (u32 bit = 0; bit < 7; bit++, left /= 2)
    take_bit();
  for (; left; left /= 2)
    take_bit();
  if constexpr (is_real<T>)
    return T(exponent < 0 ? 1 / power : power);
  else
    return power;
}

// load/functions.cuh has quicker ways to these for the elements of arrays.
template <class T> DEVICE T divide_by_number(T dividend, T number) { return dividend / number; }
template <class T> DEVICE T half_power(T base, T exponent) { return pow(base, exponent); }

// In f32 the quick one is off by about what rounding its argument has already cost.
DEVICE f32 exponential(f32 a) { return __expf(a); }
DEVICE f64 exponential(f64 a) { return exp(a); }

template <class T> DEVICE T shift_left(T a, T by) { return u64(by) < 64 ? u64(a) << by : 0; }
template <class T> DEVICE T shift_right(T a, T by) {
  return u64(by) < 64 ? a >> by : -T(is_negative(a));
}

#endif
