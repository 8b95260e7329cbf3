// The schedule for one group: all threads share an array of any length and alignment, and read it
// at the memory's speed.
#ifndef GPUPRIM_KERNELS_SCHEDULE_FLAT_CUH
#define GPUPRIM_KERNELS_SCHEDULE_FLAT_CUH

#include "kernels/common/batch.h"
#include "kernels/lib/types.cuh"

// Sends for a thread's first data, so that it travels while the kernel sets itself up.
template <class Loader> DEVICE void prefetch_start(const Loader &loader, u32 count) {
  constexpr u32 VECTORS_A_SECTOR = 2;
  const u32 at = (blockIdx.x * BLOCK_THREADS + threadIdx.x) * VECTORS_A_SECTOR * Loader::WIDTH;
  if (at < count)
    loader.prefetch(at);
}

enum Sharing {
  ON_DEMAND, // the fastest; which thread gets what differs from run to run
  EVENLY,
  EVENLY_AND_KEPT, // in L2, for others who read the same
};

// This block's number among those that share an array.
struct Reader {
  GridSync *sync; // needed ON_DEMAND
  u32 index = blockIdx.x, count = gridDim.x;
};

// Some multiprocessors get their data a third faster than others, so the last tiles go to whoever
// asks. A warp competes only with the warps in the same place of other blocks, for their part of a
// tile, so blocks need no barrier. One lane of it draws, until it gets `size`.
struct TilePool {
  u64 *counter; // the draws, and above bit 32 the warps that have used up their allowance
  u32 size, readers, allowance;

  // In two halves, so that the warp can work in between.
  DEVICE u64 ask() const { return atomicAdd(counter, allowance ? 1 : 1ULL << 32); }

  DEVICE u32 draw(u64 reply) {
    const u32 drawn = u32(reply);
    if (allowance-- && drawn < size)
      return drawn;
    const u32 left_before = max(drawn, size) - size + u32(reply >> 32);
    if (left_before == readers - 1)
      *counter = 0;
    return size;
  }
};

// Shares out the first of so many tiles, and gives how many. A round gives each reader one.
// With SKIPS_FIRST the first round is left to the caller: tile reader.index, if this gives any.
template <Sharing SHARING, bool SKIPS_FIRST = false, class Visit>
DEVICE u32 for_each_tile(u32 tiles, Reader reader, Visit visit) {
  // Draws slow the loads beside them, so of small tiles a smaller share is drawn.
  constexpr u32 ONE_IN = BLOCK_THREADS * ITEMS_PER_THREAD < 4096 ? 16 : 8;
  __builtin_assume(reader.count > 0);
  if (tiles < reader.count)
    return 0;
  const u32 rounds = tiles / reader.count, pooled = SHARING == ON_DEMAND ? rounds / ONE_IN : 0;
  const u32 dealt = (rounds - pooled) * reader.count, end = pooled ? tiles : dealt;
  // The allowance keeps a thread within one and a half times the average.
  TilePool pool{pooled ? reader.sync->draws[threadIdx.x / WARP] : nullptr, end - dealt,
                reader.count, (ONE_IN / 2 + 1) * pooled};
#pragma unroll 1
  for (u32 tile = reader.index + SKIPS_FIRST * reader.count; tile < end;) {
    const bool draws = pooled && tile + reader.count >= dealt,
               asks = draws && threadIdx.x % WARP == 0;
    const u64 reply = asks ? pool.ask() : 0;
    visit(tile);
    tile = draws ? dealt + __shfl_sync(ALL_LANES, asks ? pool.draw(reply) : 0, 0)
                 : tile + reader.count;
  }
  return end;
}

// Shares the elements among the readers. Each thread gets its own in increasing order, through
// visit(items), one or a vector at a time. With REFILLS, each vector is replaced by the next tile's
// as soon as it is used. That keeps loads in flight all the time, but leaves fewer registers.
template <Sharing SHARING, bool REFILLS = false, class Loader, class Visit>
DEVICE void for_each_items(const Loader &loader, u32 count, Reader reader, Visit visit) {
  constexpr u32 TILE_VECTORS = BLOCK_THREADS * ITEMS_PER_THREAD;
  const u32 thread = reader.index * BLOCK_THREADS + threadIdx.x;
  const u32 threads = reader.count * BLOCK_THREADS;
  const u32 head = min(count, loader.head()), vectors = (count - head) / Loader::WIDTH;

  auto load = [&](u64 at) {
    return loader.template load_vector<SHARING == EVENLY_AND_KEPT>(head, at);
  };
  auto visit_singly = [&](u32 begin, u32 end) {
#pragma unroll 1
    for (u32 i = begin + thread; i < end; i += threads)
      visit(loader.item(i));
  };
  auto visit_vector = [&](const typename Loader::Vector &vector, u32 at) {
    visit(loader.decode(vector, head + at * Loader::WIDTH));
  };
  // All of a thread's loads of a tile are in flight before it uses the first.
  typename Loader::Vector held[ITEMS_PER_THREAD];
  u32 held_tile = reader.index;
  auto place_in = [](u32 tile) { return tile * TILE_VECTORS + threadIdx.x; };
  auto fill = [&](u32 tile, u32 i) { held[i] = load(u64(place_in(tile)) + i * BLOCK_THREADS); };
  auto use = [&](u32 tile, u32 i) { visit_vector(held[i], place_in(tile) + i * BLOCK_THREADS); };
  auto each_held = [](u32 tile, auto step) {
#pragma unroll
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
      step(tile, i);
  };
  auto visit_tile = [&](u32 tile) {
    if constexpr (REFILLS) {
      each_held(held_tile, [&](u32 earlier, u32 i) {
        use(earlier, i);
        fill(tile, i);
      });
      held_tile = tile;
    } else {
      each_held(tile, fill);
      each_held(tile, use);
    }
  };

  visit_singly(0, head);
  const u32 tiles = vectors / TILE_VECTORS;
  if (REFILLS && tiles >= reader.count)
    each_held(held_tile, fill);
  const u32 done = TILE_VECTORS * for_each_tile<SHARING, REFILLS>(tiles, reader, visit_tile);
  if (REFILLS && tiles >= reader.count)
    each_held(held_tile, use);

    // Less than a round is left. It is dealt out evenly, so that no block finishes late.
#pragma unroll 1
  for (u32 at = done + thread; at < vectors; at += 2 * threads) {
    const u32 next = at + threads < vectors ? at + threads : at;
    const typename Loader::Vector loaded[] = {load(at), load(next)};
    visit_vector(loaded[0], at);
    if (next != at)
      visit_vector(loaded[1], next);
  }
  visit_singly(head + vectors * Loader::WIDTH, count);
}

// A batch on demand, a selected value at a time: visit(value).
template <class Loader, class Visit>
DEVICE void for_each(const Loader &loader, const Batch &batch, Visit visit) {
  for_each_items<ON_DEMAND>(loader, batch.count, {batch.sync}, [&](const auto &items) {
#pragma unroll
    for (u32 i = 0; i < sizeof items.selected; i++)
      if (items.selected[i])
        visit(items.values[i]);
  });
}

#endif
