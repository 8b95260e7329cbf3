// Finds the key at a rank among those of a block, 8 bits at a time.
#ifndef GPUPRIM_KERNELS_OPS_BLOCK_SELECT_CUH
#define GPUPRIM_KERNELS_OPS_BLOCK_SELECT_CUH

#include "kernels/lib/block.cuh"
#include "kernels/lib/ptx.cuh"

template <class T> struct Selection {
  T key = 0;                 // its digits so far
  u32 shift = 8 * sizeof(T); // the bits below those
  u32 rank, equal;           // among the keys with those digits, and how many they are
};

// Three sets of bins take turns, so that a digit needs only one barrier. A key with other leading
// digits goes to a spare bin, since a condition on an atomic would become a branch.
struct BlockSelect {
  static constexpr u32 DIGIT = 8, BINS_A_SET = 1 << DIGIT, EACH = BINS_A_SET / WARP,
                       PITCH = WARP + 1;
  struct alignas(16) LaneBins {
    u32 at[EACH];
  };
  LaneBins *sets;
  u32 turn = 0;

  DEVICE void clear(u32 set) const {
    if (threadIdx.x < WARP)
      sets[set * PITCH + threadIdx.x] = {};
  }

  // Ends with a barrier.
  DEVICE BlockSelect() {
    __shared__ LaneBins select_bins[3 * PITCH];
    sets = select_bins;
    clear(0);
    __syncthreads();
  }

  // each(use) calls use(key) for this thread's keys. Every thread gets the result.
  template <class T, class Each> DEVICE void add_digit(Selection<T> &found, Each each) {
    LaneBins *set = sets + turn * PITCH;
    turn = turn == 2 ? 0 : turn + 1;
    clear(turn);
    found.shift -= DIGIT;
    each([&](T key) {
      const T digit = min(T(key - found.key) >> found.shift, T{BINS_A_SET});
      shared_increment<1>(reinterpret_cast<u32 *>(set), u32(digit));
    });
    __syncthreads();

    // Each warp looks through all bins.
    const LaneBins own = set[threadIdx.x % WARP];
    u32 sum = 0;
#pragma unroll
    for (const u32 count : own.at)
      sum += count;
    const u32 end = warp_scan(sum), lane = __popc(__ballot_sync(ALL_LANES, end <= found.rank));
    u32 bin = 0, before = end - sum, reached = before;
#pragma unroll
    for (u32 i = 0; i + 1 < EACH; i++) {
      reached += own.at[i];
      bin += reached <= found.rank;
      before = reached <= found.rank ? reached : before;
    }
    bin = lane * EACH + __shfl_sync(ALL_LANES, bin, lane);
    found.key |= T(bin) << found.shift;
    found.rank -= __shfl_sync(ALL_LANES, before, lane);
    found.equal = reinterpret_cast<const u32 *>(set)[bin];
  }
};

#endif
