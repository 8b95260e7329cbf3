// How a tile learns the total of all tiles before it, within one launch.
//
// Each tile reads a fixed set of records, and merges them in a fixed order. So reals have the same
// bits however the blocks are timed, and the operator need not commute. No tile waits for the
// prefix of the one before it, only for a few totals that are made at the same time as its own.
//
// Tiles are handed out by tickets, so all that a block waits for belongs to blocks that have
// started, and those wait only for earlier ones still. That holds in any order of blocks, and
// however few of them run at once.
//
// Blocks that wait for one another fall into step, and the memory then idles while they all
// compute. So a block publishes a tile's total, begins its next tile, and only then looks back for
// the first.
#ifndef GPUPRIM_KERNELS_SCHEDULE_LOOK_BACK_CUH
#define GPUPRIM_KERNELS_SCHEDULE_LOOK_BACK_CUH

#include "kernels/common/look_back.h"
#include "kernels/lib/block.cuh"
#include "kernels/lib/grid.cuh"

struct Tickets {
  u32 *counter;
  u32 drawn;

  DEVICE explicit Tickets(const Chain &chain)
      : counter(chain.tickets), drawn(blockIdx.x - gridDim.x) {
    draw();
  }

  // Only once the block waits for no other, as later tiles will wait for the one that it draws.
  DEVICE void draw() {
    if (!counter)
      drawn += gridDim.x;
    else if (threadIdx.x == 0)
      drawn = atomicAdd(counter, 1U);
  }

  // It has a barrier, and two calls need another between them.
  DEVICE u32 take() const {
    __shared__ u32 ticket;
    if (threadIdx.x == 0)
      ticket = drawn;
    __syncthreads();
    return ticket;
  }
};

// The records of one column, as one tile sees them. A total may start afresh within a tile, and its
// record then has only what came after that. `from` is the first tile that a total covers.
template <class T, u32 RADIX_BITS> struct TileRecords {
  static constexpr u32 RADIX = 1 << RADIX_BITS, MOST_LEVELS = 30 / RADIX_BITS;
  using Record = Mailbox<T, 1>;

  const Chain &chain;
  u32 tile, column = 0, columns = 1;

  DEVICE u32 levels() const { return (32 - __clz(int(tile | 1)) + RADIX_BITS - 1) / RADIX_BITS; }
  DEVICE u32 node(u32 level) const { return tile >> level * RADIX_BITS; }

  DEVICE Record sibling(u32 level, u32 i) const {
    const u32 at = records_below(chain.tiles, RADIX_BITS, level) + node(level) / RADIX * RADIX + i;
    return {chain.records + (u64(at) * columns + column) * Record::WORDS};
  }
  DEVICE bool needs(u32 level, u32 i, u32 from) const {
    const u32 other = node(level) / RADIX * RADIX + i;
    return other < node(level) && other >= from >> level * RADIX_BITS;
  }

  // The last tile under a record also posts that. fold(level) gives the siblings before it there.
  template <class Merge, class Fold>
  DEVICE void publish(T total, bool writes, Merge merge, Fold fold) const {
#pragma unroll 1
    for (u32 level = 0;; level++) {
      if (writes)
        sibling(level, node(level) % RADIX).post(total);
      if (node(level) % RADIX < RADIX - 1)
        return;
      total = merge(fold(level), total);
    }
  }

  // Lane 0 gets the total of the siblings that come before the tile at that level.
  template <class Merge> DEVICE T fold_by_warp(u32 level, u32 from, T identity, Merge merge) const {
    T total = identity;
    if (const u32 lane = threadIdx.x % WARP; needs(level, lane, from))
      for (const Record record = sibling(level, lane); !record.look(total);) {
      }
#pragma unroll
    for (u32 step = 1; step < WARP; step *= 2)
      total = merge(total, shuffle_down(total, step));
    return total;
  }

  // The same by one thread, with all its loads in flight together.
  template <class Merge> DEVICE T fold_alone(u32 level, u32 from, T identity, Merge merge) const {
    const Record first = sibling(level, 0);
    for (;;) {
      T found[RADIX - 1], total = identity;
      bool all_came = true;
#pragma unroll
      for (u32 i = 0; i < RADIX - 1; i++) {
        found[i] = identity;
        if (needs(level, i, from))
          all_came &= Record{first.words + u64(i) * columns * Record::WORDS}.look(found[i]);
      }
#pragma unroll
      for (const T &each : found)
        total = merge(total, each);
      if (all_came)
        return total;
    }
  }
};

// For a tile of one column. total() gives the tile's own, which continues those from `from` on.
template <class T, class Merge, class Total>
DEVICE void publish_tile(const Chain &chain, u32 tile, u32 from, T identity, Merge merge,
                         Total total) {
  const TileRecords<T, WARP_RADIX_BITS> records{chain, tile};
  if (chain.tickets && threadIdx.x / WARP == WARPS - 1)
    records.publish(total(), threadIdx.x % WARP == 0, merge,
                    [&](u32 level) { return records.fold_by_warp(level, from, identity, merge); });
}

// Every thread gets the total of the tiles from `from` to before this one. Two calls need a barrier
// between them.
template <class T, class Merge>
DEVICE T look_back(const Chain &chain, u32 tile, u32 from, T identity, Merge merge) {
  using Records = TileRecords<T, WARP_RADIX_BITS>;
  __shared__ T of_level[Records::MOST_LEVELS];
  if (!chain.tickets)
    return identity;
  const Records records{chain, tile};
#pragma unroll 1
  for (u32 level = threadIdx.x / WARP; level < records.levels(); level += WARPS)
    if (const T folded = records.fold_by_warp(level, from, identity, merge);
        threadIdx.x % WARP == 0)
      of_level[level] = folded;
  __syncthreads();
  T prefix = identity;
#pragma unroll 1
  for (u32 level = records.levels(); level--;)
    prefix = merge(prefix, of_level[level]);
  return prefix;
}

// Asks L2 for the elements from `first` on, as far as `end`. Given those of the tile that is one
// grid ahead, it keeps the memory busy while blocks look back.
template <class Loader>
DEVICE void prefetch_tile(const Loader &loader, u32 first, u32 count, u32 end) {
  constexpr u32 LINE = 128 / sizeof(TYPE);
#pragma unroll 1
  for (u32 i = threadIdx.x * LINE; i < count && first + i < end; i += BLOCK_THREADS * LINE)
    loader.prefetch(first + i);
}

#endif
