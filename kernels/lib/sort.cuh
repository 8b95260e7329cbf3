// Sorting networks, for the registers of a thread and for the shared memory of a block.
#ifndef GPUPRIM_KERNELS_LIB_SORT_CUH
#define GPUPRIM_KERNELS_LIB_SORT_CUH

#include "kernels/lib/types.cuh"

// Batcher's odd-even merge sort, which takes 543 comparisons for 64. N is a power of two. This is
// the step that compares items GAP apart, to merge runs of RUN.
template <u32 RUN = 1, u32 GAP = 1, class T, u32 N> DEVICE void thread_sort(T (&items)[N]) {
  if constexpr (RUN < N) {
#pragma unroll
    for (u32 i = 0; i + GAP < N; i++)
      if (i / GAP % 2 == (GAP < RUN) && i / (2 * RUN) == (i + GAP) / (2 * RUN)) {
        const T a = items[i], b = items[i + GAP];
        items[i] = min(a, b);
        items[i + GAP] = max(a, b);
      }
    thread_sort<(GAP == 1 ? 2 * RUN : RUN), (GAP == 1 ? 2 * RUN : GAP / 2)>(items);
  }
}

// items[index], for an index that would otherwise move the registers to local memory.
template <u32 COUNT, u32 FIRST = 0, class T, u32 N> DEVICE T pick(const T (&items)[N], u32 index) {
  if constexpr (COUNT == 1) {
    return items[FIRST];
  } else {
    const T low = pick<COUNT / 2, FIRST>(items, index),
            high = pick<COUNT / 2, FIRST + COUNT / 2>(items, index);
    return index & COUNT / 2 ? high : low;
  }
}

// Gives the first and moves the rest up, so that a loop over registers need not be unrolled.
template <class T, u32 N> DEVICE T take_first(T (&queue)[N]) {
  const T first = queue[0];
#pragma unroll
  for (u32 i = 1; i < N; i++)
    queue[i - 1] = queue[i];
  return first;
}

// A bitonic sort of any count: every comparison puts the lesser first, so the items past the end
// need not exist. There is a barrier before it, and it ends with one.
template <class T, class Less> DEVICE void block_sort(T *items, u32 count, Less is_less) {
#pragma unroll 1
  for (u32 run = 1; run < count; run *= 2)
#pragma unroll 1
    for (u32 gap = run; gap; gap /= 2) {
#pragma unroll 1
      for (u32 pair = threadIdx.x, i; (i = 2 * pair - (pair & (gap - 1))) < count;
           pair += BLOCK_THREADS) {
        const u32 partner = i ^ (gap == run ? 2 * run - 1 : gap);
        if (partner >= count)
          continue;
        const T a = items[i], b = items[partner];
        if (is_less(b, a)) {
          items[i] = b;
          items[partner] = a;
        }
      }
      __syncthreads();
    }
}

#endif
