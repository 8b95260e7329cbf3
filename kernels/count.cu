// Counts the elements that WHERE selects, in one of three ways.
#include "count.h"
#include "lib/block.cuh"
#include "lib/grid.cuh"
#include "lib/selection.cuh"
#include "lib/tiles.cuh"

template <class Action> DEVICE void for_each_match(const Chunk &chunk, Action action) {
  for_each(chunk, [&](TYPE element, u32) {
    if (is_selected(element))
      action();
  });
}

// Thread 0 gets the block's count.
DEVICE u32 count_in_block(const Chunk &chunk) {
  if (ALGORITHM == COUNT_TREE) {
    u32 own = 0;
    for_each_match(chunk, [&] { own++; });
    return block_reduce(own, Plus());
  }
  __shared__ u32 common;
  if (threadIdx.x == 0)
    common = 0;
  __syncthreads();
  for_each_match(chunk, [&] { atomicAdd(&common, 1U); });
  __syncthreads();
  return common;
}

DEVICE void add_once_cleared(const Chunk &chunk, u64 *total) {
  const StateClearing clearing(chunk, 1);
  const u32 matches = ALGORITHM == COUNT_GLOBAL_ATOMIC ? 0 : count_in_block(chunk);
  clearing.wait();
  if (ALGORITHM == COUNT_GLOBAL_ATOMIC)
    for_each_match(chunk, [&] { atomicAdd(total, 1ULL); });
  else if (threadIdx.x == 0)
    atomicAdd(total, u64(matches));
}

// One word counts the blocks above bit 32 and their matches below, so the last block learns the
// total from its own addition, and nothing need be cleared first.
DEVICE void set_total(u64 *total, u32 matches, u64 *tally) {
  const u64 before = gridDim.x > 1 ? atomicAdd(tally, 1ULL << 32 | matches) : 0;
  if (before >> 32 == gridDim.x - 1) {
    *total = u32(before) + matches;
    *tally = 0;
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) count(Chunk chunk) {
  u64 *total = static_cast<u64 *>(chunk.state);
  prefetch_start(chunk);
  if (COOPERATIVE || ALGORITHM == COUNT_GLOBAL_ATOMIC)
    return add_once_cleared(chunk, total);
  const u32 matches = count_in_block(chunk);
  if (threadIdx.x == 0 && chunk.fresh)
    set_total(total, matches, chunk.sync->findings);
  else if (threadIdx.x == 0)
    atomicAdd(total, u64(matches));
}
