// Writes a count where the caller wants it. A copy would take the host twice as long to queue.
#include "kernels/common/outputs.h"
#include "kernels/lib/types.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) count_finish(Answer answer) {
  if (threadIdx.x == 0)
    *static_cast<u64 *>(answer.fields[0]) = *static_cast<const u64 *>(answer.state);
}
