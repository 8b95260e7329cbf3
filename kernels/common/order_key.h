// A key is an unsigned integer that sorts as its value does: -0 is 0, and NaN is the greatest. Both
// C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_ORDER_KEY_H
#define GPUPRIM_KERNELS_COMMON_ORDER_KEY_H

#include "kernels/common/outputs.h"

// Only the top `bits` of a key are used, so narrow types need few digits. A real of up to 32 has
// the layout of an f32.
typedef struct {
  unsigned kind, bits;
} KeyFormat;

static inline unsigned long long top_bits(unsigned count) {
  return count ? ~0ULL << (64 - count) : 0;
}

static inline unsigned long long order_key(KeyFormat format, ValueBits value) {
  const unsigned long long sign = 1ULL << 63;
  if (format.kind != KIND_REAL)
    return value << (64 - format.bits) ^ (format.kind == KIND_SIGNED ? sign : 0);
  if ((value & ~sign) > 0x7ffULL << 52)
    return top_bits(format.bits);
  if (format.bits <= 32) {
    const float narrow = (float)f64_of_bits(value);
    unsigned bits;
    memcpy(&bits, &narrow, sizeof bits);
    value = (unsigned long long)bits << 32;
  }
  const unsigned long long negative = -(value >> 63);
  return sign + (((value & ~sign) ^ negative) - negative);
}

// The key is not that of NaN.
static inline ValueBits order_value(KeyFormat format, unsigned long long key) {
  const unsigned long long sign = 1ULL << 63;
  if (format.kind == KIND_UNSIGNED)
    return key >> (64 - format.bits);
  if (format.kind == KIND_SIGNED)
    return (ValueBits)((long long)(key ^ sign) >> (64 - format.bits));
  key = key & sign ? key ^ sign : -key;
  if (format.bits > 32)
    return key;
  const unsigned bits = (unsigned)(key >> 32);
  float narrow;
  memcpy(&narrow, &bits, sizeof narrow);
  return bits_of_f64(narrow);
}

#endif
