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

#endif
