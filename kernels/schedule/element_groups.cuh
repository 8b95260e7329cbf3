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
  // Of offsets: how many are not past the latest element, and the index at which the next one lies.
  // Of tiles: the group that was entered, and the index at which another may begin.
  u32 passed = 0, next = 0;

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
      const u32 steps = __popc(__ballot_sync(ALL_LANES, at < high && offset(at) <= position));
      low += steps * step;
      high = steps < WARP ? min(high, low + step - 1) : high;
    }
    return low;
  }

  // In the batch. All ones if there is none, or it lies far outside.
  DEVICE u32 index_at(u32 number) const {
    return number <= count ? u32(min(u64(offset(number)) - first, u64{~0U})) : ~0U;
  }

  DEVICE u32 tile_at(u64 position) const {
    u32 group = 0;
#pragma unroll 1
    for (const TiledAxis *axis = source.axes; axis < source.axes + source.rank; axis++) {
      const u64 rest = divided(position, axis->length);
      group += u32(divided(position - rest * axis->length.value, axis->tile) * axis->step);
      position = rest;
    }
    return group;
  }

  DEVICE void enter_tile(u32 begin) {
    const TiledAxis &inner = *source.axes;
    const u64 position = first + begin,
              at = position - divided(position, inner.length) * inner.length.value,
              end = min((divided(at, inner.tile) + 1) * inner.tile.value, inner.length.value);
    passed = tile_at(position);
    next = u32(min(begin + (end - at), u64{~0U}));
  }

  // Gives whether the tile lies in one segment: the one before `passed`. The whole warp calls it.
  DEVICE bool enter(u32 begin, u32 end, bool is_near) {
    if (GROUPS_OF == GROUPS_OF_OFFSETS && (!is_near || next <= begin)) {
      next = index_at(passed = offsets_up_to(i64(first + begin), is_near ? passed : 0, is_near));
      // Short segments may follow a long one.
      prefetch_to_l2(static_cast<const OFFSET_TYPE *>(source.offsets) +
                     min(u64(passed) + 4 * (threadIdx.x % WARP), u64(count)));
    }
    if (GROUPS_OF == GROUPS_OF_TILES && source.rank && (!is_near || next <= begin))
      enter_tile(begin);
    return end <= next;
  }

  // The lanes hold the offsets that come next, and search each other's.
  template <u32 N> DEVICE void find_segments(u32 index, u32 (&groups)[N]) {
    constexpr u32 SEARCHED = WARP - 1;
    const u32 last = __shfl_sync(ALL_LANES, index, WARP - 1) + N - 1;
#pragma unroll
    for (u32 &group : groups)
      group = passed - 1;
#pragma unroll 1
    while (next <= last) {
      const u32 own = index_at(passed + threadIdx.x % WARP);
      // Any number of empty segments may follow.
      if (__shfl_sync(ALL_LANES, own, WARP - 1) == next) {
        passed = offsets_up_to(i64(first + next), passed + WARP, false);
#pragma unroll
        for (u32 i = 0; i < N; i++)
          groups[i] = index + i >= next ? passed - 1 : groups[i];
        next = index_at(passed);
        continue;
      }
#pragma unroll
      for (u32 i = 0; i < N; i++) {
        u32 below = 0;
#pragma unroll
        for (u32 step = WARP / 2; step; step /= 2)
          below += __shfl_sync(ALL_LANES, own, below + step - 1) <= index + i ? step : 0;
        groups[i] = below ? passed + below - 1 : groups[i];
      }
      const u32 more = min(max(u32(__popc(__ballot_sync(ALL_LANES, own <= last))), 1U), SEARCHED);
      passed += more;
      next = __shfl_sync(ALL_LANES, own, more);
    }
  }

  // The whole warp calls it, for the items of a tile in order.
  template <u32 N> DEVICE void find(const Items<Values, N> &items, u32 (&groups)[N]) {
    if constexpr (GROUPS_OF == GROUPS_OF_OFFSETS)
      return find_segments(items.index, groups);
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      groups[i] = 0;
      if constexpr (GROUPS_OF == GROUPS_OF_KEYS) {
        const auto key = key_in(items.values[i]);
        const u64 whole = is_real<decltype(+key)> ? whole_key(key) : u64(key);
        // With both signs extended, the compiler sees that an i32 needs one comparison.
        groups[i] = whole < u64(i32(count)) ? u32(whole) : count;
      } else if constexpr (GROUPS_OF == GROUPS_OF_TILES) {
        groups[i] = items.index + N <= next ? passed : tile_at(first + items.index + i);
      }
    }
  }
};

// For schedule/runs.cuh, if values depend on the element's group: it finds that first. `groups` is
// left as it is, so that it can find the same again.
struct LoaderByGroups : Loader {
  const ElementGroups &groups;

  template <u32 N> DEVICE auto decode(const Element (&elements)[N], u32 index) const {
    auto items = Loader::decode(elements, index);
    ElementGroups ahead = groups;
    u32 of_item[N];
    ahead.count = transform.known_groups();
    ahead.find(items, of_item);
#pragma unroll
    for (u32 i = 0; i < N; i++)
      items.values[i] =
          in_group(of_item[i] < ahead.count ? of_item[i] : 0).transform.value_of(elements[i]);
    return items;
  }
  DEVICE auto decode(const Vector &vector, u32 index) const {
    Element elements[WIDTH];
#pragma unroll
    for (u32 i = 0; i < WIDTH; i++)
      elements[i] = element_in(vector, i);
    return decode(elements, index);
  }
  DEVICE auto item(u32 index) const {
    const Element elements[] = {load(index)};
    return decode(elements, index);
  }
};

template <class Plain> DEVICE auto by_groups(const Plain &loader, const ElementGroups &groups) {
  if constexpr (Expressions::KNOWS_GROUP && GROUPS_OF != GROUPS_OF_ALL)
    return LoaderByGroups{loader, groups};
  else
    return loader;
}

#endif
