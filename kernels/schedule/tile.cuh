// The schedule for kernels that sort within a block: it takes a whole tile at a time, and each
// thread one element of each of the tile's ITEMS_PER_THREAD rows.
#ifndef GPUPRIM_KERNELS_SCHEDULE_TILE_CUH
#define GPUPRIM_KERNELS_SCHEDULE_TILE_CUH

#include "kernels/lib/types.cuh"

constexpr u32 TILE = BLOCK_THREADS * ITEMS_PER_THREAD;

// Calls find_keys(items). The keys that it leaves, and those past the last element, are `absent`.
template <class Loader, class FindKeys>
DEVICE void load_tile(const Loader &loader, u32 count, u32 tile, u32 (&keys)[ITEMS_PER_THREAD],
                      u32 absent, FindKeys find_keys) {
  using Element = typename Loader::Element;
  const u32 index = tile * TILE + threadIdx.x;
  const bool whole = count - tile * TILE >= TILE;
  Element elements[ITEMS_PER_THREAD];
  if (whole) {
#pragma unroll
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
      elements[i] = loader.load(u64(index) + i * BLOCK_THREADS);
  } else {
#pragma unroll
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
      elements[i] = index + i * BLOCK_THREADS < count ? loader.load(u64(index) + i * BLOCK_THREADS)
                                                      : Element();
  }
#pragma unroll
  for (u32 &key : keys)
    key = absent;
  find_keys(loader.decode(elements, index));
  if (whole)
    return;
#pragma unroll
  for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
    keys[i] = index + i * BLOCK_THREADS < count ? keys[i] : absent;
}

// The keys are those of a histogram.
template <class Loader, class Binner>
DEVICE void load_tile_keys(const Loader &loader, const Binner &binner, u32 count, u32 tile,
                           u32 (&keys)[ITEMS_PER_THREAD], u32 absent) {
  load_tile(loader, count, tile, keys, absent, [&](const auto &items) {
    binner.with_search([&](auto search) {
      binner.template for_each_key<BLOCK_THREADS>(items, search,
                                                  [&](u32 i, u32 key) { keys[i] = key; });
    });
  });
}

#endif
