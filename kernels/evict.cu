// Only reads a buffer of zeros. One larger than L2 leaves the next kernel to start cold; writing it
// instead would leave dirty lines for that kernel to pay for. Its time is also the tuner's ceiling.
#include "kernels/load/array.cuh"
#include "kernels/schedule/flat.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) evict(Batch zeros) {
  u32 seen = 0;
  for_each(ArrayLoader<RawBits>(zeros.data), zeros, [&](u32 zero) { seen |= zero; });
  // Never true, but the compiler cannot know, so the loads stay.
  if (seen)
    zeros.sync->findings[0] = seen;
}
