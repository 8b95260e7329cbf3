// The group of each element, by the macro GROUPS_OF. One that is not below Cells.groups is none.
#ifndef GPUPRIM_KERNELS_SCHEDULE_ELEMENT_GROUPS_CUH
#define GPUPRIM_KERNELS_SCHEDULE_ELEMENT_GROUPS_CUH

#include "kernels/common/cells.h"
#include "kernels/load/loader.cuh"

// All ones if it is no whole number from 0 on. One beyond 2^62 counts as that.
template <class T> DEVICE u64 whole_key(T key) {
  constexpr u64 NONE = ~0ULL, MOST = 1ULL << 62;
  if constexpr (is_real<T>)
    return key >= 0 && key == floor(key) && is_finite(key) ? u64(min(key, T(MOST))) : NONE;
  else
    return is_negative(key) ? NONE : min(u64(key), MOST);
}

// The key is an element's last value.
DEVICE auto key_in(const Values &values) { return get<SIZE_OF<Values> - 1>(values); }

struct ElementGroups {
  const GroupSource &source;
  u64 first; // the position of the batch
  u32 count;
  // Of offsets: how many are not past the tile's first element, or past its last; and the next one.
  u32 passed_first = 0, passed_last = 0;
  i64 next = 0;

  DEVICE i64 offset(u64 i) const {
    return i64(__ldg(static_cast<const OFFSET_TYPE *>(source.offsets) + i));
  }

  // The lanes of a warp look at 32 places at once. Whatever the offsets hold, it reads only those.
  DEVICE u32 offsets_up_to(i64 position, u32 low, bool is_near) const {
    u32 high = count + 1;
#pragma unroll 1
    for (u32 step = is_near ? 1 : (high - low + WARP - 1) / WARP; low < high;
         step = (high - low + WARP - 1) / WARP) {
      const u64 at = low + u64(threadIdx.x % WARP + 1) * step - 1;
      const u32 passed = __popc(__ballot_sync(ALL_LANES, at < high && offset(at) <= position));
      low += passed * step;
      high = passed < WARP ? min(high, low + step - 1) : high;
    }
    return low;
  }

  // The whole warp calls it.
  DEVICE void enter(u32 begin, u32 end, bool is_near) {
    if (GROUPS_OF != GROUPS_OF_OFFSETS)
      return;
    const i64 last = i64(first + end - 1);
    passed_first = is_near ? passed_last : offsets_up_to(i64(first + begin), 0, false);
    if (is_near && last < next)
      return;
    passed_last = offsets_up_to(last, passed_first, true);
    next = passed_last <= count ? offset(passed_last) : ~0ULL >> 1;
  }

  // Whether the tile lies in one group, which is then that of any of its elements.
  DEVICE bool is_one() const {
    return GROUPS_OF == GROUPS_OF_OFFSETS && passed_first == passed_last;
  }

  template <u32 N> DEVICE void find(const Items<Values, N> &items, u32 (&groups)[N]) const {
    u32 low = passed_first;
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      u64 position = first + items.index + i;
      groups[i] = 0;
      if constexpr (GROUPS_OF == GROUPS_OF_KEYS) {
        const auto key = key_in(items.values[i]);
        const u64 whole = is_real<decltype(+key)> ? whole_key(key) : u64(key);
        // With both signs extended, the compiler sees that an i32 needs one comparison.
        groups[i] = whole < u64(i32(count)) ? u32(whole) : count;
      } else if constexpr (GROUPS_OF == GROUPS_OF_OFFSETS) {
        // The next element is nearly always in the same segment, so the search begins there.
#pragma unroll 1
        for (u32 high = passed_last, middle = i ? low : (low + high) / 2; low < high;
             middle = (low + high) / 2)
          if (offset(middle) <= i64(position))
            low = middle + 1;
          else
            high = middle;
        groups[i] = low - 1;
      } else if constexpr (GROUPS_OF == GROUPS_OF_TILES) {
#pragma unroll 1
        for (const TiledAxis *axis = source.axes; axis < source.axes + source.rank; axis++) {
          const u64 rest = divided(position, axis->length);
          groups[i] += u32(divided(position - rest * axis->length.value, axis->tile) * axis->step);
          position = rest;
        }
      }
    }
  }
};

#endif
