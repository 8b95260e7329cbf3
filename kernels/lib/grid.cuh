// How the blocks of one launch meet.
#ifndef GPUPRIM_GRID_CUH
#define GPUPRIM_GRID_CUH

#include "kernels/common/batch.h"
#include "kernels/lib/ptx.cuh"
#include "kernels/lib/types.cuh"

// A barrier in two halves, so that a block can work between arriving and waiting. It needs a
// cooperative launch, where all blocks are resident. Every thread calls both halves.
struct GridBarrier {
  GridSync *sync;
  u32 generation = 0;

  DEVICE void arrive() {
    __syncthreads();
    if (threadIdx.x == 0) {
      generation = load_acquire(&sync->generation);
      if (increment_ordered(&sync->arrivals, gridDim.x - 1) == gridDim.x - 1)
        increment_ordered(&sync->generation, ~0U);
    }
  }

  DEVICE void wait() const {
    if (threadIdx.x == 0)
      while (load_acquire(&sync->generation) == generation) {
      }
    __syncthreads();
  }
};

DEVICE void clear_words(void *words, u32 count) {
#pragma unroll 1
  for (u32 i = blockIdx.x * BLOCK_THREADS + threadIdx.x; i < count; i += gridDim.x * BLOCK_THREADS)
    static_cast<u64 *>(words)[i] = 0;
}

// For kernels that only add to their state. If it is fresh, a cooperative grid or a lone block
// empties it while the counting goes on; before any other launch the host does, with a memset.
struct StateClearing {
  GridBarrier barrier;
  bool needed;

  DEVICE StateClearing(const Batch &batch, u32 words)
      : barrier{batch.sync}, needed(batch.fresh && (COOPERATIVE || gridDim.x == 1)) {
    if (needed)
      clear_words(batch.state, words);
    if (needed && COOPERATIVE)
      barrier.arrive();
  }

  DEVICE void wait() const {
    if (needed && COOPERATIVE)
      barrier.wait();
    else if (needed)
      __syncthreads();
  }
};

// Chooses one block to close the launch: the first of a cooperative grid, after a barrier, or else
// the last to finish its share. A block can work between arriving and asking. If ORDERED, the
// closer sees what any block wrote before a __syncthreads ahead of its arrival.
template <bool ORDERED> struct LastBlock {
  GridBarrier barrier;
  u32 ticket = 0;

  DEVICE void arrive() {
    if (COOPERATIVE)
      barrier.arrive();
    else if (u32 *arrivals = &barrier.sync->arrivals; threadIdx.x == 0)
      ticket =
          ORDERED ? increment_ordered(arrivals, gridDim.x - 1) : atomicInc(arrivals, gridDim.x - 1);
  }

  DEVICE bool falls_to_this_block() const {
    if (!COOPERATIVE)
      return __syncthreads_or(ticket == gridDim.x - 1);
    barrier.wait();
    return blockIdx.x == 0;
  }
};

// Hands a T to another block without a fence, which would cost a trip to L2. An 8-byte word arrives
// whole, so each holds 4 bytes and a flag. The words are zero at first, and again once taken.
template <class T, u32 STRIDE> struct Mailbox {
  static constexpr u32 WORDS = sizeof(T) / 4;
  struct Pieces {
    u32 at[WORDS];
  };
  u64 *words;

  DEVICE void post(const T &value) const {
    const Pieces pieces = bit_cast<Pieces>(value);
#pragma unroll
    for (u32 i = 0; i < WORDS; i++)
      store_relaxed(words + i * STRIDE, 1ULL << 32 | pieces.at[i]);
  }

  // Gives whether all of it has come.
  DEVICE bool look(T &value) const {
    Pieces pieces;
    u32 all_came = 1;
#pragma unroll
    for (u32 i = 0; i < WORDS; i++) {
      const u64 word = load_relaxed(words + i * STRIDE);
      pieces.at[i] = u32(word);
      all_came &= u32(word >> 32);
    }
    value = bit_cast<T>(pieces);
    return all_came;
  }

  // Waits for all of it.
  DEVICE T take() const {
    T value;
    while (!look(value)) {
    }
#pragma unroll
    for (u32 i = 0; i < WORDS; i++)
      words[i * STRIDE] = 0;
    return value;
  }
};

#endif
