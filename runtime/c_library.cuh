// What users' kernels get for <stdint.h> and the other C headers, none of which NVRTC has. The
// functions are built into the compiler. The types are those of libcu++, so that both can be used.
#ifndef GPUPRIM_C_LIBRARY
#define GPUPRIM_C_LIBRARY

#define GPUPRIM_WHOLE(name, type)                                                                  \
  typedef signed type name;                                                                        \
  typedef unsigned type u##name;                                                                   \
  namespace std {                                                                                  \
  using ::name;                                                                                    \
  using ::u##name;                                                                                 \
  }
GPUPRIM_WHOLE(int8_t, char)
GPUPRIM_WHOLE(int16_t, short)
GPUPRIM_WHOLE(int32_t, int)
GPUPRIM_WHOLE(int64_t, long long)
GPUPRIM_WHOLE(intptr_t, long long)
GPUPRIM_WHOLE(intmax_t, long long)
#undef GPUPRIM_WHOLE

namespace std {
using ::ptrdiff_t;
using ::size_t;
} // namespace std

#ifndef INT_MAX
#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 0x7fffffff
#define UINT_MAX 0xffffffffU
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 0x7fffffffffffffffLL
#define ULLONG_MAX 0xffffffffffffffffULL
#endif

#ifndef INT8_MAX
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LLONG_MIN
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define SIZE_MAX ULLONG_MAX
#define INT32_C(value) value
#define UINT32_C(value) value##U
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL
#endif

#ifndef FLT_MAX
#define FLT_MIN 0x1p-126F
#define FLT_MAX 0x1.fffffep127F
#define FLT_EPSILON 0x1p-23F
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_EPSILON 0x1p-52
#endif

#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#endif

#ifndef M_PI
#define M_E 2.71828182845904523536
#define M_LN2 0.69314718055994530942
#define M_PI 3.14159265358979323846
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif

#endif
