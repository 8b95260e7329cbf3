#include "host/base/types.h"

#include <math.h>
#include <string.h>

// clang-format off
#define TYPES(X)                                                                                   \
  X(u8, "uint8") X(i8, "int8") X(u16, "uint16") X(i16, "int16")                                    \
  X(u32, "uint32") X(i32, "int32") X(u64, "uint64") X(i64, "int64")                                \
  X(f16, "float16|half") X(bf16, "bfloat16") X(f32, "float32") X(f64, "float64|double")     \
  X(bool, "boolean")
// clang-format on

#define WORDS(name, others) #name "|" others,
const char *const type_words[TYPE_COUNT + 1] = {TYPES(WORDS)};

const char *type_name(Type type) {
#define NAME(name, others) #name,
  static const char *const names[] = {TYPES(NAME)};
  return names[type];
}

Wide integer_greatest(Type type) {
  return type == BOOL ? 1 : ((Wide)1 << (8 * type_size(type) - type_is_signed(type))) - 1;
}

Wide integer_least(Type type) { return type_is_signed(type) ? -integer_greatest(type) - 1 : 0; }

double half_from_bits(uint64_t bits) {
  int exponent = (int)(bits >> 10 & 31);
  double fraction = (double)(bits & 1023);
  double size = exponent == 31  ? (bits & 1023 ? NAN : INFINITY)
                : exponent == 0 ? fraction * 0x1p-24
                                : (1024 + fraction) * 0x1p-25 * (1 << exponent);
  return bits >> 15 ? -size : size;
}

static uint64_t half_to_bits(float value) {
  uint64_t sign = signbit(value) ? 0x8000 : 0;
  double size = fabsf(value);
  if (!(size < 65520))
    return sign | (isnan(value) ? 0x7e00 : 0x7c00);
  int exponent = size < 0x1p-14 ? -14 : ilogb(size);
  // The leading 1, and any carry from rounding, add to the exponent field.
  return sign | (((uint64_t)(exponent + 14) << 10) + (uint64_t)rint(ldexp(size, 10 - exponent)));
}

uint64_t real_to_bits(Type type, double value) {
  float single = (float)value;
  uint32_t narrow;
  uint64_t bits;
  memcpy(&narrow, &single, sizeof narrow);
  memcpy(&bits, &value, sizeof bits);
  if (type == BF16)
    return (narrow + 0x7fff + (narrow >> 16 & 1)) >> 16;
  return type == F16 ? half_to_bits(single) : type == F32 ? narrow : bits;
}

double real_next(Type type, double value, bool upward) {
  if (value == 0)
    return upward ? real_from_bits(type, 1) : -real_from_bits(type, 1);
  uint64_t bits = real_to_bits(type, value);
  return real_from_bits(type, upward == (value > 0) ? bits + 1 : bits - 1);
}
