// The schedule for keys and offsets: a warp takes a long run of elements, so that it stays with a
// segment or a sorted key, and then draws the next run.
#ifndef GPUPRIM_KERNELS_SCHEDULE_RUNS_CUH
#define GPUPRIM_KERNELS_SCHEDULE_RUNS_CUH

#include "kernels/common/batch.h"
#include "kernels/lib/block.cuh"
#include "kernels/lib/sort.cuh"

// How a batch is cut into runs. All but `head` count vectors.
template <class Loader> struct Runs {
  static constexpr u32 TILE = WARP * ITEMS_PER_THREAD, LONGEST = 2048, EACH_WARP = 4;
  u32 head, vectors, length, short_length, long_count, count;

  static DEVICE u32 warps() { return gridDim.x * WARPS; }
  static DEVICE u32 warp() { return threadIdx.x / WARP * gridDim.x + blockIdx.x; }

  // The last runs are short, so that the warps end together.
  DEVICE Runs(const Loader &loader, u32 elements)
      : head(min(elements, loader.head())),
        vectors((elements - head) / Loader::WIDTH / TILE * TILE),
        length((min(vectors / warps() / EACH_WARP, LONGEST - 1) / TILE + 1) * TILE),
        short_length((length / TILE + 3) / 4 * TILE),
        long_count(max(vectors / length, warps()) - warps()),
        count(long_count + (vectors - long_count * length + short_length - 1) / short_length) {}

  DEVICE u32 begin(u32 number) const {
    return number * short_length + min(number, long_count) * (length - short_length);
  }
  DEVICE u32 end(u32 number) const {
    return min(begin(number) + (number < long_count ? length : short_length), vectors);
  }
  // Of the first element of this lane's load i in a tile.
  DEVICE u32 index(u32 tile, u32 i) const {
    return head + (tile + threadIdx.x % WARP + i * WARP) * Loader::WIDTH;
  }
};

// Sends for a warp's first tile, so that it travels while the kernel sets itself up.
template <class Loader> DEVICE void prefetch_first_run(const Loader &loader, const Batch &batch) {
  const Runs runs(loader, batch.count);
  for (u32 i = 0; runs.warp() < runs.count && i < ITEMS_PER_THREAD; i++)
    loader.prefetch(runs.index(runs.begin(runs.warp()), i));
}

// For each tile of a warp, all its lanes call enter(first, end, is_near), visit(items) a few times,
// and leave(). If enter gives false, visit_rarely(items) stands in, which is not unrolled. A tile
// that is near begins where the last ended. Items past the end are not selected.
template <class Loader, class Enter, class Visit, class VisitRarely, class Leave>
DEVICE void for_each_run(const Loader &loader, const Batch &batch, Enter enter, Visit visit,
                         VisitRarely visit_rarely, Leave leave) {
  constexpr u32 TILE = Runs<Loader>::TILE;
  const Runs runs(loader, batch.count);
  const u32 lane = threadIdx.x % WARP, warps = runs.warps(), warp = runs.warp(), head = runs.head;

  // The elements before the first tile, and those after the last.
  const u32 tail = head + runs.vectors * Loader::WIDTH;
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
  for (u32 number = warp; number < runs.count;) {
    // Each run draws once, so the last draw leaves the counter at 0.
    const u32 drawn = lane == 0 ? atomicInc(&batch.sync->arrivals, runs.count - 1) : 0;
    const u32 begin = runs.begin(number), end = runs.end(number);
    bool is_near = false;
#pragma unroll 1
    for (u32 tile = begin; tile < end; tile += TILE, is_near = true) {
      typename Loader::Vector loaded[ITEMS_PER_THREAD];
#pragma unroll
      for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
        loaded[i] = loader.template load_vector<false>(head, u64(tile + lane) + i * WARP);
      if (enter(head + tile * Loader::WIDTH, head + (tile + TILE) * Loader::WIDTH, is_near)) {
#pragma unroll
        for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
          visit(loader.decode(loaded[i], runs.index(tile, i)));
      } else {
        for (u32 i = 0; tile + TILE < end && i < ITEMS_PER_THREAD; i++)
          loader.prefetch(runs.index(tile + TILE, i));
#pragma unroll 1
        for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
          visit_rarely(loader.decode(take_first(loaded), runs.index(tile, i)));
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
