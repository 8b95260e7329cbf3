// A prefix sum in two launches: each block adds up its share, then scans it from the total of the
// shares before. It is written to be short, not fast.
#include "kernels/common/batch.h"
#include "kernels/lib/block.cuh"

DEVICE u64 scan_block(u64 value, u64 *sums) {
  sums[threadIdx.x] = value;
  for (u32 step = 1; step < BLOCK_THREADS; step *= 2) {
    __syncthreads();
    value += threadIdx.x >= step ? sums[threadIdx.x - step] : 0;
    __syncthreads();
    sums[threadIdx.x] = value;
  }
  __syncthreads();
  return value;
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) scan(Batch batch, u32 is_second) {
  __shared__ u64 sums[BLOCK_THREADS];
  const auto *data = static_cast<const TYPE *>(batch.data);
  u64 *total = static_cast<u64 *>(batch.state), *of_block = static_cast<u64 *>(batch.scratch);
  const u32 begin = u64(batch.count) * blockIdx.x / gridDim.x,
            end = u64(batch.count) * (blockIdx.x + 1) / gridDim.x;
  // of_block[0] is the total of earlier batches, and of_block[1 + i] that of block i.
  u64 carry = 0;
  for (u32 i = 0; is_second && i <= blockIdx.x; i++)
    carry += of_block[i];
  for (u32 first = begin; first < end; first += BLOCK_THREADS) {
    const u32 at = first + threadIdx.x;
    const u64 sum = carry + scan_block(at < end ? u64(data[at]) : 0, sums);
    if (is_second && at < end)
      static_cast<u64 *>(batch.out)[at] = sum;
    carry += sums[BLOCK_THREADS - 1];
    __syncthreads();
  }
  if (threadIdx.x != 0)
    return;
  if (!is_second)
    of_block[1 + blockIdx.x] = carry;
  if (!is_second && blockIdx.x == 0)
    of_block[0] = batch.fresh ? 0 : *total;
  if (is_second && blockIdx.x == gridDim.x - 1)
    *total = carry;
}
