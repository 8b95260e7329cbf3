// A batch on its way into cells, in the launch that the macro PHASE names. A survey finds how many
// groups and limbs the cells need; after the adding, the positions of extremes are located.
#ifndef GPUPRIM_KERNELS_SCHEDULE_CELLS_CUH
#define GPUPRIM_KERNELS_SCHEDULE_CELLS_CUH

#include "kernels/common/split.h"
#include "kernels/ops/cell_totals.cuh"
#include "kernels/schedule/element_groups.cuh"
#include "kernels/schedule/runs.cuh"
#ifdef PARTS
#include "kernels/schedule/split_cells.cuh"
#endif

// From one of a thread's items to the next.
constexpr u32 ITEM_STRIDE = PHASE == PHASE_SPLIT ? BLOCK_THREADS : 1;

// It goes to the batch's scratch.
template <class Reader, class Enter>
DEVICE void survey_cells(const Reader &loader, const Batch &batch, Enter enter,
                         CellTotals &totals) {
  u64 keys = 0;
  for_each_run(loader, batch, enter, [&](const auto &items) {
    totals.look_at(items);
#pragma unroll
    for (u32 i = 0; GROUPS_OF == GROUPS_OF_KEYS && i < sizeof items.selected; i++)
      keys = max(keys, items.selected[i] ? whole_key(key_in(items.values[i])) + 1 : 0);
  });
  const auto report = [&](u32 word, u64 found) {
    found = warp_reduce(found, [](u64 a, u64 b) { return max(a, b); });
    if (threadIdx.x % WARP == 0 && found)
      atomicMax(static_cast<u64 *>(batch.scratch) + word, found);
  };
  report(0, keys);
  totals.each_sum([&](auto &sum, auto declared) {
    report(1 + 2 * declared.NUMBER, sum.range.below_least);
    report(2 + 2 * declared.NUMBER,
           sum.range.past_greatest ? sum.range.past_greatest + sum.DIGITS : 0);
  });
}

// A group has GROUP_CELLS cells. find_slots(items, use) calls use(i, slot) for each selected item.
template <u32 GROUP_CELLS, class FindSlots>
DEVICE void take_cells(const Batch &batch, [[maybe_unused]] const Split &split, const Cells &cells,
                       const GroupSource &source, const Numbers &numbers, FindSlots find_slots) {
  extern __shared__ uint4 shared[];
  const Loader of_any_group(batch.data, numbers);
  CellTotals totals{cells, make_totals(numbers)};
  ElementGroups groups{source, batch.first, cells.groups};
  const auto loader = by_groups(of_any_group, groups);
  u32 outside = 0;
  const auto enter = [&](u32 begin, u32 end, bool is_near) { groups.enter(begin, end, is_near); };
  const auto with_cells_of = [&](CellSlice slice, const auto &items, auto use) {
    constexpr u32 N = sizeof items.selected;
    u32 of_item[N] = {}, group[N];
    bool wanted[N] = {};
    groups.find(items, group);
    find_slots(items, [&](u32 i, u32 slot) { of_item[i] = group[i] * GROUP_CELLS + slot; });
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      const bool is_inside = GROUPS_OF == GROUPS_OF_ALL || group[i] < cells.groups;
      wanted[i] =
          items.selected[i] && is_inside && (!SLICED || of_item[i] - slice.first < slice.count);
      outside += items.selected[i] && !is_inside;
    }
    use(of_item, wanted);
  };
  const auto with_cells = [&](const auto &items, auto use) {
    with_cells_of(cells.slice, items, use);
  };
  const auto report_outside = [&] {
    outside = warp_reduce(outside, Plus());
    if (threadIdx.x % WARP == 0 && outside && !cells.slice.first)
      atomicAdd(cells.words, u64(outside));
  };
  const auto lay_out = [&](CellTotals &own, CellSlice slice) {
    // A multiplier near the golden section keeps the sample out of step with any period.
    const auto sample = of_any_group.item(u32(u64(threadIdx.x * 0x9e3779b9U) * batch.count >> 32));
    if (PHASE == PHASE_ADD)
      prefetch_first_run(of_any_group, batch);
    own.look_at(sample);
    CommonCell commonest;
    if constexpr (CellTable::COMMON_COPIES)
      with_cells_of(slice, sample, [&](auto &of_item, auto &wanted) {
        commonest = own.commonest_of(*wanted ? *of_item : NO_CELL);
      });
    outside = 0;
    return own.lay_out(reinterpret_cast<u32 *>(shared), slice, commonest);
  };

  if constexpr (PHASE == PHASE_SURVEY) {
    survey_cells(
        loader, batch,
        [&](u32 begin, u32 end, bool) {
          if (Expressions::KNOWS_GROUP)
            enter(begin, end, false);
        },
        totals);
  } else if constexpr (PHASE == PHASE_LOCATE) {
    for_each_run(loader, batch, enter, [&](const auto &items) {
      with_cells(items, [&](auto &of_item, auto &wanted) {
        totals.locate(items, of_item, wanted, batch.first);
      });
    });
#ifdef PARTS
  } else if constexpr (PHASE == PHASE_SPLIT) {
    split_cells(loader, batch.count, split, shared, with_cells);
    report_outside();
  } else if constexpr (PHASE == PHASE_ADD_PARTS) {
    add_parts(split, cells, numbers, lay_out);
#endif
  } else {
    CellTable table = lay_out(totals, cells.slice);
    // Most tiles of segments lie in one.
    constexpr bool KEEPS_TILES = GROUP_CELLS == 1 && GROUPS_OF == GROUPS_OF_OFFSETS;
    const auto add = [&](const auto &items) {
      with_cells(items,
                 [&](auto &of_item, auto &wanted) { totals.add(table, items, of_item, wanted); });
    };
    for_each_run(
        loader, batch,
        [&](u32 begin, u32 end, bool is_near) {
          const bool is_one = groups.enter(begin, end, is_near);
          if (!KEEPS_TILES)
            return true;
          if (!is_one || groups.passed - 1 >= cells.groups)
            return false;
          if (totals.kept_cell != groups.passed - 1) {
            totals.release();
            totals.kept_cell = groups.passed - 1;
          }
          return true;
        },
        [&](const auto &items) {
          if constexpr (KEEPS_TILES)
            totals.template keep<true>(table, items, items.selected);
          else
            add(items);
        },
        add, [&] { totals.leave(table); });
    totals.release();
    totals.drain(table);
    report_outside();
  }
}

#endif
