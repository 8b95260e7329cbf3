// The schedule for one array of bytes, if order does not matter: they are counted as they are, and
// `where` and `map` see only their 256 values.
#ifndef GPUPRIM_KERNELS_SCHEDULE_BYTES_CUH
#define GPUPRIM_KERNELS_SCHEDULE_BYTES_CUH

#include "kernels/load/array.cuh"
#include "kernels/ops/counters.cuh"
#include "kernels/schedule/flat.cuh"

// How often each occurs in the block's share of a batch.
struct ByteCounts {
  u32 *counts;

  // `room` has BYTE_COUNTER_BYTES of shared memory. It is free again after this, which ends with a
  // barrier.
  DEVICE ByteCounts(const Batch &batch, void *room) {
    __shared__ u32 byte_counts[256];
    const Counters<256, WARP> counters{static_cast<u32 *>(room)};
    counts = byte_counts;
    counters.clear();
    for_each_below<256>([&](u32 byte) { counts[byte] = 0; });
    __syncthreads();
    for_each(ArrayLoader<RawBits>(batch.data), batch, [&](u32 byte) { counters.increment(byte); });
    __syncthreads();
    counters.drain([&](u32 byte, u32 count) { counts[byte] = count; });
    __syncthreads();
  }

  // Some thread calls use(items, count) with the one item of each byte that occurs.
  template <class Loader, class Use> DEVICE void each(const Loader &loader, Use use) const {
#pragma unroll 1
    for (u32 byte = threadIdx.x; byte < 256; byte += BLOCK_THREADS) {
      const TYPE elements[] = {element_of<TYPE>({byte, 0, 0, 0}, 0)};
      if (counts[byte])
        use(loader.decode(elements, 0), counts[byte]);
    }
  }
};

#endif
