// The element types, and reading them on the CPU.
#ifndef GPUPRIM_HOST_BASE_TYPES_H
#define GPUPRIM_HOST_BASE_TYPES_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// Compiles a function of loops, with all that it calls, for AVX2 too; the loader picks a version.
// That happens before a sanitizer has started.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) &&                \
    !defined(__SANITIZE_THREAD__)
#define WIDE_LOOPS __attribute__((target_clones("avx2", "default"), flatten))
#else
#define WIDE_LOOPS
#endif

typedef __int128 Wide; // holds any element of any integer type

typedef enum { UNSIGNED_TYPE, SIGNED_TYPE, REAL_TYPE } TypeKind;

// The enumerator, its name and other spellings, bytes, kind, the exponent's bits, and what NumPy,
// safetensors and DLPack call it. Tuning records hold the enumerators' values, so new types go
// last. A BOOL is a byte that is 1 unless it is 0. An F8E4M3 has no infinities, and one NaN of each
// sign.
// clang-format off
#define TYPES(X)                                                                                   \
  X(U8,     "u8",     "uint8",          1, UNSIGNED_TYPE, 0,  "u1", "U8",      1)                  \
  X(I8,     "i8",     "int8",           1, SIGNED_TYPE,   0,  "i1", "I8",      0)                  \
  X(U16,    "u16",    "uint16",         2, UNSIGNED_TYPE, 0,  "u2", "U16",     1)                  \
  X(I16,    "i16",    "int16",          2, SIGNED_TYPE,   0,  "i2", "I16",     0)                  \
  X(U32,    "u32",    "uint32",         4, UNSIGNED_TYPE, 0,  "u4", "U32",     1)                  \
  X(I32,    "i32",    "int32",          4, SIGNED_TYPE,   0,  "i4", "I32",     0)                  \
  X(U64,    "u64",    "uint64",         8, UNSIGNED_TYPE, 0,  "u8", "U64",     1)                  \
  X(I64,    "i64",    "int64",          8, SIGNED_TYPE,   0,  "i8", "I64",     0)                  \
  X(F16,    "f16",    "float16|half",   2, REAL_TYPE,     5,  "f2", "F16",     2)                  \
  X(BF16,   "bf16",   "bfloat16",       2, REAL_TYPE,     8,  "",   "BF16",    4)                  \
  X(F32,    "f32",    "float32",        4, REAL_TYPE,     8,  "f4", "F32",     2)                  \
  X(F64,    "f64",    "float64|double", 8, REAL_TYPE,     11, "f8", "F64",     2)                  \
  X(BOOL,   "bool",   "boolean",        1, UNSIGNED_TYPE, 0,  "b1", "BOOL",    6)                  \
  X(F8E4M3, "f8e4m3", "float8_e4m3fn",  1, REAL_TYPE,     4,  "",   "F8_E4M3", 10)                 \
  X(F8E5M2, "f8e5m2", "float8_e5m2",    1, REAL_TYPE,     5,  "",   "F8_E5M2", 12)
// clang-format on

#define TYPE_ENUMERATOR(type, ...) type,
typedef enum { TYPES(TYPE_ENUMERATOR) TYPE_COUNT } Type;

typedef struct {
  const char *name;
  size_t size;
  TypeKind kind;
  int exponent_bits;
  const char *numpy, *safetensors; // "" if it has no such type
  int dlpack;
} TypeTraits;

// It stands here so that loops over a known type are compiled for that type.
#define TYPE_TRAITS(type, name, spellings, ...) {name, __VA_ARGS__},
static const TypeTraits type_traits[TYPE_COUNT] = {TYPES(TYPE_TRAITS)};

// By Type, as the words of an option: the name, then other spellings.
extern const char *const type_words[TYPE_COUNT + 1];

static inline const char *type_name(Type type) { return type_traits[type].name; }
static inline const char *type_cuda_name(Type type) {
  return type == BOOL ? "bool8" : type_name(type);
}
static inline size_t type_size(Type type) { return type_traits[type].size; }
static inline bool type_is_real(Type type) { return type_traits[type].kind == REAL_TYPE; }
static inline bool type_is_signed(Type type) { return type_traits[type].kind == SIGNED_TYPE; }
// The type of real arithmetic on such elements.
static inline Type type_real(Type type) { return type_is_real(type) && type != F64 ? F32 : F64; }

Wide integer_least(Type type);
Wide integer_greatest(Type type);

