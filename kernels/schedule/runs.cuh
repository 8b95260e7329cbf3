// The schedule for keys and offsets: a warp takes a long run of elements, so that it stays with a
// segment or a sorted key, and then draws the next run.
#ifndef GPUPRIM_KERNELS_SCHEDULE_RUNS_CUH
#define GPUPRIM_KERNELS_SCHEDULE_RUNS_CUH

#include "kernels/common/batch.h"
#include "kernels/lib/block.cuh"

// For each tile of a warp, all its lanes call enter(first, end, is_near), visit(items) a few times,
// and leave(). A tile that is near begins where the last ended. Items past the end are not
// selected.
template <class Loader, class Enter, class Visit, class Leave>
DEVICE void for_each_run(const Loader &loader, const Batch &batch, Enter enter, Visit visit,
                         Leave leave) {
  constexpr u32 TILE = WARP * ITEMS_PER_THREAD, LONGEST_RUN = 1024, RUNS_A_WARP = 4; // in vectors
  const u32 lane = threadIdx.x % WARP, warps = gridDim.x * WARPS;
  const u32 warp = threadIdx.x / WARP * gridDim.x + blockIdx.x;
  const u32 head = min(batch.count, loader.head()), vectors = (batch.count - head) / Loader::WIDTH;
  const u32 run = (min(vectors / warps / RUNS_A_WARP, LONGEST_RUN - 1) / TILE + 1) * TILE;
  const u32 runs = (vectors + run - 1) / run;
  const auto visit_if = [&](auto items, bool is_there) {
#pragma unroll
    for (bool &selected : items.selected)
      selected &= is_there;
    visit(items);
  };

#pragma unroll 1
  for (u32 number = warp; number < runs;) {
    // Each run draws once, so the last draw leaves the counter at 0.
    const u32 drawn = lane == 0 ? atomicInc(&batch.sync->arrivals, runs - 1) : 0;
    const u32 end = min(number * run + run, vectors);
#pragma unroll 1
    for (u32 tile = number * run; tile < end; tile += TILE) {
      typename Loader::Vector loaded[ITEMS_PER_THREAD];
#pragma unroll
      for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
        loaded[i] = loader.template load_vector<false>(head, min(tile + i * WARP + lane, end - 1));
      enter(head + tile * Loader::WIDTH, head + min(tile + TILE, end) * Loader::WIDTH,
            tile != number * run);
#pragma unroll
      for (u32 i = 0; i < ITEMS_PER_THREAD; i++) {
        const u32 at = tile + i * WARP + lane;
        visit_if(loader.decode(loaded[i], head + at * Loader::WIDTH), at < end);
      }
      leave();
    }
    number = warps + __shfl_sync(ALL_LANES, drawn, 0);
  }

  // The elements before the first vector, and those after the last.
  const u32 tail = head + vectors * Loader::WIDTH;
#pragma unroll 1
  for (u32 first = 0; warp == warps - 1 && first < batch.count; first += WARP) {
    first = first < head ? first : max(first, tail);
    const u32 end = min(first + WARP, first < head ? head : batch.count);
    if (first >= end)
      break;
    enter(first, end, false);
    visit_if(loader.item(min(first + lane, end - 1)), first + lane < end);
    leave();
    first = end - WARP;
  }
}

#endif
