// Counts into any number of bins in device memory. The first bin to ask for a slot in shared memory
// keeps it, and the common bins ask early, so no bin gets a long queue of atomics.
#ifndef GPUPRIM_KERNELS_OPS_BIN_CACHE_CUH
#define GPUPRIM_KERNELS_OPS_BIN_CACHE_CUH

#include "kernels/lib/ptx.cuh"
#include "kernels/lib/types.cuh"

// It takes 8 bytes a slot. Up to SLOTS bins never meet in one.
template <u32 SLOTS> struct BinCache {
  static constexpr u32 FREE = ~0U;
  u32 *owners, *counts;
  u64 *bins;

  DEVICE BinCache(u32 *shared, u64 *all) : owners(shared), counts(shared + SLOTS), bins(all) {
#pragma unroll 1
    for (u32 slot = threadIdx.x; slot < SLOTS; slot += BLOCK_THREADS) {
      owners[slot] = FREE;
      counts[slot] = 0;
    }
    __syncthreads();
  }

  DEVICE void add(u32 bin) const {
    const u32 slot = (bin + (bin / SLOTS * 0x9e3779b1 >> 16)) % SLOTS;
    u32 owner = *static_cast<volatile u32 *>(owners + slot);
    if (owner == FREE)
      owner = atomicCAS(owners + slot, FREE, bin);
    if (owner == bin || owner == FREE) {
      shared_increment<1>(counts, slot);
      return;
    }
    add_to_global(bins + bin, 1);
  }

  DEVICE void drain() const {
    __syncthreads();
#pragma unroll 1
    for (u32 slot = threadIdx.x; slot < SLOTS; slot += BLOCK_THREADS)
      if (counts[slot])
        add_to_global(bins + owners[slot], counts[slot]);
  }
};

#endif
