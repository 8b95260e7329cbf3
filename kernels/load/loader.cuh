// `where` and `map`. The macros WHERE and MAP, if defined, are their bodies.
#ifndef GPUPRIM_KERNELS_LOAD_LOADER_CUH
#define GPUPRIM_KERNELS_LOAD_LOADER_CUH

#include "kernels/lib/ptx.cuh"
#include "kernels/load/operators.cuh"

// With BOOLS, the bytes are truth values: any but 0 is 1.
#ifndef BOOLS
#define BOOLS 0
#endif

// To a type of at least 32 bits that has arithmetic.
template <class T> DEVICE auto widened(T element) {
  if constexpr (is_same<T, f16>)
    return float_from_half(element.bits);
  else if constexpr (is_same<T, bf16>)
    return bit_cast<f32>(u32(element.bits) << 16);
  else if constexpr (BOOLS)
    return min(u32(element), 1U);
  else
    return Either<sizeof(T) >= 4, T, Either<is_signed<T>, i32, u32>>(element);
}
using Widened = decltype(widened(TYPE()));

// Of the transcendental functions: an f32 result is then all but always the correctly rounded one.
using Precise = f64;

#ifdef WHERE
DEVICE auto condition(Widened v0) { WHERE; }
DEVICE bool is_selected(TYPE element) { return condition(widened(element)) != 0; }
constexpr bool HAS_WHERE = true;
#else
DEVICE bool is_selected(TYPE) { return true; }
constexpr bool HAS_WHERE = false;
#endif

#ifdef MAP
DEVICE auto mapped(Widened v0) { MAP; }
constexpr bool HAS_MAP = true;
#else
DEVICE auto mapped(Widened v0) { return v0; }
constexpr bool HAS_MAP = false;
#endif

using Value = decltype(mapped(0));
DEVICE Value value_of(TYPE element) { return mapped(widened(element)); }

#endif
