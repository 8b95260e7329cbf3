// Counts what histogram_split wrote, a part at a time in shared memory.
#include "kernels/common/batch.h"
#include "kernels/ops/counters.cuh"
#include "kernels/schedule/parts.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    histogram_parts(Batch batch, Split split) {
  extern __shared__ u32 shared[];
  const Counters<PART_KEYS, 1> counters{shared};
  for_each_part<3 * PART_KEYS>(split, [&](const PartShare &share) {
    counters.clear();
    __syncthreads();
    share.read<u16, 4>(
        [&](const auto &keys) {
#pragma unroll
          for (u32 i = 0; i < sizeof keys.selected; i++)
            counters.increment(keys.selected[i] ? keys.values[i] : PART_KEYS);
        },
        [] {});
    __syncthreads();
    u64 *totals = static_cast<u64 *>(batch.state) + share.part * PART_KEYS;
    counters.drain([&](u32 i, u32 count) { atomicAdd(totals + i, u64(count)); });
  });
}
