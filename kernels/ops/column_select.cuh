// As BlockSelect, for 32 columns side by side. A lane has one column, and the warps share its keys.
// Each column's bins lie in a bank of their own.
#ifndef GPUPRIM_KERNELS_OPS_COLUMN_SELECT_CUH
#define GPUPRIM_KERNELS_OPS_COLUMN_SELECT_CUH

#include "kernels/ops/block_select.cuh"

struct ColumnSelect {
  static constexpr u32 SHARE = (SELECT_BINS + WARPS - 1) / WARPS;
  static constexpr u32 COLUMNS_AT_ONCE = WARP, SHARERS = WARPS;
  u32 *bins;
  u64 *of_warps;

  static DEVICE u32 column() { return threadIdx.x % WARP; }
  static DEVICE u32 sharer() { return threadIdx.x / WARP; }

  DEVICE ColumnSelect() {
    __shared__ u64 column_bins[(SHARE * WARPS + 1) * WARP / 2];
    __shared__ u64 column_parts[BLOCK_THREADS];
    bins = reinterpret_cast<u32 *>(column_bins) + column();
    of_warps = column_parts + column();
  }

  static DEVICE bool in_all_columns(bool holds) { return __all_sync(ALL_LANES, holds); }

  template <class T, u32 COUNT> DEVICE T *room() const {
    static_assert(COUNT * sizeof(T) <= SELECT_BINS * sizeof(u32));
    return reinterpret_cast<T *>(bins - column()) + column();
  }

  template <class T, class Merge> DEVICE T reduce(T value, Merge merge) const {
    __syncthreads();
    of_warps[sharer() * WARP] = value;
    __syncthreads();
    value = T(of_warps[0]);
#pragma unroll
    for (u32 warp = 1; warp < WARPS; warp++)
      value = merge(value, T(of_warps[warp * WARP]));
    return value;
  }

  // Of so many counts, the one that has the rank, which is left to count within it.
  template <u32 COUNT, class T> static DEVICE u32 locate(const T *counts, u32 &rank) {
    u32 at = 0, before = 0, reached = 0;
#pragma unroll 8
    for (u32 i = 0; i + 1 < COUNT; i++) {
      reached += u32(counts[i * WARP]);
      count_if(reached <= rank, at);
      before = reached <= rank ? reached : before;
    }
    rank -= before;
    return at;
  }

  DEVICE u32 *own_bins() const { return bins + sharer() * SHARE * WARP; }

  template <class T, class Each>
  DEVICE void count_digit(const Selection<T> &found, Each each) const {
    __syncthreads();
#pragma unroll 8
    for (u32 i = 0; i < SHARE; i++)
      own_bins()[i * WARP] = 0;
    __syncthreads();
    each([&](T key) { shared_increment<WARP>(bins, found.bin_of(key)); });
  }

  template <class T> DEVICE void pick_digit(Selection<T> &found) const {
    u32 sum = 0;
    __syncthreads();
#pragma unroll 8
    for (u32 i = 0; i < SHARE; i++)
      sum += own_bins()[i * WARP];
    of_warps[sharer() * WARP] = sum;
    __syncthreads();
    found.shift -= SELECT_DIGIT;
    const u32 first = locate<WARPS>(of_warps, found.rank) * SHARE;
    const u32 bin = first + locate<SHARE>(bins + first * WARP, found.rank);
    found.key |= T(bin) << found.shift;
    found.equal = bins[bin * WARP];
  }
};

#endif
