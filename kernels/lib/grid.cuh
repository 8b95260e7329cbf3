// How the blocks of one launch meet.
#ifndef GPUPRIM_GRID_CUH
#define GPUPRIM_GRID_CUH

#include "chunk.h"
#include "lib/ptx.cuh"
#include "lib/types.cuh"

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

// For kernels that only add to their state. If it is fresh, a cooperative grid empties it while
// the counting goes on; before a plain launch the host does, with a memset.
struct StateClearing {
  GridBarrier barrier;
  bool needed;

  DEVICE StateClearing(const Chunk &chunk, u32 words)
      : barrier{chunk.sync}, needed(COOPERATIVE && chunk.fresh) {
    if (!needed)
      return;
    for (u32 i = blockIdx.x * BLOCK_THREADS + threadIdx.x; i < words;
         i += gridDim.x * BLOCK_THREADS)
      static_cast<u64 *>(chunk.state)[i] = 0;
    barrier.arrive();
  }

  DEVICE void wait() const {
    if (needed)
      barrier.wait();
  }
};

// True in one block, which then sees what all blocks wrote. Every thread calls it. Writes other
// than thread 0's need a __syncthreads before it.
DEVICE bool is_closing_block(GridSync *sync) {
  if (COOPERATIVE) {
    GridBarrier barrier{sync};
    barrier.arrive();
    barrier.wait();
    return blockIdx.x == 0;
  }
  const u32 last = gridDim.x - 1;
  return __syncthreads_or(threadIdx.x == 0 && increment_ordered(&sync->arrivals, last) == last);
}

#endif
