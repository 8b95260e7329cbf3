// The first half of a round of common/radix_search.h. With KEEPS it stores the keys that would be
// counted, so that later rounds need not read the input.
#include "kernels/common/radix_search.h"
#include "kernels/ops/bin_cache.cuh"
#include "kernels/ops/order_key.cuh"
#include "kernels/schedule/element_groups.cuh"
#include "kernels/schedule/runs.cuh"

constexpr u32 NO_BIN = ~0U, MOST_STAGED = 2 * MOST_QUANTILES;

struct BinFinder {
  const RadixSearch &search;
  const u64 *keys;
  Key mask;

  // A barrier must follow.
  DEVICE explicit BinFinder(const RadixSearch &given)
      : search(given), keys(given.keys), mask(short_key(top_bits(given.known))) {
    __shared__ u64 staged[MOST_STAGED];
    if (!search.known || u64(search.groups) * search.targets > MOST_STAGED)
      return;
#pragma unroll 1
    for (u32 i = threadIdx.x; i < search.groups * search.targets; i += BLOCK_THREADS)
      staged[i] = keys[i];
    keys = staged;
  }

  // The searches of all N take their steps together.
  template <u32 N>
  DEVICE void find(const Key (&of)[N], const u32 (&groups)[N], u32 (&bins)[N]) const {
    const u32 each = search_histograms_each(&search);
#pragma unroll
    for (u32 i = 0; i < N; i++)
      bins[i] = groups[i] < search.groups ? groups[i] * each : 0;
#pragma unroll 1
    for (u32 left = each; left > 1; left -= left / 2)
#pragma unroll
      for (u32 i = 0; i < N; i++)
        bins[i] += short_key(keys[bins[i] + left / 2 - 1]) < (of[i] & mask) ? left / 2 : 0;
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      const bool is_nan = is_key_of_nan(of[i]);
      const bool matches =
          !search.known || (!is_nan && !((short_key(keys[bins[i]]) ^ of[i]) & mask));
      bins[i] = groups[i] >= search.groups || !matches ? NO_BIN
                : is_nan                               ? search_nan_bin(&search, groups[i])
                                                       : bins[i] << search.digit |
                               u32(of[i] << search.known >> (KEY_WIDTH - search.digit));
    }
  }
};

template <u32 N>
DEVICE void keep(const KeyList &list, const Key (&keys)[N], const u32 (&groups)[N],
                 const bool (&is_kept)[N]) {
  u32 count = 0;
#pragma unroll
  for (const bool each : is_kept)
    count += each;
  u64 at = warp_reserve(list.stored, count);
#pragma unroll
  for (u32 i = 0; i < N; i++)
    if (is_kept[i] && at < list.capacity) {
      if (list.groups)
        list.groups[at] = groups[i];
      static_cast<Key *>(list.keys)[at++] = keys[i];
    }
}

// take(keys, groups) gets a few at a time, with ~0 for no group.
template <class Take> DEVICE void read_list(const KeyList &list, Take take) {
  constexpr u32 N = 4;
  const u64 count = list.stored ? min(*list.stored, list.capacity) : list.capacity;
#pragma unroll 1
  for (u64 first = u64(blockIdx.x) * N * BLOCK_THREADS + threadIdx.x; first < count;
       first += u64(gridDim.x) * N * BLOCK_THREADS) {
    Key keys[N];
    u32 groups[N];
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      const u64 at = first + i * BLOCK_THREADS;
      keys[i] = at < count ? static_cast<const Key *>(list.keys)[at] : 0;
      groups[i] = at >= count ? ~0U : list.groups ? list.groups[at] : 0;
    }
    take(keys, groups);
  }
}

template <class Take>
DEVICE void read_input(const Loader &loader, const Batch &batch, ElementGroups of_elements,
                       Take take) {
  for_each_run(
      loader, batch,
      [&](u32 first, u32 end, bool is_near) { of_elements.enter(first, end, is_near); },
      [&](const auto &items) {
        constexpr u32 N = sizeof items.selected;
        Key keys[N];
        u32 groups[N];
        of_elements.find(items, groups);
#pragma unroll
        for (u32 i = 0; i < N; i++) {
          keys[i] = key_of(ordered_of(items.values[i]));
          groups[i] = items.selected[i] ? groups[i] : ~0U;
        }
        take(keys, groups);
      });
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 1)
    quantile_count(Batch batch, const __grid_constant__ RadixSearch search, KeyList list, int from,
                   const __grid_constant__ GroupSource source, Numbers numbers) {
  extern __shared__ u32 shared[];
  const Loader loader(batch.data, numbers);
  const BinFinder finder(search);
  const BinCache<CACHE_SLOTS> cache(shared, search.bins);
  const auto take = [&](const auto &keys, const auto &groups) {
    constexpr u32 N = sizeof groups / sizeof *groups;
    u32 bins[N];
    bool is_kept[N];
    finder.find(keys, groups, bins);
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      is_kept[i] = search.known ? bins[i] != NO_BIN : groups[i] < search.groups;
      if (!KEEPS && bins[i] != NO_BIN)
        cache.add(bins[i]);
    }
    if (KEEPS)
      keep(list, keys, groups, is_kept);
  };
  if (KEEPS || from == FROM_INPUT || (from == FROM_LIST_IF_HIT && !search.header->hit))
    read_input(loader, batch, {source, batch.first, search.groups}, take);
  else if (!batch.first)
    read_list(list, take);
  cache.drain();
}
