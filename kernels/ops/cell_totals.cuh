// The totals that the macro TOTALS lists, as one operator. Atomics on one address queue, so a warp
// keeps the cell that many of its lanes want in registers: the commonest key, or that of a run.
#ifndef GPUPRIM_KERNELS_OPS_CELL_TOTALS_CUH
#define GPUPRIM_KERNELS_OPS_CELL_TOTALS_CUH

#include "kernels/ops/cell_sum.cuh"
#include "kernels/ops/cell_word.cuh"

struct DeclaredTotal {
  int kind;
  u32 value;
};

constexpr DeclaredTotal DECLARED_TOTALS[] = TOTALS;
constexpr u32 TOTAL_COUNT = sizeof DECLARED_TOTALS / sizeof(DeclaredTotal);

template <u32 T> struct TotalAt {
  static constexpr u32 NUMBER = T, VALUE = DECLARED_TOTALS[T].value;
  static constexpr int KIND = DECLARED_TOTALS[T].kind;
  static constexpr bool IS_SUM = KIND >= TOTAL_FAST_SUM;
  using Value = ValueAt<VALUE>;

  static DEVICE auto make(const Numbers &numbers) {
    if constexpr (IS_SUM)
      return CellSum<Value, KIND>();
    else
      return CellWord<Value, KIND>{{numbers}};
  }

  static DEVICE Value value_in(const Values &values) { return get<VALUE>(values); }
  static DEVICE bool takes(const Values &values) {
    return KIND <= TOTAL_NANS || !(OMIT_NAN && is_nan(value_in(values)));
  }
};

DEVICE auto make_totals(const Numbers &numbers) {
  return tuple_by<TOTAL_COUNT>([&](auto t) { return TotalAt<decltype(t)::VALUE>::make(numbers); });
}

struct CellTotals {
  const Cells &cells;
  decltype(make_totals(Numbers())) of;
  u32 kept_cell = NO_CELL, turn = 0;

  // Calls use(total, TotalAt<T>(), its place in the planes) for each that the GPU keeps.
  template <class Use> DEVICE void each(Use use) {
    each_index<TOTAL_COUNT>([&](auto t) {
      constexpr u32 T = decltype(t)::VALUE;
      if constexpr (TotalAt<T>::KIND != TOTAL_MAGNITUDE)
        use(get<T>(of), TotalAt<T>(), cells.totals[T]);
    });
  }

  template <class Use> DEVICE void each_sum(Use use) {
    each([&](auto &total, auto declared, Total) {
      if constexpr (decltype(declared)::IS_SUM)
        use(total, declared);
    });
  }

  template <u32 N> DEVICE void look_at(const Items<Values, N> &items) {
#pragma unroll
    for (u32 i = 0; i < N; i++)
      if (items.selected[i])
        each_sum(
            [&](auto &sum, auto declared) { sum.look_at(declared.value_in(items.values[i])); });
  }

  // Sizes the windows to what the block's threads have looked at. The whole block calls it.
  DEVICE CellTable lay_out(u32 *shared) {
    __shared__ BitRange ranges[TOTAL_COUNT];
    each_sum([&](auto &sum, auto declared) {
      const BitRange all = block_reduce(sum.range, BitRange());
      if (threadIdx.x == 0)
        ranges[declared.NUMBER] = all;
      __syncthreads();
      sum.range = ranges[declared.NUMBER];
    });
    u32 needed = CellTable::TAG_WORDS, sums = 0;
    each([&](auto &total, auto, Total) { needed += total.words; });
    each_sum([&](auto &, auto) { sums++; });
    u32 spare = max(CellTable::most_words(cells.cells), needed) - needed;
    each_sum([&](auto &sum, auto) {
      const u32 more = min(sum.wanted_words() - sum.words, spare / sums--);
      sum.words += more;
      spare -= more;
      sum.place_window();
    });
    u32 words = CellTable::TAG_WORDS;
    each([&](auto &total, auto, Total) {
      total.first_word = words;
      words += total.words;
    });
    const CellTable table(shared, cells.cells, words);
#pragma unroll 1
    for (u32 place = table.thread(); place < table.pitch; place += table.THREADS) {
      each([&](auto &total, auto, Total) { total.clear(table, place); });
      if (CACHED)
        table.words[place] = NO_CELL;
    }
    table.meet();
    return table;
  }

