// Counts the elements that WHERE selects, in one of three ways.
#include "count.h"
#include "lib/block.cuh"
#include "lib/grid.cuh"
#include "lib/selection.cuh"
#include "lib/tiles.cuh"

template <class Action> DEVICE void for_each_match(const Chunk &chunk, Action action) {
  for_each(static_cast<const TYPE *>(chunk.data), chunk.count, [&](TYPE element, u32) {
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

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) count(Chunk chunk) {
  u64 *total = static_cast<u64 *>(chunk.state);
  const StateClearing clearing(chunk, 1);
  if (ALGORITHM == COUNT_GLOBAL_ATOMIC) {
    clearing.wait();
    for_each_match(chunk, [&] { atomicAdd(total, 1ULL); });
    return;
  }

  const u32 matches = count_in_block(chunk);
  clearing.wait();
  if (threadIdx.x != 0)
    return;
  if (COOPERATIVE || !chunk.fresh) {
    atomicAdd(total, u64(matches));
    return;
  }
  // One word counts the blocks above bit 32 and their matches below, so the last block learns the
  // total from its own addition, and no memset is needed.
  u64 *tally = static_cast<u64 *>(chunk.scratch);
  const u64 before = atomicAdd(tally, 1ULL << 32 | matches);
  if (before >> 32 == gridDim.x - 1) {
    *total = u32(before) + matches;
    *tally = 0;
  }
}
