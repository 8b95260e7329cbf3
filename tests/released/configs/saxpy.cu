// y = a * x + y. BLOCK_THREADS and TILE come from saxpy.ini.
#include <stdint.h>

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    saxpy(uint64_t n, float a, const float *__restrict__ x, float *__restrict__ y) {
  const uint64_t first = uint64_t(blockIdx.x) * BLOCK_THREADS * TILE + threadIdx.x;
  float sums[TILE];
  // All of a thread's loads come before its stores, so that they are in flight together.
#pragma unroll
  for (int k = 0; k < TILE; k++)
    if (const uint64_t i = first + k * BLOCK_THREADS; i < n)
      sums[k] = a * x[i] + y[i];
#pragma unroll
  for (int k = 0; k < TILE; k++)
    if (const uint64_t i = first + k * BLOCK_THREADS; i < n)
      y[i] = sums[k];
}
