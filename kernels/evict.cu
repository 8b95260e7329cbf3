// Reads a buffer of zeros larger than L2, so that the next kernel starts cold. Writing it instead
// would leave dirty lines for that kernel to pay for.
#include "lib/types.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) evict(uint4 *zeros, u32 count) {
  u32 seen = 0;
  for (u32 i = blockIdx.x * BLOCK_THREADS + threadIdx.x; i < count; i += gridDim.x * BLOCK_THREADS)
    seen |= zeros[i].x;
  // Never true, but the compiler cannot know, so the loads stay.
  if (seen)
    zeros->y = seen;
}
