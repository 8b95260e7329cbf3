// Each thread counts the set bits of its elements in registers, and each warp adds its counts to
// the state. The loader and the schedule are those of the built-in primitives.
#include "kernels/lib/block.cuh"
#include "kernels/load/array.cuh"
#include "kernels/schedule/flat.cuh"

constexpr u32 BIT_COUNT = 8 * sizeof(TYPE);

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) bits(Batch batch) {
  u32 ones[BIT_COUNT] = {};
  for_each(ArrayLoader<RawBits>(batch.data), batch, [&](Bits<TYPE> element) {
#pragma unroll
    for (u32 bit = 0; bit < BIT_COUNT; bit++)
      ones[bit] += element >> bit & 1;
  });
#pragma unroll
  for (u32 bit = 0; bit < BIT_COUNT; bit++)
    if (const u32 sum = warp_reduce(ones[bit], Plus()); threadIdx.x % WARP == 0)
      atomicAdd(static_cast<u64 *>(batch.state) + bit, u64(sum));
}
