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

using KeyLoader = Either<COUNTS_BYTES, ArrayLoader<RawBits>, Loader>;

DEVICE Extent *extent_of(void *state) {
  return reinterpret_cast<Extent *>(static_cast<u64 *>(state) + CHANNELS * SLOTS);
}

struct Binner {
  Rule rule;
  Expressions expressions; // for bytes
  u64 *totals;
  u32 first_channel;

  DEVICE Binner(const Batch &batch, const Rule &given, const Numbers &numbers)
      : rule(rule_for(given, extent_of(batch.state))), expressions(numbers),
        totals(static_cast<u64 *>(batch.state)), first_channel(batch.first % CHANNELS) {}

  // Calls use(search) with what for_each_key needs. A loop inside `use` has no choice left to make.
  template <class Use> DEVICE void with_search(Use use) const {
    if constexpr (COUNTS_BYTES)
      use(Known<GENERAL>());
    else
      choose_search(rule, use);
  }

  // Calls use(i, key) for each of a KeyLoader's items that is taken. Item i stands at index + i *
  // STRIDE.
  template <u32 STRIDE = 1, class V, u32 N, Search SEARCH, class Use>
  DEVICE void for_each_key(const Items<V, N> &items, Known<SEARCH>, Use use) const {
    const u32 channel = (first_channel + items.index) % CHANNELS;
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      const u32 base = (channel + i * STRIDE % CHANNELS) % CHANNELS * KEYS_PER_CHANNEL;
      if constexpr (COUNTS_BYTES)
        use(i, base + items.values[i]);
      else if (items.selected[i])
        use(i, base + 1 + bin_of<SEARCH>(rule, items.values[i]));
    }
  }

  // Calls use(slot) with the counter of the state that a key adds to, if there is one.
  template <class Use> DEVICE void with_slot(u32 key, Use use) const {
    if (!COUNTS_BYTES)
      use(key);
    else if (const TYPE byte = bit_cast<TYPE>(Bits<TYPE>(key % 256)); expressions.selects(byte))
      choose_search(rule, [&](auto search) {
        use(key / 256 * SLOTS + 1 +
            bin_of<decltype(search)::VALUE>(rule, expressions.value_of(byte)));
      });
  }

  // `count` may have wrapped below zero.
  DEVICE void add_to_total(u32 key, u64 count) const {
    with_slot(key, [&](u32 slot) { atomicAdd(totals + slot, count); });
  }
};

#endif
