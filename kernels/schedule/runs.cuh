// The schedule for keys and offsets: a warp takes a long run of elements, so that it stays with a
// segment or a sorted key, and then draws the next run.
#ifndef GPUPRIM_KERNELS_SCHEDULE_RUNS_CUH
#define GPUPRIM_KERNELS_SCHEDULE_RUNS_CUH

#include "kernels/common/batch.h"
#include "kernels/lib/block.cuh"
#include "kernels/lib/sort.cuh"

// For each tile of a warp, all its lanes call enter(first, end, is_near), visit(items) a few times,
// and leave(). If enter gives false, visit_rarely(items) stands in, which is not unrolled. A tile
// that is near begins where the last ended. Items past the end are not selected.
template <class Loader, class Enter, class Visit, class VisitRarely, class Leave>
DEVICE void for_each_run(const Loader &loader, const Batch &batch, Enter enter, Visit visit,
                         VisitRarely visit_rarely, Leave leave) {
  constexpr u32 TILE = WARP * ITEMS_PER_THREAD, LONGEST_RUN = 2048,
                RUNS_A_WARP = 4; // in vectors
  const u32 lane = threadIdx.x % WARP, warps = gridDim.x * WARPS;
  const u32 warp = threadIdx.x / WARP * gridDim.x + blockIdx.x;
  const u32 head = min(batch.count, loader.head());
  const u32 vectors = (batch.count - head) / Loader::WIDTH / TILE * TILE;
  const u32 run = (min(vectors / warps / RUNS_A_WARP, LONGEST_RUN - 1) / TILE + 1) * TILE;
  // The last runs are short, so that the warps end together.
  const u32 short_run = (run / TILE + 3) / 4 * TILE, long_runs = max(vectors / run, warps) - warps;
  const u32 runs = long_runs + (vectors - long_runs * run + short_run - 1) / short_run;

  // The elements before the first tile, and those after the last.
  const u32 tail = head + vectors * Loader::WIDTH;
#pragma unroll 1
  for (u32 piece = warps - 1 - warp;; piece += warps) {
    const u32 first = piece ? tail + (piece - 1) * WARP : 0,
              end = piece ? min(first + WARP, batch.count) : head;
    if (first >= end && piece)
      break;
    if (first >= end)
      continue;
    enter(first, end, false);
    auto items = loader.item(min(first + lane, end - 1));
    items.selected[0] &= first + lane < end;
    visit_rarely(items);
    leave();
  }

#pragma unroll 1
  for (u32 number = warp; number < runs;) {
    // Each run draws once, so the last draw leaves the counter at 0.
    const u32 drawn = lane == 0 ? atomicInc(&batch.sync->arrivals, runs - 1) : 0;
    const u32 begin = number * short_run + min(number, long_runs) * (run - short_run);
    const u32 end = min(begin + (number < long_runs ? run : short_run), vectors);
    bool is_near = false;
#pragma unroll 1
    for (u32 tile = begin; tile < end; tile += TILE, is_near = true) {
      const auto index_of = [&](u32 i) { return head + (tile + lane + i * WARP) * Loader::WIDTH; };
      typename Loader::Vector loaded[ITEMS_PER_THREAD];
#pragma unroll
      for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
        loaded[i] = loader.template load_vector<false>(head, u64(tile + lane) + i * WARP);
      if (enter(head + tile * Loader::WIDTH, head + (tile + TILE) * Loader::WIDTH, is_near)) {
#pragma unroll
        for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
          visit(loader.decode(loaded[i], index_of(i)));
      } else {
        for (u32 i = 0; tile + TILE < end && i < ITEMS_PER_THREAD; i++)
          loader.prefetch(index_of(ITEMS_PER_THREAD + i));
#pragma unroll 1
        for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
          visit_rarely(loader.decode(take_first(loaded), index_of(i)));
      }
      leave();
    }
    number = warps + __shfl_sync(ALL_LANES, drawn, 0);
  }
}

// For a pass that treats all tiles alike.
template <class Loader, class Enter, class Visit>
DEVICE void for_each_run(const Loader &loader, const Batch &batch, Enter enter, Visit visit) {
  for_each_run(
      loader, batch,
      [&](u32 first, u32 end, bool is_near) {
        enter(first, end, is_near);
        return true;
      },
      visit, visit, [] {});
}

#endif
