// The bin of a key in a round of common/radix_search.h.
#ifndef GPUPRIM_KERNELS_OPS_SEARCH_BINS_CUH
#define GPUPRIM_KERNELS_OPS_SEARCH_BINS_CUH

#include "kernels/common/cells.h"
#include "kernels/common/radix_search.h"
#include "kernels/ops/bin_cache.cuh"
#include "kernels/ops/order_key.cuh"

// Most keys begin as no target does. A hash table in shared memory turns those away with one look,
// and names the target for most others.
struct SearchBins {
  static constexpr u32 HASH_BITS = 12, MOST_HASHED = 2 * MOST_QUANTILES;
  static constexpr u32 NO_TARGET = ~0U, SEVERAL = ~1U;

  const RadixSearch &search;
  Key mask;
  u32 *table;
  Key *prefixes;
  bool is_hashed;

  static DEVICE u32 hash(Key prefix, u32 group) {
    const u32 folded = u32(prefix) ^ u32(u64(prefix) >> 32) * 0x85ebca6b;
    return ((folded ^ folded >> 16) + group) * 0x9e3779b1 >> (32 - HASH_BITS);
  }

  DEVICE Key prefix_at(u32 target) const { return short_key(search.keys[target]) & mask; }

  // A barrier must follow.
  DEVICE explicit SearchBins(const RadixSearch &given)
      : search(given), mask(short_key(top_bits(given.known))),
        is_hashed(given.known && u64(given.groups) * given.targets <= MOST_HASHED) {
    __shared__ u32 hash_table[1 << HASH_BITS];
    __shared__ Key hashed_prefixes[MOST_HASHED];
    table = hash_table;
    prefixes = hashed_prefixes;
    if (!is_hashed)
      return;
#pragma unroll 1
    for (u32 slot = threadIdx.x; slot < 1 << HASH_BITS; slot += BLOCK_THREADS)
      table[slot] = NO_TARGET;
    __syncthreads();
#pragma unroll 1
    for (u32 at = threadIdx.x; at < search.groups * search.targets; at += BLOCK_THREADS) {
      const Key prefix = prefixes[at] = prefix_at(at);
      u32 *slot = table + hash(prefix, at / search.targets);
      if ((at % search.targets == 0 || prefix_at(at - 1) != prefix) &&
          atomicCAS(slot, NO_TARGET, at) != NO_TARGET)
        atomicExch(slot, SEVERAL);
    }
  }

  DEVICE u32 digit_of(Key key) const {
    return u32(key << search.known >> (KEY_WIDTH - search.digit));
  }

  // `found` is what the table has for it.
  DEVICE u32 bin_by_target(Key key, u32 group, u32 found) const {
    const u32 first = group * search.targets;
    if (found == SEVERAL)
      found = first + first_at_least(search.keys + first, search.targets, long_key(key & mask));
    const bool matches = (GROUPS_OF == GROUPS_OF_ALL || found - first < search.targets) &&
                         (is_hashed ? prefixes[found] : prefix_at(found)) == (key & mask);
    return matches && !is_key_of_nan(key) ? found << search.digit | digit_of(key) : NO_BIN;
  }

  // Gives false if none has a bin.
  template <u32 N>
  DEVICE bool find(const Key (&keys)[N], const u32 (&groups)[N], u32 (&bins)[N]) const {
    const u32 count = GROUPS_OF == GROUPS_OF_ALL ? 1 : search.groups;
    if (!search.known) {
#pragma unroll
      for (u32 i = 0; i < N; i++)
        bins[i] = groups[i] >= count ? NO_BIN
                  : is_key_of_nan(keys[i])
                      ? search_nan_bin(&search, groups[i])
                      : groups[i] << search.digit | u32(keys[i] >> (KEY_WIDTH - search.digit));
      return true;
    }
    u32 all = NO_TARGET;
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      const u32 found = is_hashed ? table[hash(keys[i] & mask, groups[i])] : SEVERAL;
      all &= bins[i] = groups[i] < count ? found : NO_TARGET;
    }
    if (all == NO_TARGET)
      return false;
#pragma unroll
    for (u32 i = 0; i < N; i++)
      if (bins[i] != NO_TARGET)
        bins[i] = bin_by_target(keys[i], groups[i], bins[i]);
    return true;
  }
};

static_assert(SearchBins::NO_TARGET == NO_BIN);

#endif
