// The exact sum of each cell, or that of its squares. A value is cut into reals, its pieces, and
// each goes to the nearest place that holds it without rounding: the thread's registers, a window
// of digits in shared memory, or the cell's limbs.
#ifndef GPUPRIM_KERNELS_OPS_CELL_SUM_CUH
#define GPUPRIM_KERNELS_OPS_CELL_SUM_CUH

#include "kernels/lib/block.cuh"
#include "kernels/lib/sort.cuh"
#include "kernels/ops/cell_table.cuh"
#include "kernels/ops/samples.cuh"

// Adds units * 2^bit. What lies past the last limb's 64 bits has cancelled by the end.
static __device__ __noinline__ void add_to_limbs(const Cells &cells, const Total &total, u32 cell,
                                                 i64 units, i32 bit) {
  const u64 size = units < 0 ? -u64(units) : u64(units);
  u64 part = u32(size << (bit & 31)), rest = size >> (32 - (bit & 31));
  const i32 last = total.limbs - 1;
#pragma unroll 1
  for (i32 limb = (bit >> 5) - total.first_limb; (part || rest) && limb <= last + 1; limb++) {
    part <<= limb > last ? 32 : 0;
    if (part)
      add_to_global(cell_word(&cells, total.plane + 1 + min(limb, last), cell),
                    units < 0 ? -part : part);
    part = u32(rest);
    rest >>= 32;
  }
}