  DEVICE void release() {
    if (kept_cell != NO_CELL)
      each([&](auto &total, auto, Total place) { total.release(cells, place, kept_cell); });
  }

  // Gives whether enough lanes want the kept cell, after trying another if few do.
  DEVICE bool choose_kept(u32 cell) {
    constexpr i32 WORTH_KEEPING = 4, WORTH_A_CHANGE = 12;
    const auto votes_for = [&](u32 wanted) {
      return __popc(__ballot_sync(ALL_LANES, cell == wanted && cell != NO_CELL));
    };
    const i32 votes = votes_for(kept_cell);
    if (votes >= WORTH_A_CHANGE)
      return true;
    const u32 candidate = __shfl_sync(ALL_LANES, cell, turn += 7);
    if (votes_for(candidate) < WORTH_A_CHANGE + votes)
      return votes >= WORTH_KEEPING;
    release();
    kept_cell = candidate;
    return true;
  }

  // Adds the items that are the kept cell's.
  template <u32 N>
  DEVICE void keep(CellTable &table, const Items<Values, N> &items, const bool (&is_kept)[N]) {
    each([&](auto &total, auto declared, Total place) {
      using Declared = decltype(declared);
      typename Declared::Value values[N];
#pragma unroll
      for (u32 i = 0; i < N; i++) {
        const bool takes = is_kept[i] && Declared::takes(items.values[i]);
        values[i] = takes ? Declared::value_in(items.values[i]) : 0;
        if constexpr (!Declared::IS_SUM)
          total.keep(values[i], takes);
      }
      if constexpr (Declared::IS_SUM)
        total.keep(cells, place, table, kept_cell, values);
    });
  }

  // For items that are the kept cell's if they are selected.
  template <u32 N> DEVICE void add_kept(CellTable &table, const Items<Values, N> &items) {
    keep(table, items, items.selected);
  }

  // The whole warp calls it. An item that is not to be added has NO_CELL.
  template <u32 N>
  DEVICE void add(CellTable &table, const Items<Values, N> &items, u32 (&of_item)[N]) {
    constexpr u32 ENOUGH_COPIES = 16;
    if (table.copies < ENOUGH_COPIES && choose_kept(of_item[N - 1])) {
      bool is_kept[N];
#pragma unroll
      for (u32 i = 0; i < N; i++) {
        is_kept[i] = of_item[i] == kept_cell;
        of_item[i] = is_kept[i] ? NO_CELL : of_item[i];
      }
      keep(table, items, is_kept);
    }
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      if (of_item[i] == NO_CELL)
        continue;
      const u32 at = table.place_of(of_item[i]);
      each([&](auto &total, auto declared, Total place) {
        if (declared.takes(items.values[i]))
          total.add(cells, place, table, at, of_item[i], declared.value_in(items.values[i]));
      });
    }
  }

  DEVICE void drain(CellTable &table) {
    table.empty([&](u32 cell, u32 slot) {
      each([&](auto &total, auto, Total place) { total.drain(cells, place, table, slot, cell); });
    });
  }

  template <u32 N>
  DEVICE void locate(const Items<Values, N> &items, const u32 (&of_item)[N], u64 first) {
    each([&](auto &total, auto declared, Total place) {
      if constexpr (decltype(declared)::KIND == TOTAL_LEAST ||
                    decltype(declared)::KIND == TOTAL_GREATEST) {
#pragma unroll
        for (u32 i = 0; i < N; i++)
          if (of_item[i] != NO_CELL && declared.takes(items.values[i]))
            total.locate(cells, place, of_item[i], declared.value_in(items.values[i]),
                         first + items.index + i);
      }
    });
  }
};

#endif
