// The exact sum of each cell, or that of its squares. A value is cut into reals, its pieces, and
// each goes to the nearest place that holds it without rounding: the thread's registers, a window
// of digits in shared memory, or the cell's limbs.
#ifndef GPUPRIM_KERNELS_OPS_CELL_SUM_CUH
#define GPUPRIM_KERNELS_OPS_CELL_SUM_CUH

#include "kernels/lib/block.cuh"
#include "kernels/ops/cell_table.cuh"
#include "kernels/ops/samples.cuh"

// Adds units * 2^bit to the limbs that follow `seen`. What lies past the last limb's 64 bits has
// cancelled by the end.
static __device__ __noinline__ void add_to_limbs(u64 *seen, u32 pitch, Total total, i64 units,
                                                 i32 bit) {
  const u64 size = units < 0 ? -u64(units) : u64(units), upper = size >> (32 - (bit & 31));
  const u64 parts[] = {u32(size << (bit & 31)), u32(upper), upper >> 32};
#pragma unroll
  for (i32 i = 0; i < 3; i++) {
    const i32 limb = (bit >> 5) + i - total.first_limb, last = total.limbs - 1;
    const u64 part = limb <= last ? parts[i] : limb == last + 1 ? parts[i] << 32 : 0;
    if (part)
      atomicAdd(seen + u64(1 + min(limb, last)) * pitch, units < 0 ? -part : part);
  }
}

// `shift` is added to the number of each of its bits.
static __device__ __noinline__ void add_real_to_limbs(u64 *seen, u32 pitch, Total total, f64 value,
                                                      i32 shift) {
  if (!is_finite(value)) {
    if (!(*seen & seen_in(value)))
      atomicOr(seen, u64(seen_in(value)));
    return;
  }
  const i32 exponent = i32(bit_cast<u64>(value) >> 52 & 0x7ff);
  const i64 size = i64(bit_cast<u64>(value) << 12 >> 12) + (exponent ? 1LL << 52 : 0);
  add_to_limbs(seen, pitch, total, value < 0 ? -size : size, max(exponent, 1) + shift);
}

// The lowest bits of some pieces, as their numbers among the limbs.
struct BitRange {
  u32 below_least, past_greatest; // the complement of the least, so that 0 is none

  DEVICE void add(u32 bit) { *this = (*this)(*this, {~bit, bit + 1}); }
  DEVICE BitRange operator()(BitRange a, BitRange b) const {
    return {max(a.below_least, b.below_least), max(a.past_greatest, b.past_greatest)};
  }
};

