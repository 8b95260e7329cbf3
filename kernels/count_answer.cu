// Writes a count where the caller wants it. A copy would take the host twice as long to queue.
#include "answer.h"
#include "lib/types.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) count_answer(Answer answer) {
  if (threadIdx.x == 0)
    *static_cast<u64 *>(answer.fields[0]) = *static_cast<const u64 *>(answer.state);
}
