// Cells that would take many slices go the way of common/split.h, in parts of PART_KEYS. A record
// has the cell's number within its part, and then the values that the totals need.
#ifndef GPUPRIM_KERNELS_SCHEDULE_SPLIT_CELLS_CUH
#define GPUPRIM_KERNELS_SCHEDULE_SPLIT_CELLS_CUH

#include "kernels/ops/cell_totals.cuh"
#include "kernels/schedule/parts.cuh"
#include "kernels/schedule/split.cuh"

constexpr u32 VALUE_COUNT = SIZE_OF<Values>;
template <u32 V> constexpr bool IS_CARRIED = CARRIED_VALUES >> V & 1;

DEVICE auto record_of(u32 cell, const Values &values) {
  return tuple_by<1 + VALUE_COUNT>([&](auto i) {
    if constexpr (constexpr u32 I = decltype(i)::VALUE; I == 0)
      return u16(cell % PART_KEYS);
    else if constexpr (IS_CARRIED<I - 1>)
      return get<I - 1>(values);
    else
      return LeftOut();
  });
}
using CellRecord = decltype(record_of(0, Values()));

// find_cells(items, use) calls use(cells, wanted).
template <class Reader, class FindCells>
DEVICE void split_cells(const Reader &loader, u32 count, const Split &split, void *shared,
                        FindCells find_cells) {
  constexpr u32 ABSENT = PARTS * PART_KEYS;
  const Splitter<CellRecord> splitter(split, shared);
#pragma unroll 1
  for (u32 tile = blockIdx.x; tile < split.tiles; tile += gridDim.x) {
    u32 cells[ITEMS_PER_THREAD];
    Values values[ITEMS_PER_THREAD];
    load_tile(loader, count, tile, cells, ABSENT, [&](auto items) {
#pragma unroll
      for (u32 i = 0; i < ITEMS_PER_THREAD; i++) {
        values[i] = items.values[i];
        items.selected[i] &= items.index + i * BLOCK_THREADS < count;
      }
      find_cells(items, [&](const auto &of_item, const auto &wanted) {
#pragma unroll
        for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
          cells[i] = wanted[i] ? of_item[i] : ABSENT;
      });
    });
    splitter.write(
        tile, [&](u32 i) { return cells[i] / PART_KEYS; },
        [&](u32 i) { return record_of(cells[i], values[i]); });
  }
  splitter.finish();
}

// lay_out(totals, slice) gives the table.
template <class LayOut>
DEVICE void add_parts(const Split &split, const Cells &cells, const Numbers &numbers,
                      LayOut lay_out) {
  for_each_part<4 * PART_KEYS>(split, [&](const PartShare &share) {
    const u32 first = share.part * PART_KEYS;
    CellTotals totals{cells, make_totals(numbers)};
    CellTable table = lay_out(totals, CellSlice{first, min(cells.cells - first, u32{PART_KEYS})});
    share.read<CellRecord, ITEMS_PER_THREAD>(
        [&](const auto &records) {
          constexpr u32 N = sizeof records.selected;
          Items<Values, N> items{};
          u32 of_item[N];
#pragma unroll
          for (u32 i = 0; i < N; i++) {
            of_item[i] = first + get<0>(records.values[i]);
            items.selected[i] = records.selected[i];
            each_index<VALUE_COUNT>([&](auto v) {
              if constexpr (constexpr u32 V = decltype(v)::VALUE; IS_CARRIED<V>)
                get<V>(items.values[i]) = get<1 + V>(records.values[i]);
            });
          }
          totals.add(table, items, of_item, items.selected);
        },
        [&] { totals.leave(table); });
    totals.release();
    totals.drain(table);
  });
}

#endif
