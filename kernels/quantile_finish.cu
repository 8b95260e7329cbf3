// Writes the quantiles that a radix search has found.
#include "kernels/common/radix_search.h"
#include "kernels/lib/types.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    quantile_finish(const __grid_constant__ RadixSearch search,
                    const __grid_constant__ Quantiles wanted,
                    const __grid_constant__ Outputs outputs) {
#pragma unroll 1
  for (u32 i = blockIdx.x * BLOCK_THREADS + threadIdx.x; i < search.groups * wanted.count;
       i += gridDim.x * BLOCK_THREADS)
    search_finish(&outputs, &wanted, &search, i / wanted.count, i % wanted.count);
}
