// Reductions and scans within a warp and a block. In reductions, T is plain data, T{} is empty, and
// merge(a, b) is associative and commutative. Thread 0 gets the result. Block sizes need not be
// powers of two.
#ifndef GPUPRIM_BLOCK_CUH
#define GPUPRIM_BLOCK_CUH

#include "kernels/lib/types.cuh"

constexpr u32 WARPS = BLOCK_THREADS / WARP;

// The block's threads share the numbers, without a loop.
template <u32 END, class Use> DEVICE void for_each_below(Use use) {
#pragma unroll
  for (u32 first = 0; first < END; first += BLOCK_THREADS)
    if (first + BLOCK_THREADS <= END || first + threadIdx.x < END)
      use(first + threadIdx.x);
}

// Shares the numbers below `count` among THREADS neighbours, for a table that every block adds to
// the same totals. Each block begins elsewhere, or all would queue for the same part of L2.
template <u32 THREADS, class Use> DEVICE void for_each_in_turn(u32 count, Use use) {
  const u32 start = __umulhi(blockIdx.x * 0x9e3779b9U, count / WARP) * WARP;
#pragma unroll 1
  for (u32 at = start + threadIdx.x % THREADS; at < start + count; at += THREADS)
    use(at < count ? at : at - count);
}

struct Plus {
  template <class T> DEVICE T operator()(T a, T b) const { return a + b; }
};

template <class T, class Move> DEVICE T moved_by_words(T value, Move move) {
  struct Words {
    u32 at[sizeof(T) / 4];
  } words = bit_cast<Words>(value);
#pragma unroll
  for (u32 &word : words.at)
    word = move(word);
  return bit_cast<T>(words);
}

template <class T> DEVICE T shuffle_down(T value, u32 step) {
  return moved_by_words(value, [=](u32 word) { return __shfl_down_sync(ALL_LANES, word, step); });
}

template <class T> DEVICE T shuffle_up(T value, u32 step) {
  return moved_by_words(value, [=](u32 word) { return __shfl_up_sync(ALL_LANES, word, step); });
}

// Lanes from LANES on must hold T{}. Unrolling the merges of a large T would double the time to
// compile a reduction, and the time to fetch its code.
template <u32 LANES = WARP, class T, class Merge> DEVICE T warp_reduce(T value, Merge merge) {
  constexpr u32 FIRST_STEP = LANES > 16  ? 16
                             : LANES > 8 ? 8
                             : LANES > 4 ? 4
                             : LANES > 2 ? 2
                                         : LANES - 1;
  constexpr u32 UNROLLED = sizeof(T) > 8 ? 1 : 5;
#pragma unroll UNROLLED
  for (u32 step = FIRST_STEP; step; step /= 2)
    value = merge(value, shuffle_down(value, step));
  return value;
}

// Shuffles in each warp, then in the first. Two calls need a barrier between them.
template <class T, class Merge> DEVICE T block_reduce(T value, Merge merge) {
  __shared__ T of_warp[WARPS];
  value = warp_reduce(value, merge);
  if (threadIdx.x % WARP == 0)
    of_warp[threadIdx.x / WARP] = value;
  __syncthreads();
  if (threadIdx.x < WARP)
    value = warp_reduce<WARPS>(threadIdx.x < WARPS ? of_warp[threadIdx.x] : T{}, merge);
  return value;
}

// The same for every thread, of a number that needs no empty value. Calls need no barrier between
// them.
template <class T, class Merge> DEVICE T block_reduce_to_all(T value, Merge merge) {
  __shared__ T warp_results[WARPS];
#pragma unroll
  for (u32 step = WARP / 2; step; step /= 2)
    value = merge(value, __shfl_xor_sync(ALL_LANES, value, step));
  if (WARPS == 1)
    return value;
  __syncthreads();
  if (threadIdx.x % WARP == 0)
    warp_results[threadIdx.x / WARP] = value;
  __syncthreads();
  value = warp_results[0];
#pragma unroll
  for (u32 warp = 1; warp < WARPS; warp++)
    value = merge(value, warp_results[warp]);
  return value;
}

// A tree in `room`, shared memory for a T a thread, until one warp can finish.
template <class T, class Merge> DEVICE T tree_reduce(T value, Merge merge, void *room) {
  T *values = static_cast<T *>(room);
  __syncthreads();
  values[threadIdx.x] = value;
#pragma unroll 1
  for (u32 half = 512; half >= WARP; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half && threadIdx.x + half < BLOCK_THREADS)
      values[threadIdx.x] = value = merge(value, values[threadIdx.x + half]);
  }
  return threadIdx.x < WARP ? warp_reduce(value, merge) : value;
}

// The sum up to and including this lane.
template <class T> DEVICE T warp_scan(T value) {
#pragma unroll
  for (u32 step = 1; step < WARP; step *= 2) {
    const T earlier = __shfl_up_sync(ALL_LANES, value, step);
    value += threadIdx.x % WARP >= step ? earlier : 0;
  }
  return value;
}

// Replaces each of at(0) to at(N - 1) by the sum of those before it. Ends with a barrier.
template <u32 N, class At> DEVICE void block_scan(At at) {
  using T = decltype(+at(0));
  constexpr u32 EACH = (N + BLOCK_THREADS - 1) / BLOCK_THREADS;
  __shared__ T of_warp[WARPS];
  const u32 first = threadIdx.x * EACH, lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  T own = 0;
  for (u32 i = 0; i < EACH; i++)
    own += first + i < N ? at(first + i) : 0;
  const T in_warp = warp_scan(own);
  if (lane == WARP - 1)
    of_warp[warp] = in_warp;
  __syncthreads();
  T sum = in_warp - own +
          __shfl_sync(ALL_LANES, warp_reduce<WARPS>(lane < warp ? of_warp[lane] : 0, Plus()), 0);
  for (u32 i = 0; i < EACH; i++)
    if (first + i < N) {
      const T value = at(first + i);
      at(first + i) = sum;
      sum += value;
    }
  __syncthreads();
}

// Gives each lane `count` places at the end of a list, with one atomic for the warp. Gives the
// first.
DEVICE u64 warp_reserve(u64 *length, u32 count) {
  const u32 end = warp_scan(count);
  const u64 first = threadIdx.x % WARP == WARP - 1 && end ? atomicAdd(length, u64(end)) : 0;
  return __shfl_sync(ALL_LANES, first, WARP - 1) + end - count;
}

#endif
