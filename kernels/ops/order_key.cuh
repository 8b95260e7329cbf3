// The keys of common/order_key.h in as few instructions as can be, by the macros KEY_KIND and
// KEY_BITS. They are those of value number ORDERED_VALUE of an element.
#ifndef GPUPRIM_KERNELS_OPS_ORDER_KEY_CUH
#define GPUPRIM_KERNELS_OPS_ORDER_KEY_CUH

#include "kernels/common/order_key.h"
#include "kernels/load/loader.cuh"

constexpr bool KEYS_ARE_REAL = KEY_KIND == KIND_REAL, KEYS_ARE_WIDE = KEY_BITS > 32;
using Key = Either<KEYS_ARE_WIDE, u64, u32>;
// A value in a type that compares as its key does.
using Ordered = Either<KEYS_ARE_REAL, Either<KEYS_ARE_WIDE, f64, f32>,
                       Either<KEY_KIND == KIND_SIGNED, Either<KEYS_ARE_WIDE, i64, i32>, Key>>;

constexpr u32 KEY_WIDTH = 8 * sizeof(Key), KEY_PADDING = KEY_WIDTH - KEY_BITS;
constexpr Key KEY_SIGN = Key{1} << (KEY_WIDTH - 1), LAST_KEY = ~Key{0} << KEY_PADDING;

DEVICE Ordered ordered_of(const Values &values) { return Ordered(get<ORDERED_VALUE>(values)); }

DEVICE Key key_of(Ordered value) {
  const Key bits = bit_cast<Key>(value);
  if constexpr (KEYS_ARE_REAL)
    return is_nan(value) ? LAST_KEY : bits & KEY_SIGN ? -bits : bits ^ KEY_SIGN;
  else
    return bits << KEY_PADDING ^ (KEY_KIND == KIND_SIGNED ? KEY_SIGN : 0);
}

DEVICE bool is_key_of_nan(Key key) { return KEYS_ARE_REAL && key == LAST_KEY; }

// A key beyond those of the infinities gives an infinity.
DEVICE Ordered ordered_at(Key key) {
  if constexpr (KEYS_ARE_REAL) {
    key = min(max(key & LAST_KEY, key_of(-infinity<Ordered>())), key_of(infinity<Ordered>()));
    return bit_cast<Ordered>(key & KEY_SIGN ? key ^ KEY_SIGN : -key);
  } else {
    constexpr Key BIAS = KEY_KIND == KIND_SIGNED ? KEY_SIGN >> KEY_PADDING : 0;
    return Ordered((key >> KEY_PADDING) - BIAS);
  }
}

// To and from the 64 bits of common/order_key.h.
DEVICE u64 long_key(Key key) { return u64(key) << (64 - KEY_WIDTH); }
DEVICE Key short_key(u64 key) { return Key(key >> (64 - KEY_WIDTH)); }

#endif
