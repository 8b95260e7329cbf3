// Writes the counts and the sums of a histogram with weights, keys or offsets.
#include "kernels/common/histogram_cells.h"
#include "kernels/lib/types.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    histogram_cells_finish(const __grid_constant__ Outputs outputs,
                           const __grid_constant__ Cells cells, u32 bins, int has_whole_weights) {
#pragma unroll 1
  for (u32 cell = blockIdx.x * BLOCK_THREADS + threadIdx.x; cell < cells.cells;
       cell += gridDim.x * BLOCK_THREADS)
    histogram_finish_cell(&outputs, &cells, bins, has_whole_weights, cell);
}
