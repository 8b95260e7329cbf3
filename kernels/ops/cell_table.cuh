// Cells in shared memory, where atomics are quick. If all fit, the block has one table, with as
// many copies of each cell as there is room for, and of the commonest one for each lane. With the
// macro SLICED, that holds for the slice that this launch takes. With CACHED, each warp has a small
// table, whose slots go to the first cells that ask.
#ifndef GPUPRIM_KERNELS_OPS_CELL_TABLE_CUH
#define GPUPRIM_KERNELS_OPS_CELL_TABLE_CUH

#include "kernels/common/cells.h"
#include "kernels/lib/block.cuh"

constexpr u32 NO_CELL = ~0U;

// A cell of a sample, and the lanes of a warp that had it.
struct CommonCell {
  u32 cell = NO_CELL, lanes = 0;
};

struct CellTable {
  u32 *words; // word w of a place is words[w * pitch + place]; the tags come first
  u32 pitch, slots, copies;
  u32 misses; // of this thread
  u32 first, common;

  static constexpr u32 TAG_WORDS = CACHED, MOST_CACHED = 512;
  static constexpr u32 COMMON_COPIES =
      CACHED || GROUPS_OF > GROUPS_OF_KEYS ? 0 : WARP; // they follow all others

  // The threads that share it, and this one's number among them.
  static constexpr u32 THREADS = CACHED ? WARP : BLOCK_THREADS;
  static DEVICE u32 thread() { return threadIdx.x % THREADS; }

  static DEVICE void meet() {
    if (CACHED)
      __syncwarp();
    else
      __syncthreads();
  }

  static DEVICE u32 room() { return TABLE_WORDS / (BLOCK_THREADS / THREADS) / 2 * 2; }
  static DEVICE u32 even(u32 count) { return count + count % 2; }

  // The words that a cell may have.
  static DEVICE u32 most_words(u32 cells) {
    return room() / (CACHED ? 2 * WARP : even(max(cells, 1U) + COMMON_COPIES));
  }

  DEVICE CellTable(u32 *shared, CellSlice slice, u32 cell_words, CommonCell commonest)
      : words(shared + (CACHED ? threadIdx.x / WARP * room() : 0)),
        slots(CACHED ? MOST_CACHED : slice.count), copies(CACHED ? 1 : WARP), misses(0),
        first(SLICED ? slice.first : 0) {
    while (even(slots * copies + COMMON_COPIES) * cell_words > room())
      (CACHED ? slots : copies) /= 2;
    pitch = even(slots * copies + COMMON_COPIES);
    common = commonest.lanes > 3 + 3 * copies / 2 ? commonest.cell : NO_CELL;
  }

  // Where adding nothing is least in the way of other lanes.
  DEVICE u32 idle_place() const { return min(threadIdx.x % WARP, pitch - 1); }

  // NO_CELL if another has its slot.
  DEVICE u32 place_of(u32 cell) {
    if (!CACHED)
      return (cell - first) * copies + (threadIdx.x & (copies - 1));
    // Neighbours keep apart, and so do the multiples of a power of two.
    const u32 slot = (cell + cell / 512 * 37) & (slots - 1);
    u32 tag = words[slot];
    if (tag == NO_CELL)
      tag = atomicCAS(words + slot, NO_CELL, cell);
    const bool is_own = tag == NO_CELL || tag == cell;
    misses += !is_own;
    return is_own ? slot : NO_CELL;
  }

  // Moves the places of the common cell to this lane's copy of it.
  template <u32 N> DEVICE void spread_common(u32 (&places)[N]) {
    if (!COMMON_COPIES || common == NO_CELL)
      return;
    const u32 crowded = place_of(common), own = slots * copies + threadIdx.x % WARP;
#pragma unroll
    for (u32 &place : places)
      place = place == crowded ? own : place;
  }

  // A segment never comes again. Common keys do, and are the likeliest to have their slots.
  DEVICE bool is_stale() const {
    return CACHED &&
           __any_sync(ALL_LANES, misses > (GROUPS_OF == GROUPS_OF_OFFSETS ? 0 : slots / 2));
  }

  // Calls use(cell, slot) for each slot that may hold anything, and frees it.
  template <class Use> DEVICE void empty(Use use) {
    meet();
    for_each_in_turn<THREADS>(slots, [&](u32 slot) {
      const u32 cell = CACHED ? words[slot] : first + slot;
      if (cell == NO_CELL)
        return;
      use(cell, slot);
      if (CACHED)
        words[slot] = NO_CELL;
    });
    if (CACHED)
      meet();
    misses = 0;
  }

  // Calls use(place) for each copy of a slot. Threads start at different copies, and so banks.
  template <class Use> DEVICE void each_copy(u32 slot, Use use) const {
    for (u32 copy = 0; copy < copies; copy++)
      use(slot * copies + ((copy + slot * copies / WARP) & (copies - 1)));
    for (u32 copy = 0; copy < COMMON_COPIES && first + slot == common; copy++)
      use(slots * copies + copy);
  }
};

#endif
