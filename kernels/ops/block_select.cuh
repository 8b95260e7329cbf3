// Finds the key at a rank among those of a block, 8 bits at a time.
#ifndef GPUPRIM_KERNELS_OPS_BLOCK_SELECT_CUH
#define GPUPRIM_KERNELS_OPS_BLOCK_SELECT_CUH

#include "kernels/lib/block.cuh"
#include "kernels/lib/ptx.cuh"

constexpr u32 SELECT_DIGIT = 8, SELECT_BINS = 1 << SELECT_DIGIT;

template <class T> struct Selection {
  T key = 0;                 // its digits so far
  u32 shift = 8 * sizeof(T); // the bits below those
  u32 rank, equal;           // among the keys with those digits, and how many they are

  // A key with other leading digits goes to a spare bin, since a condition on an atomic would
  // become a branch.
  DEVICE u32 bin_of(T other) const {
    return u32(min(T(other - key) >> (shift - SELECT_DIGIT), T{SELECT_BINS}));
  }
};

// Three sets of bins take turns, so that a digit needs only one barrier.
struct BlockSelect {
  static constexpr u32 EACH = SELECT_BINS / WARP, PITCH = WARP + 1;
  static constexpr u32 COLUMNS_AT_ONCE = 1, SHARERS = BLOCK_THREADS;
  struct alignas(16) LaneBins {
    u32 at[EACH];
  };
  LaneBins *sets, *set = nullptr;
  u32 turn = 0;

  static DEVICE u32 column() { return 0; }
  static DEVICE u32 sharer() { return threadIdx.x; }

  template <class T, class Merge> DEVICE T reduce(T value, Merge merge) const {
    return block_reduce_to_all(value, merge);
  }

  // Whether it holds for every column. Each thread knows that of its own.
  static DEVICE bool in_all_columns(bool holds) { return holds; }

  // Shared memory for so many of each column, COLUMNS_AT_ONCE apart, between selections.
  template <class T, u32 COUNT> DEVICE T *room() const {
    __shared__ T select_room[COUNT];
    return select_room;
  }

  DEVICE void clear(u32 number) const {
    if (threadIdx.x < WARP)
      sets[number * PITCH + threadIdx.x] = {};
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
    count_digit(found, each);
    pick_digit(found);
  }

  template <class T, class Each> DEVICE void count_digit(const Selection<T> &found, Each each) {
    set = sets + turn * PITCH;
    turn = turn == 2 ? 0 : turn + 1;
    clear(turn);
    each([&](T key) { shared_increment<1>(reinterpret_cast<u32 *>(set), found.bin_of(key)); });
    __syncthreads();
  }

  // Each warp looks through all bins.
  template <class T> DEVICE void pick_digit(Selection<T> &found) const {
    found.shift -= SELECT_DIGIT;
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
