// A histogram with weights, or one for each key or each segment.
#include "kernels/ops/binning.cuh"
#include "kernels/schedule/cells.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    histogram_cells(Batch batch, Split split, const __grid_constant__ Cells cells,
                    const __grid_constant__ GroupSource source, Numbers numbers, Rules rules) {
  const Binner binner(batch, rules, numbers);
  take_cells<KEYS>(batch, split, cells, source, numbers, [&](const auto &items, auto use) {
    binner.with_search([&](auto search) { binner.for_each_key<ITEM_STRIDE>(items, search, use); });
  });
}
