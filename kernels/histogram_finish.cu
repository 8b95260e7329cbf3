// Writes a histogram's fields where the caller wants them.
#include "kernels/common/histogram.h"
#include "kernels/lib/types.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    histogram_finish(Outputs outputs, Binning binning, Rule given) {
  const Rule rule = histogram_rule(&binning, &given, outputs.state);
#pragma unroll 1
  for (u32 i = blockIdx.x * BLOCK_THREADS + threadIdx.x; i <= binning.bins;
       i += gridDim.x * BLOCK_THREADS)
    histogram_finish_edge(&outputs, &binning, &rule, i);
}
