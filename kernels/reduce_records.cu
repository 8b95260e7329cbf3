// Writes the fields of some groups from their records. Without records, the groups are empty.
#include "kernels/common/reduce_fields.h"
#include "kernels/lib/types.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    reduce_records(const __grid_constant__ Outputs outputs, Reduction reduction,
                   const char *records, u64 record_bytes, u64 first, u64 count) {
#pragma unroll 1
  for (u64 i = blockIdx.x * BLOCK_THREADS + threadIdx.x; i < count; i += gridDim.x * BLOCK_THREADS)
    reduce_finish_record(&outputs, reduction, records ? records + i * record_bytes : nullptr,
                         first + i);
}
