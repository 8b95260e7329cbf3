// The first half of a round of common/radix_search.h. With KEEPS it stores the keys that would be
// counted, so that later rounds need not read the input.
#include "kernels/ops/search_bins.cuh"
#include "kernels/schedule/bytes.cuh"
#include "kernels/schedule/element_groups.cuh"
#include "kernels/schedule/runs.cuh"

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
  constexpr u32 N = 8;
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
      by_groups(loader, of_elements), batch,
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
  const bool reads_input =
      KEEPS || from == FROM_INPUT || (from == FROM_LIST_IF_HIT && !search.header->hit);
  const SearchBins finder(search);
#if COUNTS_BYTES
  if (reads_input)
    return ByteCounts(batch, shared).each(loader, [&](const auto &item, u32 count) {
      u32 bin[1];
      if (*item.selected && finder.find({key_of(ordered_of(*item.values))}, {0U}, bin) &&
          *bin != NO_BIN)
        add_to_global(search.bins + *bin, count);
    });
#endif
  const BinCache<CACHE_WORDS, CACHE_SLOTS> cache(shared, search.bins,
                                                 KEEPS ? 0 : u32(search_bins_used(&search)),
                                                 reads_input && !search.known);
  const auto take = [&](const auto &keys, const auto &groups) {
    constexpr u32 N = sizeof groups / sizeof *groups;
    u32 bins[N];
    // Before the first round, all are kept, and there is no digit yet.
    const bool has_any = (KEEPS && !search.known) || finder.find(keys, groups, bins);
    if (KEEPS) {
      bool is_kept[N];
#pragma unroll
      for (u32 i = 0; i < N; i++)
        is_kept[i] = search.known ? bins[i] != NO_BIN : groups[i] < search.groups;
      keep(list, keys, groups, is_kept);
    } else if (has_any) {
      cache.add(bins);
    }
  };
  if (!COUNTS_BYTES && reads_input)
    read_input(loader, batch, {source, batch.first, search.groups}, take);
  else if (!batch.first)
    read_list(list, take);
  cache.drain();
}
