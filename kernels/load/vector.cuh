// Loads of VECTOR elements from a box, into the first bytes of a uint4. Anything with a `begin` and
// an `end` may stand for the box.
#ifndef GPUPRIM_KERNELS_LOAD_VECTOR_CUH
#define GPUPRIM_KERNELS_LOAD_VECTOR_CUH

#include "kernels/common/box.h"
#include "kernels/load/arrays.cuh"

constexpr u32 VECTOR_BYTES = VECTOR * sizeof(TYPE);

// For the first and the last bytes of an array. What lies outside it is 0.
template <class Bounds> DEVICE uint4 load_bytewise(const Bounds &box, const char *at) {
  u64 low = 0, high = 0;
#pragma unroll 1
  for (u32 i = VECTOR_BYTES; i--;) {
    high = high << 8 | low >> 56;
    low = low << 8 | (at + i >= box.begin && at + i < box.end ? u8(at[i]) : 0);
  }
  return {u32(low), u32(low >> 32), u32(high), u32(high >> 32)};
}

// An aligned vector. With MAY_OVERHANG it may reach past the ends of its row.
template <bool MAY_OVERHANG, class Loader, class Bounds>
DEVICE typename Loader::Vector load_aligned(const Loader &loader, const Bounds &box,
                                            const char *at) {
  if (!MAY_OVERHANG || (at >= box.begin && at + VECTOR_BYTES <= box.end))
    return loader.template load_at<VECTOR>(at);
  if constexpr (is_same<typename Loader::Vector, uint4>)
    return load_bytewise(box, at);
  else
    return loader.template load_before<VECTOR>(at, box.end);
}

// Up to 8 bytes from any address, as the aligned words that hold them. They are shifted into place
// only when they are used, so that several loads can be in flight.
struct Unaligned {
  static constexpr u32 WORDS = (VECTOR_BYTES + 3) / 4 + 1;
  u32 words[3] = {}, shift = 0;

  template <bool, class Loader>
  static DEVICE Unaligned load(const Loader &, const Box &box, const char *at) {
    const char *first = at - u64(at) % 4;
    if (first < box.begin || first + 4 * WORDS > box.end) {
      const uint4 vector = load_bytewise(box, at);
      return {{vector.x, vector.y, 0}, 0};
    }
    Unaligned loaded{{}, u32(u64(at)) * 8};
#pragma unroll
    for (u32 i = 0; i < WORDS && i < 3; i++)
      loaded.words[i] = __ldg(reinterpret_cast<const u32 *>(first) + i);
    return loaded;
  }
  DEVICE uint4 vector() const {
    return {__funnelshift_r(words[0], words[1], shift), __funnelshift_r(words[1], words[2], shift),
            0, 0};
  }
};

struct Aligned {
  Inputs::Vector loaded = {};

  template <bool MAY_OVERHANG, class Loader>
  static DEVICE Aligned load(const Loader &loader, const Box &box, const char *at) {
    return {load_aligned<MAY_OVERHANG>(loader, box, at)};
  }
  DEVICE Inputs::Vector vector() const { return loaded; }
};

#endif
