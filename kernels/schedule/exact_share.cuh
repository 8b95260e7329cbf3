// A block's share of an exact sum, on its way to the state. All threads call every function.
#ifndef GPUPRIM_KERNELS_SCHEDULE_EXACT_SHARE_CUH
#define GPUPRIM_KERNELS_SCHEDULE_EXACT_SHARE_CUH

#include "kernels/ops/exact_sum.cuh"

// Blocks add theirs up in `common`, a word for each of an ExactSum's. A word counts its senders in
// its low bits, so it tells by itself when it is complete, and no block waits for a fence. That
// leaves room for 2^15 blocks, many times what a GPU can hold.
template <class Adder> struct ExactShare {
  static constexpr u32 WORDS = 1 + EXACT_LIMBS, COUNT_BITS = 15, SEEN = 0;
  ExactSum &own; // in shared memory
  u64 *common;   // zero at first, and again once collected

  static DEVICE u64 &word_of(ExactSum &sum, u32 i) { return reinterpret_cast<u64 *>(&sum)[i]; }

  // One limb past the adder's takes their carry.
  static DEVICE bool is_sent(u32 i) {
    return i == SEEN || i - 1 - Adder::FIRST_LIMB <= Adder::LIMBS;
  }

  template <class Use> static DEVICE void each_word(Use use) {
#pragma unroll 1
    for (u32 i = threadIdx.x; i < WORDS; i += BLOCK_THREADS)
      use(i);
  }

  static DEVICE void clear(ExactSum &sum) {
    each_word([&](u32 i) { word_of(sum, i) = 0; });
  }

  DEVICE void send() const {
    each_word([&](u32 i) {
      if (i == SEEN && own.seen)
        atomicOr(common + i, own.seen << COUNT_BITS);
      if (is_sent(i))
        atomicAdd(common + i, 1 + (i == SEEN ? 0 : u64(carried_limb(own, i - 1)) << COUNT_BITS));
    });
  }

  // Replaces its own by the total of all, once so many have sent theirs.
  DEVICE void collect(u32 senders) const {
    each_word([&](u32 i) {
      if (!is_sent(i))
        return;
      u64 word;
      do
        word = load_relaxed(common + i);
      while (word % (1 << COUNT_BITS) < senders);
      common[i] = 0;
      word_of(own, i) = i64(word) >> COUNT_BITS;
    });
  }

  // Afterwards, both hold the new total.
  DEVICE void add_to(ExactSum &state, bool fresh) const {
    if (!fresh)
      each_word([&](u32 i) {
        word_of(own, i) = i == SEEN ? own.seen | state.seen : own.limbs[i - 1] + state.limbs[i - 1];
      });
    __syncthreads();
    each_word([&](u32 i) { word_of(state, i) = i == SEEN ? own.seen : carried_limb(own, i - 1); });
  }
};

#endif
