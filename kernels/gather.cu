// Copies a stretch of a strided array, in C order, to where a flat schedule can read it.
#include "kernels/common/array.h"
#include "kernels/lib/types.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    gather(Layout layout, const Bits<TYPE> *data, u64 first, u32 count, Bits<TYPE> *out) {
  for (u32 i = blockIdx.x * BLOCK_THREADS + threadIdx.x; i < count; i += gridDim.x * BLOCK_THREADS)
    out[i] = data[layout_offset(&layout, first + i)];
}
