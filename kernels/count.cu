// Counts the elements that WHERE selects, in one of three ways.
#include "kernels/common/count.h"
#include "kernels/lib/block.cuh"
#include "kernels/lib/grid.cuh"
#include "kernels/load/loader.cuh"
#include "kernels/schedule/flat.cuh"

// Thread 0 gets the block's count.
DEVICE u32 count_in_block(const Loader &loader, const Batch &batch) {
  if (ALGORITHM == COUNT_TREE) {
    u32 own = 0;
    for_each_items<ON_DEMAND>(loader, batch.count, {batch.sync}, [&](const auto &items) {
#pragma unroll
      for (const bool is_selected : items.selected)
        count_if(is_selected, own);
    });
    return block_reduce(own, Plus());
  }
  __shared__ u32 common;
  if (threadIdx.x == 0)
    common = 0;
  __syncthreads();
  for_each(loader, batch, [&](Values) { atomicAdd(&common, 1U); });
  __syncthreads();
  return common;
}

DEVICE void add_once_cleared(const Loader &loader, const Batch &batch, u64 *total) {
  const StateClearing clearing(batch, 1);
  const u32 matches = ALGORITHM == COUNT_GLOBAL_ATOMIC ? 0 : count_in_block(loader, batch);
  clearing.wait();
  if (ALGORITHM == COUNT_GLOBAL_ATOMIC)
    for_each(loader, batch, [&](Values) { atomicAdd(total, 1ULL); });
  else if (threadIdx.x == 0)
    atomicAdd(total, u64(matches));
}

// One word counts the blocks above bit 32 and their matches below, so the last block learns the
// total from its own addition, and nothing need be cleared first.
DEVICE void set_total(u64 *total, u32 matches, u64 *progress) {
  const u64 before = gridDim.x > 1 ? atomicAdd(progress, 1ULL << 32 | matches) : 0;
  if (before >> 32 == gridDim.x - 1) {
    *total = u32(before) + matches;
    *progress = 0;
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) count(Batch batch, Numbers numbers) {
  u64 *total = static_cast<u64 *>(batch.state);
  const Loader loader(batch.data, numbers);
  prefetch_start(loader, batch.count);
  if (COOPERATIVE || ALGORITHM == COUNT_GLOBAL_ATOMIC)
    return add_once_cleared(loader, batch, total);
  const u32 matches = count_in_block(loader, batch);
  if (threadIdx.x == 0 && batch.fresh)
    set_total(total, matches, batch.sync->findings);
  else if (threadIdx.x == 0)
    atomicAdd(total, u64(matches));
}
