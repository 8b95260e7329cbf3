// Reductions within a warp and a block. T is plain data, T{} is empty, and merge(a, b) is
// associative and commutative. Thread 0 gets the result. Block sizes need not be powers of two.
#ifndef GPUPRIM_BLOCK_CUH
#define GPUPRIM_BLOCK_CUH

#include "lib/types.cuh"

constexpr u32 WARPS = BLOCK_THREADS / WARP;

struct Plus {
  template <class T> DEVICE T operator()(T a, T b) const { return a + b; }
};

template <class T> DEVICE T shuffle_down(T value, u32 step) {
  struct Words {
    u32 at[sizeof(T) / 4];
  } words = bit_cast<Words>(value);
#pragma unroll
  for (u32 &word : words.at)
    word = __shfl_down_sync(ALL_LANES, word, step);
  return bit_cast<T>(words);
}

// Lanes from LANES on must hold T{}.
template <u32 LANES = WARP, class T, class Merge> DEVICE T warp_reduce(T value, Merge merge) {
#pragma unroll
  for (u32 step = WARP / 2; step; step /= 2)
    if (step < LANES)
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

#endif
