// The first of two kernels for far more keys than shared memory holds. It orders each tile's keys
// by their part, and writes them out in 16 bits each for histogram_parts.
#include "kernels/lib/block.cuh"
#include "kernels/ops/binning.cuh"
#include "kernels/schedule/tile.cuh"

// Elements that are not taken go to one more part, which nobody reads.
constexpr u32 ABSENT = PARTS * PART_KEYS, CURSORS = (PARTS + 1) * COPIES;

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    histogram_split(Batch batch, Rules rules, Numbers numbers, Split split) {
  // Lanes have their own cursors into each part, so that equal keys do not queue for one.
  extern __shared__ u32 shared[];
  u32 *cursors = shared, *part_sizes = cursors + CURSORS, *pairs = part_sizes + PARTS;
  u32 *own_cursors = cursors + threadIdx.x % COPIES;
  const KeyLoader loader(batch.data, numbers);
  const Binner binner(batch, rules, numbers);
  for (u32 i = threadIdx.x; i < CURSORS + PARTS; i += BLOCK_THREADS)
    shared[i] = 0;

#pragma unroll 1
  for (u32 tile = blockIdx.x; tile < split.tiles; tile += gridDim.x) {
    u32 keys[ITEMS_PER_THREAD];
    load_tile_keys(loader, binner, batch.count, tile, keys, ABSENT);
    __syncthreads();
#pragma unroll
    for (const u32 key : keys)
      shared_increment<COPIES>(own_cursors, key / PART_KEYS);
    __syncthreads();

    block_scan<CURSORS>([&](u32 i) -> u32 & { return cursors[i]; });
    for (u32 part = threadIdx.x; part <= PARTS; part += BLOCK_THREADS) {
      split.offsets[tile * (PARTS + 1) + part] = u16(cursors[part * COPIES]);
      if (part < PARTS)
        part_sizes[part] += cursors[(part + 1) * COPIES] - cursors[part * COPIES];
    }
    __syncthreads();

#pragma unroll
    for (const u32 key : keys) {
      const u32 at = atomicAdd(own_cursors + key / PART_KEYS * COPIES, 1U);
      reinterpret_cast<u16 *>(pairs + STAGGERED(at / 2))[at % 2] = u16(key % PART_KEYS);
    }
    __syncthreads();

    u32 *out = reinterpret_cast<u32 *>(split.keys + tile * TILE);
#pragma unroll
    for (u32 i = 0; i < (ITEMS_PER_THREAD + 1) / 2; i++)
      if (const u32 at = i * BLOCK_THREADS + threadIdx.x; at < TILE / 2)
        out[at] = pairs[STAGGERED(at)];
    for (u32 i = threadIdx.x; i < CURSORS; i += BLOCK_THREADS)
      cursors[i] = 0;
  }

  __syncthreads();
  for (u32 part = threadIdx.x; part < PARTS; part += BLOCK_THREADS)
    if (part_sizes[part])
      atomicAdd(split.part_sizes + part, part_sizes[part]);
}
