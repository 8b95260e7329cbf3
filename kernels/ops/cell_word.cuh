// The totals of a cell that are one word: counts, extremes and `combine`. They have the same
// members as a CellSum.
#ifndef GPUPRIM_KERNELS_OPS_CELL_WORD_CUH
#define GPUPRIM_KERNELS_OPS_CELL_WORD_CUH

#include "kernels/lib/block.cuh"
#include "kernels/ops/cell_table.cuh"
#include "kernels/ops/statistics.cuh"

template <class Value, int KIND_OF_TOTAL> struct CellWord {
  static constexpr bool COUNTS = KIND_OF_TOTAL <= TOTAL_NANS,
                        COMBINES = KIND_OF_TOTAL == TOTAL_COMBINED;
  static constexpr bool IS_PLACED = KIND_OF_TOTAL == TOTAL_LEAST || KIND_OF_TOTAL == TOTAL_GREATEST;
  // Shared memory has no atomics of 64 bits, so there the extreme of an f32 has 32.
  static constexpr bool IS_SINGLE = !COUNTS && !COMBINES && is_same<Value, f32>;
  static constexpr int BOUND = LOWEST + KIND_OF_TOTAL - (IS_PLACED ? TOTAL_LEAST : TOTAL_LOWEST);
  using Word = Either<COUNTS || IS_SINGLE, u32, u64>;

  UserCombine user; // it keeps the identity
  u32 first_word = 0;
  Word kept = 0;

  static constexpr u32 words = sizeof(Word) / 4, SIGN = 1U << 31;

  DEVICE Word word_of(Value value) const {
    if constexpr (COUNTS)
      return KIND_OF_TOTAL == TOTAL_TAKEN || is_nan(value);
    else if constexpr (COMBINES)
      return to_bits(user.combine(user.so_far, UserCombine::Type(value))) ^ to_bits(user.so_far);
    else if constexpr (IS_SINGLE)
      return single_bound(IS_PLACED ? value + 0 : value);
    else
      return bound_of(BOUND, KIND<Value>, to_bits(IS_PLACED ? value + Value(0) : value));
  }

  // As bound_of.
  static DEVICE u32 single_bound(f32 value) {
    const u32 bits = bit_cast<u32>(value), code = bits ^ (u32(i32(bits) >> 31) | SIGN);
    return is_nan(value) ? ~0U : BOUND == LARGEST ? bits & ~SIGN : BOUND == LOWEST ? ~code : code;
  }

  static DEVICE u64 in_plane(Word word) {
    if constexpr (IS_SINGLE) {
      const u32 code = BOUND == LOWEST ? ~word : word;
      const u32 bits = BOUND == LARGEST ? word : code ^ (u32(i32(~code) >> 31) | SIGN);
      return bound_of(BOUND, KIND_REAL, to_bits(bit_cast<f32>(bits)));
    } else {
      return word;
    }
  }

  DEVICE Word operator()(Word a, Word b) const {
    const u64 identity = to_bits(user.so_far);
    if constexpr (COMBINES)
      return user({a ^ identity, 1}, {b ^ identity, 1}).value ^ identity;
    else
      return COUNTS ? a + b : max(a, b);
  }

  // Gives whether an extreme has moved.
  template <class Stored> DEVICE bool merge_into(Stored *at, Stored word) const {
    if constexpr (COUNTS) {
      atomicAdd(at, word);
    } else if constexpr (COMBINES) {
      for (Word before = *at, found;
           (found = atomicCAS(at, before, (*this)(before, word))) != before;)
        before = found;
    } else {
      return word > *at && atomicMax(at, word) < word;
    }
    return false;
  }

  DEVICE Word *in_table(const CellTable &table, u32 place) const {
    return reinterpret_cast<Word *>(table.words + first_word * table.pitch) + place;
  }

  DEVICE void add_word(const Cells &cells, const Total &total, u32 cell, Word word) const {
    if (word && merge_into(cell_word(&cells, total.plane, cell), in_plane(word)) && IS_PLACED)
      *cell_word(&cells, total.plane + 1, cell) = 0;
  }

  DEVICE void clear(const CellTable &table, u32 place) const { *in_table(table, place) = 0; }

  template <u32 N>
  DEVICE void add(const Cells &cells, const Total &total, const CellTable &table,
                  const u32 (&places)[N], const u32 (&of_item)[N], const Value (&values)[N],
                  const bool (&takes)[N]) const {
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      const Word word = takes[i] ? word_of(values[i]) : 0;
      if (CACHED && places[i] == NO_CELL)
        add_word(cells, total, of_item[i], word);
      else if (IS_SINGLE && !CACHED) // some lane would pass a test nearly every time
        atomicMax(in_table(table, places[i]), word);
      else if (word)
        merge_into(in_table(table, places[i]), Word(COUNTS ? 1 : word));
    }
  }

  DEVICE void drain(const Cells &cells, const Total &total, const CellTable &table, u32 slot,
                    u32 cell) const {
    Word all = 0;
    table.each_copy(slot, [&](u32 place) {
      all = (*this)(all, *in_table(table, place));
      if (CACHED)
        clear(table, place);
    });
    // To look first would make each wait for a load.
    if (!COUNTS && !COMBINES && !IS_PLACED && all)
      atomicMax(cell_word(&cells, total.plane, cell), in_plane(all));
    else
      add_word(cells, total, cell, all);
  }

  template <u32 N> DEVICE void keep(const Value (&values)[N], const bool (&takes)[N]) {
#pragma unroll
    for (u32 i = 0; i < N; i++)
      kept = takes[i] ? (*this)(kept, word_of(values[i])) : kept;
  }

  // The whole warp calls it.
  DEVICE void release(const Cells &cells, const Total &total, u32 cell) {
    const Word all = warp_reduce(kept, *this);
    if (threadIdx.x % WARP == 0)
      add_word(cells, total, cell, all);
    kept = 0;
  }

  // Once the extreme of a batch is known.
  DEVICE void locate(const Cells &cells, const Total &total, u32 cell, Value value,
                     u64 position) const {
    u64 *place = cell_word(&cells, total.plane + 1, cell);
    if (in_plane(word_of(value)) == *cell_word(&cells, total.plane, cell) && ~position > *place)
      atomicMax(place, ~position);
  }
};

#endif
