// Any set of statistics for each key or each segment.
#include "kernels/schedule/cells.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    reduce_cells(Batch batch, Split split, const __grid_constant__ Cells cells,
                 const __grid_constant__ GroupSource source, Numbers numbers) {
  take_cells<1>(batch, split, cells, source, numbers, [](const auto &items, auto use) {
#pragma unroll
    for (u32 i = 0; i < sizeof items.selected; i++)
      if (items.selected[i])
        use(i, 0);
  });
}
