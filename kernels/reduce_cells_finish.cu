// Writes the fields of one value of a reduction by keys or offsets.
#include "kernels/common/reduce_cells.h"
#include "kernels/lib/types.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    reduce_cells_finish(const __grid_constant__ Outputs outputs,
                        const __grid_constant__ Cells cells,
                        const __grid_constant__ Reduction reduction,
                        const __grid_constant__ TotalNumbers numbers, int omits_nan) {
#pragma unroll 1
  for (u32 cell = blockIdx.x * BLOCK_THREADS + threadIdx.x; cell < cells.cells;
       cell += gridDim.x * BLOCK_THREADS)
    reduce_finish_cell(&outputs, &reduction, &cells, &numbers, omits_nan, cell);
}
