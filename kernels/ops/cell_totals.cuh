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
  // Equal addresses do not slow an increment in shared memory.
  static constexpr bool NEVER_QUEUES = KIND <= TOTAL_NANS && !CACHED;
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
  u32 kept_cell = NO_CELL, latest_cell = NO_CELL, turn = 0, rest = 1;

  // Where runs of one cell are short. Between tiles a change is cheaper, as no loads are in flight.
  static constexpr bool CHOOSES_OFTEN = CACHED || GROUPS_OF == GROUPS_OF_OFFSETS;

  // Calls use(total, TotalAt<T>(), its place in the planes) for each that the GPU keeps.
  template <class Use> DEVICE void each(Use use) {
    each_index<TOTAL_COUNT>([&](auto t) {
      constexpr u32 T = decltype(t)::VALUE;
      if constexpr (TotalAt<T>::KIND != TOTAL_MAGNITUDE)
        use(get<T>(of), TotalAt<T>(), cells.totals[T]);
    });
  }

  template <class Use> DEVICE void each_sum(Use use) {
    each([&](auto &total, auto declared, const Total &) {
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

  // Of the cells of the block's threads, that which most lanes of one warp have. A few of the
  // lowest bits tell them apart well enough.
  static DEVICE CommonCell commonest_of(u32 cell) {
    const u64 same = __popc(lanes_with_same<12>(cell)), lanes = cell == NO_CELL ? 0 : same;
    const u64 most =
        block_reduce_to_all(lanes << 32 | cell, [](u64 a, u64 b) { return max(a, b); });
    return {u32(most), u32(most >> 32)};
  }

  // Sizes the windows to what the block's threads have looked at. The whole block calls it.
  DEVICE CellTable lay_out(u32 *shared, CellSlice slice, CommonCell commonest) {
    __shared__ BitRange ranges[TOTAL_COUNT];
    each_sum([&](auto &sum, auto declared) {
      const BitRange all = block_reduce(sum.range, BitRange());
      if (threadIdx.x == 0)
        ranges[declared.NUMBER] = all;
      __syncthreads();
      sum.range = ranges[declared.NUMBER];
    });
    u32 needed = CellTable::TAG_WORDS, sums = 0;
    each([&](auto &total, auto, const Total &) { needed += total.words; });
    each_sum([&](auto &, auto) { sums++; });
    u32 spare = max(CellTable::most_words(slice.count), needed) - needed;
    each_sum([&](auto &sum, auto) {
      const u32 more = min(sum.wanted_words() - sum.words, spare / sums--);
      sum.words += more;
      spare -= more;
      sum.place_window();
    });
    u32 words = CellTable::TAG_WORDS;
    each([&](auto &total, auto, const Total &) {
      total.first_word = words;
      words += total.words;
    });
    const CellTable table(shared, slice, words, commonest);
#pragma unroll 1
    for (u32 place = table.thread(); place < table.pitch; place += table.THREADS) {
      each([&](auto &total, auto, const Total &) { total.clear(table, place); });
      if (CACHED)
        table.words[place] = NO_CELL;
    }
    table.meet();
    return table;
  }

  DEVICE void release() {
    if (kept_cell != NO_CELL)
      each([&](auto &total, auto, const Total &place) { total.release(cells, place, kept_cell); });
    __syncwarp();
  }

  // Tries another cell if few lanes want the kept one. If none is worth keeping, keeping rests.
  DEVICE void choose_kept(const CellTable &table) {
    constexpr u32 LANES_A_COPY = 6, TURNS_AT_REST = CHOOSES_OFTEN ? 1 : 8;
    const u32 enough = LANES_A_COPY * table.copies;
    const auto votes_for = [&](u32 cell) {
      return u32(__popc(__ballot_sync(ALL_LANES, latest_cell == cell && cell != NO_CELL)));
    };
    u32 votes = votes_for(kept_cell);
    if (votes <= WARP / 2) {
      const u32 candidate = __shfl_sync(ALL_LANES, latest_cell, turn += 7),
                others = votes_for(candidate);
      if (others >=
          (GROUPS_OF == GROUPS_OF_OFFSETS ? WARP : max(enough, votes + 2 * LANES_A_COPY))) {
        release();
        kept_cell = candidate;
        votes = others;
      }
    }
    rest = votes < enough ? TURNS_AT_REST : 0;
  }

  // The whole warp calls it after each tile.
  DEVICE void leave(CellTable &table) {
    if (!CHOOSES_OFTEN && (!rest || !--rest))
      choose_kept(table);
    if (table.is_stale())
      drain(table);
  }

  // Calls use(total, declared, place, values, takes), with 0 for each value that it does not take.
  template <u32 N, class Use>
  DEVICE void each_with_values(const Items<Values, N> &items, const bool (&wanted)[N], Use use) {
    each([&](auto &total, auto declared, const Total &place) {
      using Declared = decltype(declared);
      typename Declared::Value values[N];
      bool takes[N];
#pragma unroll
      for (u32 i = 0; i < N; i++) {
        takes[i] = wanted[i] && Declared::takes(items.values[i]);
        values[i] = takes[i] ? Declared::value_in(items.values[i]) : 0;
      }
      use(total, declared, place, values, takes);
    });
  }

  // Adds items to the kept cell; with ALL, to the totals that never queue too.
  template <bool ALL, u32 N>
  DEVICE void keep(CellTable &table, const Items<Values, N> &items, const bool (&wanted)[N]) {
    each_with_values(
        items, wanted,
        [&](auto &total, auto declared, const Total &place, auto &values, auto &takes) {
          if constexpr (decltype(declared)::IS_SUM)
            total.keep(cells, place, table, kept_cell, values);
          else if constexpr (ALL || !decltype(declared)::NEVER_QUEUES)
            total.keep(values, takes);
        });
  }

  // The whole warp calls it.
  template <u32 N>
  DEVICE void add(CellTable &table, const Items<Values, N> &items, const u32 (&of_item)[N],
                  bool (&wanted)[N]) {
    u32 places[N];
    const auto add_to_table = [&](auto never_queue) {
      constexpr bool NEVER_QUEUE = decltype(never_queue)::VALUE;
#pragma unroll
      for (u32 i = 0; i < N; i++)
        places[i] = wanted[i] ? table.place_of(of_item[i]) : table.idle_place();
      if (!NEVER_QUEUE)
        table.spread_common(places);
      each_with_values(
          items, wanted,
          [&](auto &total, auto declared, const Total &place, auto &values, auto &takes) {
            if constexpr (decltype(declared)::NEVER_QUEUES != NEVER_QUEUE)
              return;
            else if constexpr (decltype(declared)::IS_SUM)
              total.add(cells, place, table, places, of_item, values);
            else
              total.add(cells, place, table, places, of_item, values, takes);
          });
    };
    if constexpr (!CACHED)
      add_to_table(Index<true>());
    latest_cell = wanted[N - 1] ? of_item[N - 1] : NO_CELL;
    if (CHOOSES_OFTEN)
      choose_kept(table);
    // Here the compiler still knows which items are wanted.
    if (!CHOOSES_OFTEN && rest)
      return add_to_table(Index<false>());
    if (!rest) {
      bool is_kept[N], any_left = false;
#pragma unroll
      for (u32 i = 0; i < N; i++) {
        is_kept[i] = wanted[i] && of_item[i] == kept_cell;
        any_left |= wanted[i] &= !is_kept[i];
      }
      keep<false>(table, items, is_kept);
      if (!__any_sync(ALL_LANES, any_left))
        return;
    }
    add_to_table(Index<false>());
  }

  DEVICE void drain(CellTable &table) {
    table.empty([&](u32 cell, u32 slot) {
      each([&](auto &total, auto, const Total &place) {
        total.drain(cells, place, table, slot, cell);
      });
    });
  }

  template <u32 N>
  DEVICE void locate(const Items<Values, N> &items, const u32 (&of_item)[N],
                     const bool (&wanted)[N], u64 first) {
    each([&](auto &total, auto declared, const Total &place) {
      if constexpr (decltype(declared)::KIND == TOTAL_LEAST ||
                    decltype(declared)::KIND == TOTAL_GREATEST) {
#pragma unroll
        for (u32 i = 0; i < N; i++)
          if (wanted[i] && declared.takes(items.values[i]))
            total.locate(cells, place, of_item[i], declared.value_in(items.values[i]),
                         first + items.index + i);
      }
    });
  }
};

#endif
