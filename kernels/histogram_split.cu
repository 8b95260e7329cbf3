// The first of two kernels for far more keys than shared memory holds. It splits the keys into
// parts of PART_KEYS, and writes them out in 16 bits each for histogram_parts.
#include "kernels/ops/binning.cuh"
#include "kernels/schedule/split.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    histogram_split(Batch batch, Split split, Rules rules, Numbers numbers) {
  extern __shared__ uint4 shared[];
  const Splitter<u16> splitter(split, shared);
  const KeyLoader loader(batch.data, numbers);
  const Binner binner(batch, rules, numbers);
#pragma unroll 1
  for (u32 tile = blockIdx.x; tile < split.tiles; tile += gridDim.x) {
    u32 keys[ITEMS_PER_THREAD];
    load_tile_keys(loader, binner, batch.count, tile, keys, PARTS * PART_KEYS);
    splitter.write(
        tile, [&](u32 i) { return keys[i] / PART_KEYS; },
        [&](u32 i) { return u16(keys[i] % PART_KEYS); });
  }
  splitter.finish();
}
