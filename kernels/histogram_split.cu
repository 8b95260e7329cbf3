// The first of two kernels for far more keys than shared memory holds. It orders each tile's keys
// by their part, and writes them out in 16 bits each for histogram_parts.
#include "kernels/lib/block.cuh"
#include "kernels/ops/binning.cuh"
#include "kernels/schedule/tile.cuh"

// Elements that are not taken go to one more part, which nobody reads.
constexpr u32 ABSENT = PARTS * PART_KEYS, CURSORS = (PARTS + 1) * COPIES;

constexpr u32 TILE_VECTORS = TILE / PER_VECTOR<u16>;

// The byte at which the tile's key number `at` stands. Lanes with equal keys write a 32nd of the
// tile apart, which this spreads over the banks. It moves whole vectors, and each within its line.
DEVICE u32 swizzled(u32 at) {
  constexpr u32 SHIFT = TILE >= 1 << 14 ? 5 : TILE >= 1 << 13 ? 4 : TILE >= 1 << 12 ? 3 : 2;
  return at * sizeof(u16) ^ (at >> SHIFT & 0x70);
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    histogram_split(Batch batch, Rules rules, Numbers numbers, Split split) {
  __builtin_assume(threadIdx.x < BLOCK_THREADS);
  // Lanes have their own cursors into each part, so that equal keys do not queue for one.
  extern __shared__ uint4 sorted_vectors[];
  char *sorted = reinterpret_cast<char *>(sorted_vectors);
  u32 *cursors = reinterpret_cast<u32 *>(sorted_vectors + (TILE_VECTORS + 7) / 8 * 8),
      *part_sizes = cursors + CURSORS;
  const SharedPlace<u32> own_cursors(cursors + threadIdx.x % COPIES);
  const KeyLoader loader(batch.data, numbers);
  const Binner binner(batch, rules, numbers);
  for (u32 i = threadIdx.x; i < CURSORS + PARTS; i += BLOCK_THREADS)
    cursors[i] = 0;

#pragma unroll 1
  for (u32 tile = blockIdx.x; tile < split.tiles; tile += gridDim.x) {
    u32 keys[ITEMS_PER_THREAD];
    load_tile_keys(loader, binner, batch.count, tile, keys, ABSENT);
    __syncthreads();
#pragma unroll
    for (const u32 key : keys)
      own_cursors.increment<COPIES>(key / PART_KEYS);
    __syncthreads();

    block_scan<CURSORS>([&](u32 i) -> u32 & { return cursors[i]; });
#pragma unroll 1
    for (u32 part = threadIdx.x; part <= PARTS; part += BLOCK_THREADS) {
      split.offsets[tile * (PARTS + 1) + part] = u16(cursors[part * COPIES]);
      if (part < PARTS)
        part_sizes[part] += cursors[(part + 1) * COPIES] - cursors[part * COPIES];
    }
    __syncthreads();

    // No atomic may pass a store, so a few are drawn at a time.
    constexpr u32 FEW = ITEMS_PER_THREAD % 8 ? 1 : 8;
#pragma unroll
    for (u32 first = 0; first < ITEMS_PER_THREAD; first += FEW) {
      u32 places[FEW];
#pragma unroll
      for (u32 i = 0; i < FEW; i++)
        places[i] = own_cursors.add<COPIES>(keys[first + i] / PART_KEYS, 1);
#pragma unroll
      for (u32 i = 0; i < FEW; i++)
        *reinterpret_cast<u16 *>(sorted + swizzled(places[i])) = u16(keys[first + i] % PART_KEYS);
    }
    __syncthreads();

    for_each_below<TILE_VECTORS>([&](u32 at) {
      reinterpret_cast<uint4 *>(split.keys + tile * TILE)[at] =
          *reinterpret_cast<uint4 *>(sorted + swizzled(at * PER_VECTOR<u16>));
    });
    for_each_below<CURSORS>([&](u32 i) { cursors[i] = 0; });
  }

  __syncthreads();
  for (u32 part = threadIdx.x; part < PARTS; part += BLOCK_THREADS)
    if (part_sizes[part])
      atomicAdd(split.part_sizes + part, part_sizes[part]);
}
