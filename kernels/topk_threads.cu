// Short lists of columns, or of many short rows. A thread keeps the best LIST_LENGTH of its piece
// of a group in its registers, and neighbouring threads have neighbouring groups.
//   FROM_LISTS  it reads the best of each piece, which an earlier launch has left
#include "kernels/lib/sort.cuh"
#include "kernels/ops/top_entry.cuh"

constexpr u32 WIDTH = FROM_LISTS ? 1 : VECTOR, TILE_ITEMS = LOADS * WIDTH;

struct ThreadList {
  Entry best[LIST_LENGTH];

  DEVICE ThreadList() {
#pragma unroll
    for (Entry &entry : best)
      entry = no_entry();
  }

  DEVICE void insert(Entry entry) {
    bool is_placed = !precedes(entry, best[LIST_LENGTH - 1]);
#pragma unroll
    for (u32 i = LIST_LENGTH; i--;) {
      const bool goes_further = i && precedes(entry, best[i - 1]);
      best[i] = goes_further ? best[i - 1] : is_placed ? best[i] : entry;
      is_placed = !goes_further;
    }
  }

  // Of equal keys, the earlier must come first. Some lane wants nearly every item, but seldom does
  // one want all, so each inserts its own in a loop.
  template <class IndexOf>
  DEVICE void offer(const Key (&keys)[TILE_ITEMS], u32 real, IndexOf index_of) {
    u32 left = best[LIST_LENGTH - 1].index == NO_INDEX ? real : 0;
#pragma unroll
    for (u32 i = 0; i < TILE_ITEMS; i++)
      left |= keys[i] < best[LIST_LENGTH - 1].key ? 1U << i : 0;
    if (LIST_LENGTH <= 8 && __popc(left) > TILE_ITEMS * 3 / 4) {
#pragma unroll
      for (u32 i = 0; i < TILE_ITEMS; i++)
        insert(real >> i & 1 ? Entry{keys[i], index_of(i)} : no_entry());
      return;
    }
#pragma unroll 1
    for (left &= real; left; left &= left - 1) {
      const u32 i = __ffs(int(left)) - 1;
      insert({pick<TILE_ITEMS>(keys, i), index_of(i)});
    }
  }

  DEVICE void read_elements(const GroupReader &reader, u32 piece, u32 pieces) {
    const u32 each = ((reader.vectors - 1) / LOADS / pieces + 1) * LOADS;
#pragma unroll 1
    for (u32 first = piece * each; first < min((piece + 1) * each, reader.vectors);
         first += LOADS) {
      Key keys[TILE_ITEMS];
      u32 real = 0;
      reader.read<LOADS>(first, 1, [&](u32 load, const auto &items) {
#pragma unroll
        for (u32 i = 0; i < WIDTH; i++) {
          const Ordered value = ordered_of(items.values[i]);
          keys[load * WIDTH + i] = in_order(key_of(value));
          real |= items.selected[i] && !(OMIT_NAN && is_nan(value)) ? 1U << (load * WIDTH + i) : 0;
        }
      });
      offer(keys, real, [&](u32 i) { return first * WIDTH - reader.overhang + i; });
    }
  }

  DEVICE void read_lists(const Entry *list, u32 length) {
#pragma unroll 1
    for (u32 first = 0; first < length; first += TILE_ITEMS) {
      Key keys[TILE_ITEMS];
      u32 indices[TILE_ITEMS], real = 0;
#pragma unroll
      for (u32 i = 0; i < TILE_ITEMS; i++) {
        const Entry entry = first + i < length ? list[first + i] : no_entry();
        keys[i] = entry.key;
        indices[i] = entry.index;
        real |= entry.index != NO_INDEX ? 1U << i : 0;
      }
      offer(keys, real, [&](u32 i) { return pick<TILE_ITEMS>(indices, i); });
    }
  }

  DEVICE u32 count() const {
    u32 entries = 0;
#pragma unroll
    for (const Entry entry : best)
      entries += entry.index != NO_INDEX;
    return entries;
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    topk_threads(const __grid_constant__ Box box, const __grid_constant__ TopPass pass,
                 const __grid_constant__ Outputs outputs, Numbers numbers) {
  const Loader loader(nullptr, numbers);
#pragma unroll 1
  for (u32 task = blockIdx.x * BLOCK_THREADS + threadIdx.x; task < box.groups * pass.pieces;
       task += gridDim.x * BLOCK_THREADS) {
    const u32 group = task % box.groups, piece = task / box.groups;
    const GroupReader reader(loader, box, group);
    ThreadList list;
    if (FROM_LISTS)
      list.read_lists(static_cast<const Entry *>(pass.from) + u64(group) * pass.from_length,
                      pass.from_length);
    else
      list.read_elements(reader, piece, pass.pieces);
    Entry *to = static_cast<Entry *>(pass.to);
    const u32 count = min(list.count(), pass.k);
#pragma unroll 1
    for (u32 rank = 0; rank < (to ? pass.k : delivered_length(pass)); rank++)
      if (const Entry entry = take_first(list.best); to)
        to[(u64(group) * pass.pieces + piece) * pass.k + rank] = entry;
      else
        deliver(pass, outputs, reader, group, entry.index, count, rank);
  }
}
