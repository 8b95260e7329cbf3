// What common/split.h keeps of an element is a record: one value, or a Tuple of them.
#ifndef GPUPRIM_KERNELS_SCHEDULE_PLANES_CUH
#define GPUPRIM_KERNELS_SCHEDULE_PLANES_CUH

#include "kernels/common/split.h"
#include "kernels/lib/tuple.cuh"

// A member that has no plane.
struct LeftOut {};

// Of the members before that one.
template <class Record, u32 I> DEVICE constexpr u32 bytes_before() {
  if constexpr (I == 0) {
    return 0;
  } else {
    using Member = TypeAt<I - 1, Record>;
    return bytes_before<Record, I - 1>() + (is_same<Member, LeftOut> ? 0 : sizeof(Member));
  }
}

template <class Record, u32 I> struct Plane {
  using Member = TypeAt<I, Record>;
  static constexpr u32 NUMBER = I, BYTES = sizeof(Member), BEFORE = bytes_before<Record, I>();

  static DEVICE Member *in(const Split &split) {
    return reinterpret_cast<Member *>(split.planes + u64(split.tiles) * (SPLIT_TILE * BEFORE));
  }
};

// Calls use(Plane<Record, I>()).
template <class Record, class Use> DEVICE void each_plane(Use use) {
  each_index<SIZE_OF<Record>>([&](auto i) {
    using Own = Plane<Record, decltype(i)::VALUE>;
    if constexpr (!is_same<typename Own::Member, LeftOut>)
      use(Own());
  });
}

#endif
