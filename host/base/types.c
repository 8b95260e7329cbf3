#include "host/base/types.h"

#define WORDS(type, name, spellings, ...) name "|" spellings,
const char *const type_words[TYPE_COUNT + 1] = {TYPES(WORDS)};

Wide integer_greatest(Type type) {
  return type == BOOL ? 1 : ((Wide)1 << (8 * type_size(type) - type_is_signed(type))) - 1;
}

Wide integer_least(Type type) { return type_is_signed(type) ? -integer_greatest(type) - 1 : 0; }

__attribute__((always_inline)) static inline void read_as(Type type, const void *elements,
                                                          size_t count, Lane *restrict lanes) {
  for (size_t i = 0; i < count; i++)
    if (type_is_real(type))
      lanes[i].real = real_from_bits(type, bits_at(type, elements, i));
    else
      lanes[i].bits = (uint64_t)integer_at(type, elements, i);
}

WIDE_LOOPS static void read_any(Type type, const void *elements, size_t count,
                                Lane *restrict lanes) {
#define READ(known, ...)                                                                           \
  if (type == (known))                                                                             \
    read_as(known, elements, count, lanes);
  TYPES(READ)
}

// A function with versions would be exported, unless it is static.
void lanes_read(Type type, const void *elements, size_t count, Lane *restrict lanes) {
  read_any(type, elements, count, lanes);
}

uint64_t real_to_bits(Type type, double value) {
  if (type == F64)
    return (Lane){.real = value}.bits;
  float single = (float)value;
  uint32_t bits;
  memcpy(&bits, &single, sizeof bits);
  if (type == F32)
    return bits;
  int fraction = fraction_bits(type), bias = exponent_bias(type);
  uint64_t sign = (uint64_t)(bits >> 31) << (8 * type_size(type) - 1);
  if (!isfinite(single))
    return sign | overflow_bits(type) | (uint64_t)(isnan(single) != 0) << (fraction - 1);
  int exponent = (int)(bits >> 23 & 255) - 127;
  exponent = exponent + bias > 0 ? exponent : 1 - bias;
  // The leading 1, and any carry from rounding, add to the exponent field.
  uint64_t size = ((uint64_t)(exponent + bias - 1) << fraction) +
                  (uint64_t)rint(ldexp(fabsf(single), fraction - exponent));
  return sign | (size < overflow_bits(type) ? size : overflow_bits(type));
}

void lanes_write(Type type, const Lane *lanes, size_t count, void *restrict elements) {
  for (size_t i = 0; type == F32 && i < count; i++)
    ((float *)elements)[i] = (float)lanes[i].real;
  for (size_t i = 0; type != F32 && i < count; i++)
    set_bits_at(type, elements, i,
                type_is_real(type) && type != F64 ? real_to_bits(type, lanes[i].real)
                                                  : lanes[i].bits);
}

double real_next(Type type, double value, bool upward) {
  if (value == 0)
    return upward ? real_from_bits(type, 1) : -real_from_bits(type, 1);
  uint64_t bits = real_to_bits(type, value);
  return real_from_bits(type, upward == (value > 0) ? bits + 1 : bits - 1);
}
