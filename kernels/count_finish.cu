// Writes a count where the caller wants it. A copy would take the host twice as long to queue.
#include "kernels/common/count.h"
#include "kernels/lib/types.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    count_finish(Outputs outputs, int field) {
  if (threadIdx.x == 0)
    count_finish_fields(&outputs, field);
}