// `shift` is added to the number of each of its bits.
static __device__ __noinline__ void add_real_to_limbs(const Cells &cells, const Total &total,
                                                      u32 cell, f64 value, i32 shift) {
  if (!is_finite(value)) {
    u64 *seen = cell_word(&cells, total.plane, cell);
    if (!(*seen & seen_in(value)))
      atomicOr(seen, u64(seen_in(value)));
    return;
  }
  const i32 exponent = i32(bit_cast<u64>(value) >> 52 & 0x7ff);
  const i64 size = i64(bit_cast<u64>(value) << 12 >> 12) + (exponent ? 1LL << 52 : 0);
  add_to_limbs(cells, total, cell, value < 0 ? -size : size, max(exponent, 1) + shift);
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
  // scale of an f32 must be normal, and the words of a fast sum finite as f64s.
  static constexpr i32 SHIFT = IS_SINGLE ? EXACT_BIAS - 150 : SQUARED ? EXACT_BIAS : 0;
  static constexpr i32 MOST_EXPONENT = IS_SINGLE ? 253 : IS_FAST ? 1900 : 2046;
  // A word is a digit plus this, so that a sum that hovers about 0 does not keep borrowing.
  static constexpr u32 EMPTY_WORD = 1U << 31;

  BitRange range = {};
  u32 first_word = 0, words = LEAST_WORDS;
  i32 base = 0;          // the exponent field whose lowest bit is that of the first word
  u32 span = 0;          // of the exponents that the window takes
  f64 high = 0, low = 0; // of the cell that is kept in registers

  static DEVICE bool is_short_whole(Value value) {
    return magnitude(Stored<Value>(value)) >> 52 == 0;
  }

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
      const bool is_short = is_short_whole(value);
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

  static DEVICE void add_real(const Cells &cells, const Total &total, u32 cell, f64 value,
                              i32 shift = 0) {
    if (value == 0)
      return;
    if (IS_FAST)
      atomicAdd(reinterpret_cast<f64 *>(cell_word(&cells, total.plane, cell)), value);
    else
      add_real_to_limbs(cells, total, cell, value, shift + (SQUARED ? SHIFT : 0));
  }

  // In units of that word of the window.
  DEVICE void add_units(const Cells &cells, const Total &total, u32 cell, i64 units,
                        u32 word) const {
    const i32 bit = base + SHIFT + 32 * i32(word);
    if (IS_FAST)
      add_real(cells, total, cell, times_power_of_two(f64(units), bit - EXACT_BIAS));
    else
      add_to_limbs(cells, total, cell, units, bit);
  }

  // A word that begins with a piece's exponent field, and is 0 only if the piece is.
  static constexpr u32 FIELD_AT = IS_SINGLE ? 24 : 21;
  static DEVICE u32 size_of(Piece piece) {
    const u64 bits = bit_cast<Bits<Piece>>(piece);
    return IS_SINGLE ? u32(bits) * 2 : u32(bits >> 32) * 2 | (u32(bits) != 0);
  }

  DEVICE u32 above_base(Piece piece) const {
    return max(size_of(piece), u32(base) << FIELD_AT) - (u32(base) << FIELD_AT);
  }

  template <u32 N> DEVICE bool fit(const u32 (&places)[N], const Piece (&pieces)[N]) const {
    u32 least = ~0U, greatest = 0;
    bool have_places = true;
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      least = min(least, size_of(pieces[i]) - 1);
      greatest = max(greatest, size_of(pieces[i]));
      have_places &= !CACHED || places[i] != NO_CELL;
    }
    return have_places && least >= (u32(base) << FIELD_AT) - 1 &&
           greatest < (base + span) << FIELD_AT;
  }

  // In two's complement and the units of its word: the lowest 32 bits, and the rest.
  DEVICE void cut(Piece piece, u32 word, u32 &digit, i64 &rest) const {
    if constexpr (IS_SINGLE) {
      const f32 scale = bit_cast<f32>((u32(254 - base) << 23) - (word << 28));
      const i64 units = i64(piece * scale * 0x1p23f);
      digit = u32(units);
      rest = units >> 32;
    } else {
      const i64 size = piece == 0 ? 0 : i64(bit_cast<u64>(piece) << 12 >> 12) | 1LL << 52,
                units = piece < 0 ? -size : size;
      const u32 at = above_base(piece) >> FIELD_AT, upper = u32(units >> 32);
      digit = u32(units) << at % 32;
      rest = i64(u64(__funnelshift_l(upper, u32(units >> 63), at)) << 32 |
                 __funnelshift_l(u32(units), upper, at));
    }
  }

  // For pieces that fit. Each digit goes in with the carry of the one before. There is no branch
  // between the atomics, so none waits for another piece's.
  template <u32 N, bool HAS_LEAST_WORDS = false>
  DEVICE void add_to_window(const Cells &cells, const Total &total, const CellTable &table,
                            const u32 (&places)[N], const u32 (&of_item)[N],
                            const Piece (&pieces)[N]) const {
    const auto word_for = [&](Piece piece) {
      return HAS_LEAST_WORDS ? 0 : above_base(piece) >> FIELD_AT >> 5;
    };
    u32 *word[N], digit[N], wrapped = 0;
    i64 rest[N];
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      word[i] = table.words + (first_word + word_for(pieces[i])) * table.pitch + places[i];
      cut(pieces[i], word_for(pieces[i]), digit[i], rest[i]);
    }
#pragma unroll
    for (u32 step = 0; step < LEAST_WORDS; step++)
#pragma unroll
      for (u32 i = 0; i < N; i++) {
        const u32 before = atomicAdd(word[i] + step * table.pitch, digit[i]);
        if (step + 1 < LEAST_WORDS) {
          const u64 next = plus_carry(u64(rest[i]), before, digit[i]);
          digit[i] = u32(next);
          rest[i] = i64(next) >> 32;
        } else {
          // The last digit has a sign, so its word may wrap either way.
          wrapped |= digit[i] = u32((i64(before) + i32(digit[i])) >> 32);
        }
      }
    if (!wrapped)
      return;
