// The operators for the least, the greatest and the largest value, with a position or without.
#ifndef GPUPRIM_KERNELS_OPS_EXTREMES_CUH
#define GPUPRIM_KERNELS_OPS_EXTREMES_CUH

#include "kernels/ops/samples.cuh"

// The value that beats none.
template <class T, bool IS_LEAST> DEVICE T weakest() {
  if constexpr (is_real<T>)
    return IS_LEAST ? infinity<T>() : -infinity<T>();
  else
    return T(~Bits<T>{0} >> is_signed<T> ^ (IS_LEAST ? 0 : ~Bits<T>{0}));
}

// Unless PINPOINTS, it remembers only which items hold the extreme, and pinpoint() reads those
// again at the very end. A thread must get its samples in order.
template <class Value, bool IS_LEAST, bool PINPOINTS> struct ArgExtreme {
  // With this, `best` is NaN until a number has come, and `place` means nothing till then.
  static constexpr bool STARTS_AS_NAN = OMIT_NAN && is_real<Value> && !PINPOINTS;
  Value best = STARTS_AS_NAN ? Value(not_a_number()) : 0;
  u32 place = 0;

  // A NaN beats any number.
  template <class T> static DEVICE bool beats(T a, T b) {
    return !(IS_LEAST ? a >= b : a <= b) && !is_nan(b);
  }

  // Passes over a NaN.
  template <class T> static DEVICE T outer(T a, T b) {
    if constexpr (is_real<T>)
      return IS_LEAST ? fmin(a, b) : fmax(a, b);
    else
      return IS_LEAST ? min(a, b) : max(a, b);
  }

  template <class T> static DEVICE T outer_or_nan(T a, T b) {
    if constexpr (is_same<T, f32>)
      return IS_LEAST ? lesser_or_nan(a, b) : greater_or_nan(a, b);
    else
      return is_real<T> ? beats(b, a) ? b : a : outer(a, b);
  }

  DEVICE void offer(bool is_kept, Value value, u32 index) {
    const bool better = is_kept & ((place == 0) | beats(value, best));
    best = better ? value : best;
    place = better ? index + 1 : place;
  }

  template <u32 N> DEVICE void add(const Samples<Value, N> &samples) {
    if (PINPOINTS)
      return samples.each([&](u32 i) {
        offer(samples.kept[i], samples.values[i], samples.index + i * samples.step);
      });
    if constexpr (STARTS_AS_NAN) {
      const Value before = best;
      samples.each(
          [&](u32 i) { best = samples.selected[i] ? outer(best, samples.values[i]) : best; });
      place = best != before ? samples.index + 1 : place;
      return;
    }
    Value of_samples = 0;
    samples.each([&](u32 i) {
      const Value value = samples.kept[i] ? samples.values[i] : weakest<Value, IS_LEAST>();
      of_samples = i ? outer_or_nan(of_samples, value) : value;
    });
    bool any = false;
    samples.each([&](u32 i) { any |= samples.kept[i]; });
    offer(any, of_samples, samples.index);
  }
  DEVICE Extreme part() const {
    return STARTS_AS_NAN && is_nan(best) ? Extreme{} : Extreme{to_bits(best), place};
  }
  DEVICE Extreme operator()(Extreme a, Extreme b) const {
    const auto x = from_bits<Value>(a.value), y = from_bits<Value>(b.value);
    return b.place && (!a.place || beats(y, x) || (!beats(x, y) && b.place < a.place)) ? b : a;
  }
  static constexpr int MEMBER = IS_LEAST ? LEAST : GREATEST;
  static DEVICE Extreme &of(Summary &summary) {
    return IS_LEAST ? summary.least : summary.greatest;
  }

  template <class Loader>
  static DEVICE void pinpoint(Extreme &extreme, const Loader &loader, u64 first) {
    const Value wanted = Value(from_bits<Value>(extreme.value));
    for (u32 i = u32(extreme.place) - 1; extreme.place; i++) {
      const Samples<Value, 1> samples(loader.item(i));
      if (samples.kept[0] && !beats(wanted, samples.values[0])) {
        extreme = {to_bits(samples.values[0]), first + i + 1};
        return;
      }
    }
  }
};

// WHICH is LOWEST, HIGHEST or LARGEST. Values of 32 bits are compared as they are, and coded last.
template <class Value, int WHICH> struct Bounding {
  static constexpr bool IS_CODED = sizeof(Value) == 8;
  // Without their signs, narrow reals are in the order of their bits, with NaN last.
  static constexpr bool TAKES_PAIRS =
      WHICH == LARGEST && is_real<TYPE> && sizeof(TYPE) <= 2 && !HAS_MAP && !HAS_WHERE && !OMIT_NAN;
  using Narrow = Either<WHICH == LARGEST && !is_real<Value>, u32, Value>;

  Bound bound = 0;
  Narrow best = identity();
  u32 pair = 0; // two sizes, each at the top of its half

  static DEVICE Narrow identity() {
    if constexpr (WHICH == LARGEST || IS_CODED)
      return 0;
    else
      return weakest<Value, WHICH == LOWEST>();
  }

  template <class T> static DEVICE Narrow outer(Narrow so_far, T value) {
    if constexpr (is_real<T>)
      return WHICH == LOWEST ? lesser_or_nan(so_far, value)
                             : greater_or_nan(so_far, WHICH == LARGEST ? fabs(value) : value);
    else if constexpr (WHICH == LARGEST)
      return max(so_far, i64(value) < 0 ? -u32(value) : u32(value));
    else
      return WHICH == LOWEST ? min(so_far, value) : max(so_far, value);
  }

  DEVICE void add_word(u32 word) {
    const u32 sizes = word & (sizeof(TYPE) == 1 ? 0x7f7f7f7f : 0x7fff7fff);
    pair = __vmaxu2(pair, sizeof(TYPE) == 1 ? __vmaxu2(sizes, sizes << 8) : sizes);
  }

  template <u32 N> DEVICE void add(const Samples<Value, N> &samples) {
    if (TAKES_PAIRS && samples.is_packed && N * sizeof(TYPE) >= 4)
      return samples.each_word([&](u32 word) { add_word(word); });
    samples.each([&](u32 i) {
      if constexpr (IS_CODED)
        bound = max(bound,
                    samples.kept[i] ? bound_of(WHICH, KIND<Value>, to_bits(samples.values[i])) : 0);
      else
        best = samples.kept[i] ? outer(best, samples.values[i]) : best;
    });
  }

  template <class T = TYPE> DEVICE Bound part() const {
    Narrow all = best;
    if constexpr (TAKES_PAIRS)
      all = outer(
          all, widened(bit_cast<T>(Bits<T>(max(pair, pair << 16) >> (sizeof(T) == 1 ? 24 : 16)))));
    return IS_CODED ? bound : bound_of(WHICH, KIND<Narrow>, to_bits(all));
  }
  DEVICE Bound operator()(Bound a, Bound b) const { return max(a, b); }
  static constexpr int MEMBER = WHICH;
  static DEVICE Bound &of(Summary &summary) {
    return WHICH == LOWEST ? summary.lowest : WHICH == HIGHEST ? summary.highest : summary.largest;
  }
};

#endif
