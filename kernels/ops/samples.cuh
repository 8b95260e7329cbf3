// What the operators of a reduction take. In each, a thread calls add() on its samples and gets a
// part(); parts are merged by operator(), and of() finds one in a Summary. None knows which thread
// gets which samples.
#ifndef GPUPRIM_KERNELS_OPS_SAMPLES_CUH
#define GPUPRIM_KERNELS_OPS_SAMPLES_CUH

#include "kernels/common/reduce.h"
#include "kernels/load/loader.cuh"
#include "kernels/ops/float_pair.cuh"

// The values have 16 bits at most.
constexpr bool IS_NARROW = !HAS_MAP && sizeof(TYPE) <= 2;

// Items, and whether each is kept: selected, and no NaN that is to be omitted.
template <class Value, u32 N> struct Samples : Items<Value, N> {
  bool kept[N];
  Value terms[N]; // 0 for one that is not kept
  u32 kept_count = 0, nan_count = 0;

  DEVICE explicit Samples(const Items<Value, N> &items) : Items<Value, N>(items) {
    bool any_nan = false;
    each([&](u32 i) {
      kept[i] = items.selected[i] && !(OMIT_NAN && is_nan(items.values[i]));
      terms[i] = items.selected[i] ? items.values[i] : 0;
      kept_count += items.selected[i];
      any_nan |= is_nan(terms[i]);
    });
    // One instruction looks at two values, where counting and omitting take four for each.
    if (N < 4 || __builtin_expect(any_nan, false))
      each([&](u32 i) {
        // Asked as above, the answers would be kept in registers all along.
        const bool is_number = !is_real<Value> || terms[i] <= infinity<Value>();
        nan_count += !is_number;
        terms[i] = is_number || !OMIT_NAN ? terms[i] : 0;
      });
    kept_count -= OMIT_NAN ? nan_count : 0;
  }
  template <class Use> DEVICE void each(Use use) const {
#pragma unroll
    for (u32 i = 0; i < N; i++)
      use(i);
  }

  // If they are packed, and fill whole words.
  template <class Use> DEVICE void each_word(Use use) const {
    const u32 words[] = {this->vector.x, this->vector.y, this->vector.z, this->vector.w};
#pragma unroll
    for (u32 i = 0; i < 4 && i < N * sizeof(TYPE) / 4; i++)
      use(words[i]);
  }

  // For a rare branch. Adding 0 stops the compiler from keeping a conversion of each in registers
  // for it.
  DEVICE Value again(u32 i) const { return IS_NARROW ? terms[i] + 0 : terms[i]; }
  DEVICE f64 converted_again(u32 i) const { return f64(again(i)); }

  DEVICE Value first_kept() const {
    Value first = 0;
    each([&](u32 i) { first = kept[N - 1 - i] ? terms[N - 1 - i] : first; });
    return first;
  }
};

// A conversion to f64 takes as long as four additions there. Narrow reals leave an f32 so many bits
// to spare that the sum of a few is nearly always exact, and then only that need be converted.
// Where f64 is slow, the same holds for other f32s and a pair.
template <class Value, u32 N> struct ShortSum {
  static constexpr bool IS_SINGLE = IS_NARROW && is_real<Value> && N > 2;
  f32 value = 0, rest = 0;
  bool is_exact = false;

  DEVICE explicit ShortSum(const Samples<Value, N> &samples) {
    if constexpr (IS_SINGLE) {
      f32 down = value = samples.terms[0];
      samples.each([&](u32 i) {
        down = i ? __fadd_rd(down, samples.terms[i]) : down;
        value = i ? __fadd_ru(value, samples.terms[i]) : value;
      });
      is_exact = down == value;
    } else if constexpr (ADDS_IN_PAIRS<Value, N>) {
      f32 down = 0;
      samples.each([&](u32 i) {
        const f32 term = samples.terms[i];
        const FloatPair sum = i ? FloatPair::of_sum(value, term) : FloatPair{term};
        value = sum.high;
        down = __fadd_rd(down, sum.low);
        rest = __fadd_ru(rest, sum.low);
      });
      is_exact = down == rest;
    }
  }

  template <class Use> DEVICE void each_part(Use use) const {
    use(value);
    if (!IS_SINGLE)
      use(rest);
  }
};

// If they are packed, one instruction multiplies four pairs of them and adds up the products.
template <u32 N>
constexpr bool ARE_WHOLE_BYTES =
    IS_NARROW && !HAS_WHERE && N % 4 == 0 && (is_same<TYPE, u8> || is_same<TYPE, i8>);

DEVICE i32 plus_products(i32 sum, u32 bytes, u32 others) {
  using Word = Either<is_signed<TYPE>, i32, u32>;
  return i32(__dp4a(Word(bytes), Word(others), Word(sum)));
}

// Of narrow integers.
template <class Value, u32 N> DEVICE auto whole_squares(const Samples<Value, N> &samples) {
  Either<sizeof(TYPE) == 1, u32, u64> sum = 0;
  if (ARE_WHOLE_BYTES<N> && samples.is_packed)
    samples.each_word([&](u32 word) { sum = plus_products(i32(sum), word, word); });
  else
    samples.each([&](u32 i) { sum += u32(samples.terms[i] * samples.terms[i]); });
  return sum;
}

// Adds to `squares` in one step, where that pays and is sound.
template <class Value, u32 N>
DEVICE bool add_squares_as_pair(const Samples<Value, N> &samples, f64 &squares) {
  if constexpr (ADDS_IN_PAIRS<Value, N>) {
    PairMoments moments;
    samples.each([&](u32 i) { moments.add({samples.terms[i]}); });
    if (moments.is_sound()) {
      squares += moments.squares.value();
      return true;
    }
  }
  return false;
}

template <class T> using Stored = Either<is_real<T>, f64, Either<is_signed<T>, i64, u64>>;
template <class T> DEVICE ValueBits to_bits(T value) { return bit_cast<u64>(Stored<T>(value)); }
template <class T> DEVICE Stored<T> from_bits(ValueBits bits) { return bit_cast<Stored<T>>(bits); }

// As the host has it, where every integer but a u64 is an i64.
template <class T>
constexpr u32 KIND = is_real<T>        ? KIND_REAL
                     : is_same<T, u64> ? KIND_UNSIGNED
                                       : KIND_SIGNED;

#endif
