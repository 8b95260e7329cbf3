// Passes on the carries of all cells' sums, before more elements could overflow a limb.
#include "kernels/common/cells.h"
#include "kernels/lib/types.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    carry(const __grid_constant__ Cells cells) {
#pragma unroll 1
  for (u32 cell = blockIdx.x * BLOCK_THREADS + threadIdx.x; cell < cells.cells;
       cell += gridDim.x * BLOCK_THREADS)
    cell_carry(&cells, cell);
}
