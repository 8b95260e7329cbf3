// From elements to the keys of their counters, by the macro CHANNELS and those of bins.cuh.
#ifndef GPUPRIM_KERNELS_OPS_BINNING_CUH
#define GPUPRIM_KERNELS_OPS_BINNING_CUH

#include "kernels/common/batch.h"
#include "kernels/common/histogram.h"
#include "kernels/ops/bins.cuh"

// Bytes are counted as they are, and only their 256 values are selected, mapped and binned.
constexpr bool COUNTS_BYTES = sizeof(TYPE) == 1;
constexpr u32 SLOTS = BINS + EXTRA_SLOTS, STATE_WORDS = CHANNELS * SLOTS + sizeof(Extent) / 8;
constexpr u32 KEYS_PER_CHANNEL = COUNTS_BYTES ? 256 : SLOTS, KEYS = CHANNELS * KEYS_PER_CHANNEL;

// Of load_tile.
constexpr u32 TILE = BLOCK_THREADS * ITEMS_PER_THREAD;

DEVICE Extent *extent_of(void *state) {
  return reinterpret_cast<Extent *>(static_cast<u64 *>(state) + CHANNELS * SLOTS);
}

struct Binner {
  Rule rule;
  u64 *totals;
  u32 first_channel;

  DEVICE Binner(const Batch &batch, const Rule &given)
      : rule(rule_for(given, extent_of(batch.state))), totals(static_cast<u64 *>(batch.state)),
        first_channel(batch.first % CHANNELS) {}

  DEVICE u32 slot_of(TYPE element, Way way) const {
    return 1 + bin_of(rule, value_of(element), way);
  }

  // Calls use(i, key) for each element that is taken. Element i stands at index + i * STRIDE.
  template <u32 STRIDE = 1, u32 N, class Use>
  DEVICE void for_each_key(const TYPE (&elements)[N], u32 index, Use use) const {
    const u32 channel = (first_channel + index) % CHANNELS;
    with_way(rule, [&](Way way) {
#pragma unroll
      for (u32 i = 0; i < N; i++) {
        const u32 base = (channel + i * STRIDE % CHANNELS) % CHANNELS * KEYS_PER_CHANNEL;
        if (COUNTS_BYTES)
          use(i, base + bit_cast<Bits<TYPE>>(elements[i]));
        else if (is_selected(elements[i]))
          use(i, base + slot_of(elements[i], way));
      }
    });
  }

  // The keys of one element a thread for each of ITEMS_PER_THREAD rows; `absent` where there is
  // none.
  DEVICE void load_tile(const Batch &batch, u32 tile, u32 (&keys)[ITEMS_PER_THREAD],
                        u32 absent) const {
    const u32 index = tile * TILE + threadIdx.x;
    const TYPE *data = static_cast<const TYPE *>(batch.data) + index;
    const bool whole = batch.count - tile * TILE >= TILE;
    TYPE elements[ITEMS_PER_THREAD];
    if (whole) {
#pragma unroll
      for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
        elements[i] = data[i * BLOCK_THREADS];
    } else {
#pragma unroll
      for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
        elements[i] = index + i * BLOCK_THREADS < batch.count ? data[i * BLOCK_THREADS] : TYPE();
    }
#pragma unroll
    for (u32 &key : keys)
      key = absent;
    for_each_key<BLOCK_THREADS>(elements, index, [&](u32 i, u32 key) { keys[i] = key; });
    if (whole)
      return;
#pragma unroll
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
      keys[i] = index + i * BLOCK_THREADS < batch.count ? keys[i] : absent;
  }

  // `count` may have wrapped below zero.
  DEVICE void add_to_total(u32 key, u64 count) const {
    if (!COUNTS_BYTES)
      atomicAdd(totals + key, count);
    else if (const TYPE byte = bit_cast<TYPE>(Bits<TYPE>(key % 256)); is_selected(byte))
      with_way(rule,
               [&](Way way) { atomicAdd(totals + key / 256 * SLOTS + slot_of(byte, way), count); });
  }
};

#endif
