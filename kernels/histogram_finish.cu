// Writes a histogram's fields where the caller wants them.
#include "kernels/common/histogram.h"
#include "kernels/lib/types.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    histogram_finish(const __grid_constant__ Outputs outputs,
                     const __grid_constant__ Binnings binnings,
                     const __grid_constant__ Rules rules) {
  histogram_finish_fields(&outputs, &binnings, &rules, blockIdx.x * BLOCK_THREADS + threadIdx.x,
                          gridDim.x * BLOCK_THREADS);
}