template <class Value, int KIND> struct CellSum {
  static constexpr bool SQUARED = KIND == TOTAL_SQUARES, IS_FAST = KIND == TOTAL_FAST_SUM;
  using Piece = Either<is_same<Value, f32> && !SQUARED, f32, f64>;
  static constexpr bool IS_SINGLE = is_same<Piece, f32>;
  static constexpr u32 DIGITS = IS_SINGLE ? 24 : 53, LEAST_WORDS = IS_SINGLE ? 2 : 3;
  // From a piece's exponent field to its lowest bit, and the fields that a window may have. The
  // words of a fast sum must be finite as f64s.
  static constexpr i32 SHIFT = IS_SINGLE ? EXACT_BIAS - 150 : SQUARED ? EXACT_BIAS : 0;
  static constexpr i32 MOST_EXPONENT = IS_SINGLE ? 254 : IS_FAST ? 1900 : 2046;
  // A word is a digit plus this, so that a sum that hovers about 0 does not keep borrowing.
  static constexpr u32 EMPTY_WORD = 1U << 31;

  BitRange range = {};
  u32 first_word = 0, words = LEAST_WORDS;
  i32 base = 0;          // the exponent field whose lowest bit is that of the first word
  u32 span = 0;          // of the exponents that the window takes
  f64 high = 0, low = 0; // of the cell that is kept in registers

  // Calls usual(piece), or rare(piece, shift) for one whose bits count from elsewhere.
  template <class Usual, class Rare>
  static DEVICE void each_piece(Value value, Usual usual, Rare rare) {
    const auto product = [](f64 a, f64 b, auto use) {
      use(a * b);
      use(fma(a, b, -(a * b)));
    };
    if constexpr (is_real<Value> && !SQUARED) {
      usual(value);
    } else if constexpr (is_same<Value, f32>) {
      usual(f64(value) * f64(value));
    } else if constexpr (is_real<Value>) {
      const int unit = value == 0 ? PLAIN_UNIT : unit_for(fabs(value));
      const f64 scaled = value * per_unit(unit);
      if (unit == PLAIN_UNIT)
        product(value, value, usual);
      else if (is_finite(value))
        product(scaled, scaled, [&](f64 piece) { rare(piece, 1200 * unit); });
      else
        rare(fabs(value), 0);
    } else {
      const bool is_short = magnitude(Stored<Value>(value)) >> 52 == 0;
      const f64 lower = is_short ? 0 : u32(value),
                upper = f64(is_short ? value : value - u32(value));
#pragma unroll 1
      for (u32 i = 0; i < (is_short ? 1 : 2 + SQUARED); i++)
        if constexpr (SQUARED)
          product(i == 2 ? lower : upper, i == 0 ? upper : i == 1 ? 2 * lower : lower, usual);
        else
          usual(i ? lower : upper);
    }
  }

  static DEVICE i32 exponent_of(Piece piece) {
    return i32(bit_cast<Bits<Piece>>(piece) << 1 >> DIGITS);
  }

  DEVICE void look_at(Value value) {
    const auto note = [&](Piece piece, i32 shift) {
      if (piece != 0 && is_finite(piece))
        range.add(u32(max(max(exponent_of(piece), 1) + SHIFT + shift, 0)));
    };
    each_piece(
        value, [&](Piece piece) { note(piece, 0); },
        [&](f64 piece, i32 shift) { note(Piece(piece), shift); });
  }

  // With a margin for what the sample has missed.
  DEVICE u32 wanted_words() const {
    constexpr u32 MARGIN = 10;
    return LEAST_WORDS +
           (range.past_greatest ? (range.past_greatest - ~range.below_least + MARGIN) / 32 : 0);
  }

  // Small values are the more often missed, so most of what is spare goes below the sample.
  DEVICE void place_window() {
    span = min(32 * (words - LEAST_WORDS + 1), u32(MOST_EXPONENT));
    const i32 end =
                  range.past_greatest ? i32(range.past_greatest) - SHIFT : (MOST_EXPONENT + 1) / 2,
              spare = i32(span) - i32(range.past_greatest - ~range.below_least);
    base = max(min(end + max(spare / 4, 1), MOST_EXPONENT + 1) - i32(span), 1);
  }

  DEVICE void clear(const CellTable &table, u32 place) const {
    for (u32 word = 0; word < words; word++)
      table.words[(first_word + word) * table.pitch + place] = EMPTY_WORD;
  }

  static DEVICE void add_real(const Cells &cells, Total total, u32 cell, f64 value, i32 shift = 0) {
    if (value == 0)
      return;
    u64 *first = cell_word(&cells, total.plane, cell);
    if (IS_FAST)
      atomicAdd(reinterpret_cast<f64 *>(first), value);
    else
      add_real_to_limbs(first, cells.pitch, total, value, shift + (SQUARED ? SHIFT : 0));
  }

  // In units of that word of the window.
  DEVICE void add_units(const Cells &cells, Total total, u32 cell, i64 units, u32 word) const {
    const i32 bit = base + SHIFT + 32 * i32(word);
    if (IS_FAST)
      add_real(cells, total, cell, times_power_of_two(f64(units), bit - EXACT_BIAS));
    else
      add_to_limbs(cell_word(&cells, total.plane, cell), cells.pitch, total, units, bit);
  }

  // Its digits go in as two's complement, each with the carry of the one before.
  DEVICE void add_piece(const Cells &cells, Total total, const CellTable &table, u32 place,
                        u32 cell, Piece piece) const {
    const u32 at = u32(exponent_of(piece) - base);
    if (at >= span || (CACHED && place == NO_CELL))
      return add_real(cells, total, cell, piece);
    using Whole = Either<IS_SINGLE, i32, i64>;
    constexpr Whole LEADING = Whole(1) << (DIGITS - 1);
    const Whole size = (bit_cast<Whole>(piece) & (LEADING - 1)) | LEADING,
                units = piece < 0 ? -size : size;
    const u32 lower = u32(units), upper = u32(i64(units) >> 32), sign = u32(i64(units) >> 63);
    u32 *word = table.words + (first_word + at / 32) * table.pitch + place;
    const u32 first = lower << at % 32;
    u64 rest = u64(__funnelshift_l(upper, sign, at)) << 32 | __funnelshift_l(lower, upper, at);
    rest += atomicAdd(word, first) > ~first;
    if (!IS_SINGLE)
      rest = (rest >> 32) + (atomicAdd(word += table.pitch, u32(rest)) > ~u32(rest));
    const u32 before = atomicAdd(word + table.pitch, u32(rest));
    if ((before + u32(rest) < before) != (i32(rest) < 0))
      add_units(cells, total, cell, i32(rest) < 0 ? -1 : 1, at / 32 + LEAST_WORDS);
  }

  DEVICE void add(const Cells &cells, Total total, const CellTable &table, u32 place, u32 cell,
                  Value value) const {
    each_piece(
        value, [&](Piece piece) { add_piece(cells, total, table, place, cell, piece); },
        [&](f64 piece, i32 shift) { add_real(cells, total, cell, piece, shift); });
  }

  DEVICE void drain(const Cells &cells, Total total, const CellTable &table, u32 slot,
                    u32 cell) const {
#pragma unroll 1
    for (u32 word = 0; word < words; word++) {
      u32 *copies = table.words + (first_word + word) * table.pitch;
      i64 units = 0;
      table.each_copy(slot, [&](u32 place) {
        units += i32(copies[place] - EMPTY_WORD);
        if (CACHED)
          copies[place] = EMPTY_WORD;
      });
      if (units)
        add_units(cells, total, cell, units, word);
    }
  }

  // Knuth's TwoSum gives the error of the first addition. That of the second is 0 if rounding up
  // and down agree, which they never do on NaN.
  DEVICE bool absorbs(f64 value) {
    const f64 sum = high + value, from_value = sum - high;
    const f64 error = (high - (sum - from_value)) + (value - from_value),
              up = __dadd_ru(low, error);
    if (IS_FAST ? !is_finite(error) : up != __dadd_rd(low, error))
      return false;
    high = sum;
    low = up;
    return true;
  }

  // What is not to be added is 0.
  template <u32 N>
  DEVICE void keep(const Cells &cells, Total total, CellTable &table, u32 cell,
                   const Value (&values)[N]) {
    if constexpr (IS_SINGLE) {
      f64 down = high, up = high;
#pragma unroll
      for (const Value value : values) {
        down = __dadd_rd(down, f64(value));
        up = __dadd_ru(up, f64(value));
      }
      if (up - down == 0) {
        high = up;
        return;
      }
    }
#pragma unroll
    for (const Value value : values)
      each_piece(
          value,
          [&](Piece piece) {
            if (!absorbs(piece))
              add_piece(cells, total, table, table.place_of(cell), cell, piece);
          },
          [&](f64 piece, i32 shift) { add_real(cells, total, cell, piece, shift); });
  }

  // The whole warp calls it.
  DEVICE void release(const Cells &cells, Total total, u32 cell) {
    const u32 lane = threadIdx.x % WARP;
#pragma unroll 1
    for (u32 step = WARP / 2; step; step /= 2) {
      const f64 others[] = {shuffle_down(high, step), shuffle_down(low, step)};
      for (const f64 other : others)
        if (lane < step && !absorbs(other))
          add_real(cells, total, cell, other);
    }
    if (lane == 0) {
      add_real(cells, total, cell, high);
      add_real(cells, total, cell, low);
    }
    high = low = 0;
  }
};

#endif
