// N 32-bit counters in shared memory, and a spare that is never read, each in several copies side
// by side. With 32, every lane has a bank to itself and no input can cause a conflict. With few,
// the counters are staggered instead.
#ifndef GPUPRIM_KERNELS_OPS_COUNTERS_CUH
#define GPUPRIM_KERNELS_OPS_COUNTERS_CUH

#include "kernels/common/histogram.h"
#include "kernels/lib/block.cuh"
#include "kernels/lib/ptx.cuh"

template <u32 N, u32 N_COPIES> struct Counters {
  u32 *words;
  SharedPlace<u32> own{words + threadIdx.x % N_COPIES};

  static DEVICE u32 place(u32 i) { return N_COPIES < STAGGER_BELOW_COPIES ? STAGGERED(i) : i; }

  DEVICE void clear() const {
    for (u32 i = threadIdx.x; i < (place(N) + 1) * N_COPIES; i += BLOCK_THREADS)
      words[i] = 0;
  }

  // Sending what is not wanted to the spare, number N, is faster than branching around it.
  DEVICE void increment(u32 i) const { own.increment<N_COPIES>(place(i)); }

  // Adds to number twice_i / 2, and gives its value before. Equal addresses queue for this one. One
  // product halves and staggers, since the unit that shifts is the busy one.
  DEVICE u32 add_at_half(u32 twice_i, u32 amount) const {
    static_assert(N_COPIES == 1);
    return own.add<1>(__umulhi(twice_i, STAGGERED(1024U) << 21), amount);
  }

  // Calls use(i, count) for each that is not 0. Threads start at different copies, and so banks.
  template <class Use> DEVICE void drain(Use use) const {
    for_each_in_turn<BLOCK_THREADS>(N, [&](u32 i) {
      u32 count = 0;
      for (u32 copy = 0; copy < N_COPIES; copy++)
        count += words[place(i) * N_COPIES + (copy + i * N_COPIES / WARP) % N_COPIES];
      if (count)
        use(i, count);
    });
  }
};

#endif
