// Counts integers into BINS bins, value = bin, with atomics on shared memory.
#include "chunk.h"
#include "histogram.h"
#include "lib/grid.cuh"
#include "lib/tiles.cuh"

constexpr u32 SLOTS = BINS + EXTRA_SLOTS;

// For u8 with 256 bins the compiler drops both tests.
DEVICE u32 slot_of(TYPE value) {
  if (is_signed<TYPE> && i64(value) < 0)
    return BINS + SLOT_BELOW;
  static_assert(SLOT_ABOVE == 0);
  return sizeof value == 8 && u64(value) >> 32 ? BINS : min(u32(value), u32(BINS));
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) histogram(Chunk chunk) {
  // COPIES counters for each slot, side by side. With 32, each lane has a bank to itself and no
  // input can cause a conflict.
  extern __shared__ u32 counters[];
  u64 *totals = static_cast<u64 *>(chunk.state);

  // Clear.
  for (u32 i = threadIdx.x; i < SLOTS * COPIES; i += BLOCK_THREADS)
    counters[i] = 0;
  const StateClearing clearing(chunk, SLOTS);
  __syncthreads();

  // Count.
  u32 *own = counters + threadIdx.x % COPIES;
  for_each(static_cast<const TYPE *>(chunk.data), chunk.count,
           [&](TYPE value, u32) { shared_increment<COPIES>(own, slot_of(value)); });
  __syncthreads();

  // Add the copies to the totals. Each thread starts at another copy, to stay in its own bank.
  clearing.wait();
  for (u32 slot = threadIdx.x; slot < SLOTS; slot += BLOCK_THREADS) {
    u32 sum = 0;
    for (u32 i = 0; i < COPIES; i++)
      sum += counters[slot * COPIES + (i + slot * COPIES / WARP) % COPIES];
    if (sum)
      atomicAdd(totals + slot, u64(sum));
  }
}
