// Turns the normals that sobol wrote into Brownian paths, in place. A block takes a batch of paths
// through every stride while they are in its cache.
#include "kernels/load/sobol.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) sobol_bridge(Points points, Real *out) {
#pragma unroll 1
  for (u32 first = blockIdx.x * BATCH; first < points.count; first += gridDim.x * BATCH)
#pragma unroll 1
    for (u32 stride = top_stride(); stride; stride /= 2) {
      const u32 times = (DIMENSIONS - 1 + stride) / (2 * stride);
      for (u32 i = threadIdx.x; i < BATCH * times; i += BLOCK_THREADS) {
        const u64 point = first + (POINT_MAJOR ? i / times : i % BATCH);
        const auto path = [&](u64 time) -> Real & {
          return out[POINT_MAJOR ? point * DIMENSIONS + time - 1
                                 : (time - 1) * points.count + point];
        };
        if (point < points.count)
          bridge(path, (2 * (POINT_MAJOR ? i % times : i / BATCH) + 1) * stride, stride);
      }
      __syncthreads();
    }
}
