// The element types under their config names. TYPE is the input's.
#ifndef GPUPRIM_TYPES_CUH
#define GPUPRIM_TYPES_CUH

#define DEVICE __device__ __forceinline__

using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;
using f32 = float;
using f64 = double;
struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};
struct f8e4m3 {
  u8 bits;
};
struct f8e5m2 {
  u8 bits;
};
// The type `bool`: any byte but 0 is 1.
struct bool8 {
  u8 bits;
};

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;

template <class T> constexpr bool is_f8 = is_same<T, f8e4m3> || is_same<T, f8e5m2>;
template <class T>
constexpr bool is_real =
    is_f8<T> || is_same<T, f16> || is_same<T, bf16> || is_same<T, f32> || is_same<T, f64>;
template <class T>
constexpr bool is_signed = is_same<T, i8> || is_same<T, i16> || is_same<T, i32> || is_same<T, i64>;

template <bool FIRST, class A, class B> struct Choose { using Type = A; };
template <class A, class B> struct Choose<false, A, B> { using Type = B; };
template <bool FIRST, class A, class B> using Either = typename Choose<FIRST, A, B>::Type;

// The unsigned integer as wide as T.
template <class T>
using Bits =
    Either<sizeof(T) == 1, u8, Either<sizeof(T) == 2, u16, Either<sizeof(T) == 4, u32, u64>>>;

template <class To, class From> DEVICE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T> DEVICE bool is_nan(T value) { return is_real<T> && value != value; }
template <class T> DEVICE T infinity() { return T(bit_cast<f32>(0x7f800000)); }
DEVICE f64 not_a_number() { return bit_cast<f64>(0x7ff8ULL << 48); }
template <class T> DEVICE bool is_finite(T value) { return fabs(value) < infinity<T>(); }

// What rounding takes from a + b, exactly: Knuth's TwoSum. It is NaN if the sum is not finite.
template <class T> DEVICE T error_of_sum(T a, T b) {
  const T sum = a + b, from_b = sum - a;
  return (a - (sum - from_b)) + (b - from_b);
}

// On GeForce cards an f64 instruction, or a conversion, takes as long as 64 of f32.
#ifndef SLOW_F64
#define SLOW_F64 0
#endif

constexpr u32 WARP = 32, ALL_LANES = ~0U;

#endif
