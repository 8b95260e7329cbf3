// Writes a reduction's fields where the caller wants them.
#include "kernels/common/reduce_fields.h"
#include "kernels/ops/exact_sum.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    reduce_finish(const __grid_constant__ Outputs outputs, Reduction reduction) {
  if (threadIdx.x >= WARP)
    return;
  const auto *exact =
      static_cast<const ExactSum *>(state_member(outputs.state, reduction.members, EXACT_SUM));
  const UsedDigits used = exact ? find_used_digits(exact) : UsedDigits{};
  if (threadIdx.x == 0)
    reduce_finish_state(&outputs, reduction, used);
}