#pragma unroll
    for (u32 i = 0; i < N; i++)
      if (digit[i])
        add_units(cells, total, of_item[i], i32(digit[i]), word_for(pieces[i]) + LEAST_WORDS);
  }

  DEVICE void add_piece(const Cells &cells, const Total &total, const CellTable &table, u32 place,
                        u32 cell, Piece piece) const {
    if (fit<1>({place}, {piece}))
      add_to_window<1>(cells, total, table, {place}, {cell}, {piece});
    else
      add_real(cells, total, cell, piece);
  }

  // What is not to be added is 0.
  template <u32 N>
  DEVICE void add(const Cells &cells, const Total &total, const CellTable &table,
                  const u32 (&places)[N], const u32 (&of_item)[N], Value (&values)[N]) const {
    if constexpr (!SQUARED || is_same<Value, f32>) {
      Piece pieces[N];
      bool are_whole = true;
#pragma unroll
      for (u32 i = 0; i < N; i++) {
        pieces[i] = SQUARED ? Piece(values[i]) * Piece(values[i]) : Piece(values[i]);
        if constexpr (!is_real<Value>)
          are_whole &= is_short_whole(values[i]);
      }
      if (are_whole && fit(places, pieces))
        return IS_SINGLE && !CACHED && span <= 32
                   ? add_to_window<N, true>(cells, total, table, places, of_item, pieces)
                   : add_to_window(cells, total, table, places, of_item, pieces);
    }
    u64 homes[N];
#pragma unroll
    for (u32 i = 0; i < N; i++)
      homes[i] = u64(of_item[i]) << 32 | places[i];
#pragma unroll 1
    for (u32 turn = 0; turn < N; turn++) {
      const u64 home = take_first(homes);
      const u32 place = u32(home), cell = u32(home >> 32);
      each_piece(
          take_first(values),
          [&](Piece piece) { add_piece(cells, total, table, place, cell, piece); },
          [&](f64 piece, i32 shift) { add_real(cells, total, cell, piece, shift); });
    }
  }

  DEVICE void drain(const Cells &cells, const Total &total, const CellTable &table, u32 slot,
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

  // Adding the error is exact if rounding up and down agree, which they never do on NaN.
  static DEVICE bool absorbs(f64 &high, f64 &low, f64 value) {
    const f64 error = error_of_sum(high, value), up = __dadd_ru(low, error);
    if (IS_FAST ? !is_finite(error) : up != __dadd_rd(low, error))
      return false;
    high += value;
    low = up;
    return true;
  }

  // What is not to be added is 0.
  template <u32 N>
  DEVICE void keep(const Cells &cells, const Total &total, CellTable &table, u32 cell,
                   Value (&values)[N]) {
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
#pragma unroll 1
    for (u32 turn = 0; turn < N; turn++)
      each_piece(
          take_first(values),
          [&](Piece piece) {
            if (!absorbs(high, low, piece))
              add_piece(cells, total, table, table.place_of(cell), cell, piece);
          },
          [&](f64 piece, i32 shift) { add_real(cells, total, cell, piece, shift); });
  }

  static __device__ __noinline__ void add_warp(const Cells &cells, const Total &total, u32 cell,
                                               f64 high, f64 low) {
    const u32 lane = threadIdx.x % WARP;
    f64 down = __dadd_rd(high, low), up = __dadd_ru(high, low);
#pragma unroll
    for (u32 step = WARP / 2; step; step /= 2) {
      down = __dadd_rd(down, shuffle_down(down, step));
      up = __dadd_ru(up, shuffle_down(up, step));
    }
    if (__any_sync(ALL_LANES, lane == 0 && up - down == 0)) {
      if (lane == 0)
        add_real(cells, total, cell, up);
      return;
    }
#pragma unroll 1
    for (u32 step = WARP / 2; step; step /= 2) {
      const f64 others[] = {shuffle_down(high, step), shuffle_down(low, step)};
      for (const f64 other : others)
        if (lane < step && !absorbs(high, low, other))
          add_real(cells, total, cell, other);
    }
    if (lane == 0) {
      add_real(cells, total, cell, high);
      add_real(cells, total, cell, low);
    }
  }

  // The whole warp calls it.
  DEVICE void release(const Cells &cells, const Total &total, u32 cell) {
    add_warp(cells, total, cell, high, low);
    high = low = 0;
  }
};

#endif