static inline const void *address_pointer(uint64_t address) {
  return (const void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static inline uint64_t bits_at(Type type, const void *data, size_t i) {
  switch (type_size(type)) {
  case 1:
    return ((const uint8_t *)data)[i];
  case 2:
    return ((const uint16_t *)data)[i];
  case 4:
    return ((const uint32_t *)data)[i];
  default:
    return ((const uint64_t *)data)[i];
  }
}

static inline void set_bits_at(Type type, void *data, size_t i, uint64_t bits) {
  switch (type_size(type)) {
  case 1:
    ((uint8_t *)data)[i] = (uint8_t)bits;
    break;
  case 2:
    ((uint16_t *)data)[i] = (uint16_t)bits;
    break;
  case 4:
    ((uint32_t *)data)[i] = (uint32_t)bits;
    break;
  default:
    ((uint64_t *)data)[i] = bits;
  }
}

static inline Wide integer_at(Type type, const void *data, size_t i) {
  uint64_t bits = bits_at(type, data, i), sign = (uint64_t)1 << (8 * type_size(type) - 1);
  return type_is_signed(type) ? (int64_t)((bits ^ sign) - sign)
         : type == BOOL       ? !!bits
                              : (Wide)bits;
}

// Whether an f64 is exactly this number.
static inline bool whole_fits_f64(Wide whole) {
  double near = (double)whole;
  return near < 0x1p127 && (Wide)near == whole;
}

// 64 bits of a value that is worked on: a real of any type as an f64, or an i64, or a u64.
typedef union {
  double real;
  int64_t whole;
  uint64_t bits;
} Lane;

static inline int fraction_bits(Type type) {
  return 8 * (int)type_size(type) - 1 - type_traits[type].exponent_bits;
}
static inline int exponent_bias(Type type) {
  return (1 << type_traits[type].exponent_bits) / 2 - 1;
}
// The least bits that are not finite: those of infinity, or else of NaN.
static inline uint64_t overflow_bits(Type type) {
  return type == F8E4M3 ? 0x7f : (2 * (uint64_t)exponent_bias(type) + 1) << fraction_bits(type);
}

static inline double real_from_bits(Type type, uint64_t bits) {
  if (type == F64)
    return (Lane){.bits = bits}.real;
  if (type_traits[type].exponent_bits == 8) {
    union {
      uint32_t bits;
      float real;
    } single = {(uint32_t)bits << (23 - fraction_bits(type))};
    return single.real;
  }
  // The exponent and the fraction move to their places in an f64. A subnormal is read as if it had
  // the least exponent, and then loses the leading 1.
  int fraction = fraction_bits(type), width = 8 * (int)type_size(type);
  uint64_t size = bits & ~(UINT64_MAX << (width - 1)), is_subnormal = size >> fraction == 0;
  uint64_t offset = (1023 - (uint64_t)exponent_bias(type) + is_subnormal) << 52;
  Lane value = {.bits = (size << (52 - fraction)) + offset};
  value.real -= (Lane){.bits = offset & -is_subnormal}.real;
  if (size >= overflow_bits(type))
    value.real = size == overflow_bits(type) && type != F8E4M3 ? INFINITY : NAN;
  value.bits |= bits >> (width - 1) << 63;
  return value.real;
}

// A value of any type.
typedef union {
  Wide whole;
  double real;
} Scalar;

static inline Scalar scalar_at(Type type, const void *data, size_t i) {
  return type_is_real(type) ? (Scalar){.real = real_from_bits(type, bits_at(type, data, i))}
                            : (Scalar){.whole = integer_at(type, data, i)};
}

static inline Scalar scalar_of_lane(Type type, Lane lane) {
  return type_is_real(type)
             ? (Scalar){.real = lane.real}
             : (Scalar){.whole = type_is_signed(type) ? lane.whole : (Wide)lane.bits};
}
static inline Lane lane_of_scalar(Type type, Scalar value) {
  return type_is_real(type) ? (Lane){.real = value.real} : (Lane){.bits = (uint64_t)value.whole};
}
void lanes_read(Type type, const void *elements, size_t count, Lane *restrict lanes);
// Reals are rounded, and integers cut.
void lanes_write(Type type, const Lane *lanes, size_t count, void *restrict elements);

// The nearest value of a real type; those under 32 bits are rounded by way of f32.
uint64_t real_to_bits(Type type, double value);
// The type's next value above or below `value`, which must be one of its finite values.
double real_next(Type type, double value, bool upward);

#endif
