// The element types, and reading them on the CPU.
#ifndef GPUPRIM_HOST_BASE_TYPES_H
#define GPUPRIM_HOST_BASE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef __int128 Wide; // holds any element of any integer type

// A BOOL is a byte that is 1 unless it is 0.
typedef enum { U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64, BOOL, TYPE_COUNT } Type;

// By Type, as the words of an option: the name, then other spellings.
extern const char *const type_words[TYPE_COUNT + 1];
const char *type_name(Type type);

static inline bool type_is_real(Type type) { return type >= F16 && type <= F64; }
static inline bool type_is_signed(Type type) { return type < F16 && type % 2; }
static inline size_t type_size(Type type) {
  static const uint8_t sizes[TYPE_COUNT] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 1};
  return sizes[type];
}

// The type of real arithmetic on such elements.
static inline Type type_real(Type type) { return type_is_real(type) && type != F64 ? F32 : F64; }

Wide integer_least(Type type);
Wide integer_greatest(Type type);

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

double half_from_bits(uint64_t bits);

static inline double real_from_bits(Type type, uint64_t bits) {
  if (type == F16)
    return half_from_bits(bits);
  uint32_t narrow = (uint32_t)(type == BF16 ? bits << 16 : bits);
  float single;
  double full;
  memcpy(&single, &narrow, sizeof single);
  memcpy(&full, &bits, sizeof full);
  return type == F64 ? full : single;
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

// The nearest value of a real type; f16 and bf16 are rounded by way of f32.
uint64_t real_to_bits(Type type, double value);
// The type's next value above or below `value`, which must be one of its finite values.
double real_next(Type type, double value, bool upward);

#endif
