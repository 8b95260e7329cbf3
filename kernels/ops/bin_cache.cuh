// Counts into any number of bins in device memory, by way of WORDS of shared memory. If the bins
// all fit there, lanes get copies of them as far as there is room. If not, the first bin to ask for
// a slot keeps it. The common bins ask early, so none gets a long queue of atomics.
#ifndef GPUPRIM_KERNELS_OPS_BIN_CACHE_CUH
#define GPUPRIM_KERNELS_OPS_BIN_CACHE_CUH

#include "kernels/lib/ptx.cuh"
#include "kernels/lib/types.cuh"

constexpr u32 NO_BIN = ~0U;

template <u32 WORDS, u32 SLOTS> struct BinCache {
  u32 *counts, *owners; // an owner is its bin plus 1
  u64 *bins;
  u32 size, copies = 1; // 0 if the bins do not fit

  // Ends with a barrier.
  DEVICE BinCache(u32 *shared, u64 *all, u32 count, bool wants_copies)
      : counts(shared), owners(shared + SLOTS), bins(all), size(count) {
    if (size >= WORDS)
      copies = 0;
    while (wants_copies && copies && copies < WARP && (size + 1) * copies * 2 <= WORDS)
      copies *= 2;
#pragma unroll 4
    for (u32 i = threadIdx.x; i < (copies ? size * copies : 2 * SLOTS); i += BLOCK_THREADS)
      shared[i] = 0;
    __syncthreads();
  }

  DEVICE void add_to_slot(u32 bin) const {
    const u32 slot = (bin + (bin / SLOTS * 0x9e3779b1 >> 16)) % SLOTS;
    u32 owner = *static_cast<volatile u32 *>(owners + slot);
    if (!owner)
      owner = atomicCAS(owners + slot, 0U, bin + 1);
    if (owner == bin + 1 || !owner) {
      shared_increment<1>(counts, slot);
      return;
    }
    add_to_global(bins + bin, 1);
  }

  // NO_BIN goes to a spare one, since a condition on an atomic would become a branch.
  template <u32 N> DEVICE void add(const u32 (&of)[N]) const {
    if (copies) {
#pragma unroll
      for (const u32 bin : of)
        shared_increment<1>(counts + (threadIdx.x & (copies - 1)), min(bin, size) * copies);
      return;
    }
#pragma unroll
    for (const u32 bin : of)
      if (bin != NO_BIN)
        add_to_slot(bin);
  }

  DEVICE void drain() const {
    __syncthreads();
#pragma unroll 1
    for (u32 i = threadIdx.x; i < (copies ? size : SLOTS); i += BLOCK_THREADS) {
      u32 sum = copies ? 0 : counts[i];
#pragma unroll 1
      for (u32 copy = 0; copy < copies; copy++)
        sum += counts[i * copies + ((copy + i) & (copies - 1))];
      if (sum)
        add_to_global(bins + (copies ? i : owners[i] - 1), sum);
    }
  }
};

#endif
