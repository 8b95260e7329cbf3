// Sorts each tile's keys within the block, then counts the runs. The sort is by radix, and takes
// the same steps whatever the data.
#include "kernels/lib/block.cuh"
#include "kernels/lib/grid.cuh"
#include "kernels/ops/binning.cuh"
#include "kernels/schedule/tile.cuh"

constexpr u32 DIGIT_BITS = (KEY_BITS + PASSES - 1) / PASSES, DIGITS = 1 << DIGIT_BITS;
// Among bytes there may be no value to spare, but there only a short tile has any absent keys.
constexpr u32 ABSENT = KEYS >> KEY_BITS ? KEYS - 1 : KEYS;

// A stable sort by one digit, from keys in the order warp, item, lane.
DEVICE void sort_by_digit(const u32 (&keys)[ITEMS_PER_THREAD], u32 shift, u32 *digit_counts,
                          u32 *sorted) {
  const u32 lane = threadIdx.x % WARP;
  u32 *of_warp = digit_counts + threadIdx.x / WARP * DIGITS;
  for (u32 digit = lane; digit < DIGITS; digit += WARP)
    of_warp[digit] = 0;

  // A key's rank among its warp's keys of the same digit. The last of the peers counts for all.
  u32 ranks[ITEMS_PER_THREAD];
#pragma unroll
  for (u32 i = 0; i < ITEMS_PER_THREAD; i++) {
    const u32 digit = keys[i] >> shift & (DIGITS - 1), peers = lanes_with_same<DIGIT_BITS>(digit);
    __syncwarp();
    ranks[i] = of_warp[digit] + __popc(peers & ((1U << lane) - 1));
    __syncwarp();
    if (peers >> lane == 1)
      of_warp[digit] = ranks[i] + 1;
  }
  __syncthreads();
  block_scan<DIGITS * WARPS>(
      [&](u32 i) -> u32 & { return digit_counts[i % WARPS * DIGITS + i / WARPS]; });
#pragma unroll
  for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
    sorted[of_warp[keys[i] >> shift & (DIGITS - 1)] + ranks[i]] = keys[i];
  __syncthreads();
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    histogram_sort(Batch batch, Rules rules, Numbers numbers) {
  extern __shared__ u32 shared[];
  u32 *sorted = shared, *digit_counts = sorted + TILE, *counters = digit_counts + DIGITS * WARPS;
  const KeyLoader loader(batch.data, numbers);
  const Binner binner(batch, rules, numbers);
  const StateClearing clearing(batch, STATE_WORDS);
  for (u32 key = threadIdx.x; COUNTS_IN_SHARED && key <= KEYS; key += BLOCK_THREADS)
    counters[key] = 0;
  clearing.wait();

  const auto add = [&](u32 key, i32 count) {
    if (COUNTS_IN_SHARED)
      atomicAdd(counters + key, u32(count));
    else if (key < KEYS)
      binner.add_to_total(key, i64(count));
  };

#pragma unroll 1
  for (u32 tile = blockIdx.x; tile < (batch.count + TILE - 1) / TILE; tile += gridDim.x) {
    u32 keys[ITEMS_PER_THREAD];
    load_tile_keys(loader, binner, batch.count, tile, keys, ABSENT);
#pragma unroll 1
    for (u32 pass = 0; pass < PASSES; pass++) {
#pragma unroll
      for (u32 i = 0; pass && i < ITEMS_PER_THREAD; i++)
        keys[i] = sorted[(threadIdx.x / WARP * ITEMS_PER_THREAD + i) * WARP + threadIdx.x % WARP];
      sort_by_digit(keys, pass * DIGIT_BITS, digit_counts, sorted);
    }

    // A run's length is where it ends less where it starts.
#pragma unroll
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++) {
      const u32 at = i * BLOCK_THREADS + threadIdx.x;
      const u32 before = sorted[(i ? at : max(at, 1U)) - 1], key = sorted[at];
      if (before != key) {
        add(before, i32(at));
        add(key, -i32(at));
      }
    }
    if (threadIdx.x == 0)
      add(sorted[TILE - 1], i32(min(TILE, ABSENT < KEYS ? batch.count - tile * TILE : TILE)));
  }

  __syncthreads();
  for (u32 key = threadIdx.x; COUNTS_IN_SHARED && key < KEYS; key += BLOCK_THREADS)
    if (counters[key])
      binner.add_to_total(key, counters[key]);
}
