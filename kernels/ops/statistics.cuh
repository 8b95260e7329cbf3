// The operators of a reduction, of which the macro STATE_MEMBERS picks some. In each, a thread
// calls add() on its samples and gets a part(); parts are merged by operator(), and of() finds one
// in a Summary. None knows which thread gets which samples.
#ifndef GPUPRIM_KERNELS_OPS_STATISTICS_CUH
#define GPUPRIM_KERNELS_OPS_STATISTICS_CUH

#include "kernels/common/batch.h"
#include "kernels/common/reduce.h"
#include "kernels/load/loader.cuh"

constexpr bool is_wanted(int member) { return STATE_MEMBERS >> member & 1; }

// Items, and whether each is kept: selected, and no NaN that is to be omitted.
template <u32 N> struct Samples : Items<Value, N> {
  bool kept[N];

  DEVICE explicit Samples(const Items<Value, N> &items) : Items<Value, N>(items) {
#pragma unroll
    for (u32 i = 0; i < N; i++)
      kept[i] = items.selected[i] && !(OMIT_NAN && is_nan(items.values[i]));
  }
  template <class Use> DEVICE void each(Use use) const {
#pragma unroll
    for (u32 i = 0; i < N; i++)
      use(i);
  }

  DEVICE Value kept_or(u32 i, Value otherwise) const {
    return kept[i] ? this->values[i] : otherwise;
  }

  DEVICE Value first_kept() const {
    Value first = 0;
    each([&](u32 i) { first = kept_or(N - 1 - i, first); });
    return first;
  }
};

template <class T> using Stored = Either<is_real<T>, f64, Either<is_signed<T>, i64, u64>>;
template <class T> DEVICE ValueBits to_bits(T value) { return bit_cast<u64>(Stored<T>(value)); }
template <class T> DEVICE Stored<T> from_bits(ValueBits bits) { return bit_cast<Stored<T>>(bits); }

struct Counting {
  u32 dropped = 0, nans = 0;

  template <u32 N> DEVICE void add(const Samples<N> &samples) {
    samples.each([&](u32 i) {
      dropped += !samples.kept[i];
      nans += samples.selected[i] && is_nan(samples.values[i]);
    });
  }
  DEVICE Counts part() const { return {dropped, nans}; }
  DEVICE Counts operator()(Counts a, Counts b) const {
    return {a.dropped + b.dropped, a.nans + b.nans};
  }
  static constexpr int MEMBER = COUNTS;
  static DEVICE Counts &of(Summary &summary) { return summary.counts; }
};

// 64-bit values are added by halves, so that no thread needs a carry.
template <class T> struct IntegerAdder {
  static constexpr bool NARROW = !HAS_MAP && sizeof(TYPE) <= 2, HALVES = sizeof(T) == 8;
  Either<NARROW, i32, i64> low = 0;
  i64 high = 0;

  template <u32 N> DEVICE void add(const Samples<N> &samples) {
    samples.each([&](u32 i) {
      const Stored<T> value = samples.kept_or(i, 0);
      low += HALVES ? u32(value) : value;
      high += HALVES ? value >> 32 : 0;
    });
  }
  DEVICE IntegerSum part() const {
    return (*this)({u64(low), u64(i64(low) >> 63)}, {u64(high) << 32, u64(high >> 32)});
  }
  DEVICE IntegerSum operator()(IntegerSum a, IntegerSum b) const {
    return {a.low + b.low, a.high + b.high + (a.low + b.low < a.low)};
  }
  static constexpr int MEMBER = INTEGER_SUM;
  static DEVICE IntegerSum &of(Summary &summary) { return summary.integer_sum; }
};

struct FastSum {
  f64 sum = 0;

  template <u32 N> DEVICE void add(const Samples<N> &samples) {
    f64 of_samples = samples.kept_or(0, 0);
    samples.each([&](u32 i) { of_samples = i ? of_samples + samples.kept_or(i, 0) : of_samples; });
    sum += of_samples;
  }
  DEVICE f64 part() const { return sum; }
  DEVICE f64 operator()(f64 a, f64 b) const { return a + b; }
  static constexpr int MEMBER = FAST_SUM;
  static DEVICE f64 &of(Summary &summary) { return summary.fast_sum; }
};

// Subtracts before it rounds. Only an f64 is ever scaled.
template <class T> DEVICE f64 distance(T from, T to, f64 scale) {
  if constexpr (is_same<Value, f64>)
    return fma(f64(to), scale, -from * scale);
  else if constexpr (is_real<T> || sizeof(T) < 8)
    return f64(to) - f64(from);
  else
    return copysign(f64(to < from ? u64(from) - to : u64(to) - from), to < from ? -1.0 : 1.0);
}

// A thread's sums of distances from its first value.
template <class T> struct Distances {
  u32 count = 0;
  T origin = 0;
  f64 sum = 0, squares = 0;

  template <u32 N> DEVICE void prepare(const Samples<N> &samples) {
    if (count == 0)
      origin = samples.first_kept();
  }
  DEVICE f64 to(T value) const { return distance(origin, value, 1); }
  DEVICE T first_value() const { return origin; }
  DEVICE i32 unit() const { return PLAIN_UNIT; }
};

// The first value chooses the unit, and one far from it a larger. Until there is one the origin is
// NaN, so one rare branch serves both.
template <> struct Distances<f64> {
  u32 count = 0;
  f64 origin = not_a_number(), scale = 1; // the origin is scaled
  f64 sum = 0, squares = 0;

  template <u32 N> DEVICE bool fits(const Samples<N> &samples) const {
    bool all = true;
    samples.each(
        [&](u32 i) { all &= !samples.kept[i] || fabs(to(f64(samples.values[i]))) < 0x1p400; });
    return all;
  }

  template <u32 N> DEVICE void prepare(const Samples<N> &samples) {
    if (fits(samples))
      return;
    if (count == 0) {
      scale = per_unit(unit_for(fabs(f64(samples.first_kept()))));
      origin = f64(samples.first_kept()) * scale;
    }
#pragma unroll 1
    while (scale >= 1 && !fits(samples)) {
      const f64 shrink = per_unit(HUGE_UNIT);
      origin *= shrink;
      scale *= shrink;
      sum *= shrink;
      squares = squares * shrink * shrink;
    }
  }
  DEVICE f64 to(f64 value) const { return fma(value, scale, -origin); }
  DEVICE f64 first_value() const { return origin * per_unit(-unit()); }
  DEVICE i32 unit() const { return scale > 1 ? TINY_UNIT : scale < 1 ? HUGE_UNIT : PLAIN_UNIT; }
};

struct Variance : Distances<Value> {
  template <u32 N> DEVICE void add(const Samples<N> &samples) {
    prepare(samples);
    samples.each([&](u32 i) {
      const f64 step = samples.kept[i] ? to(samples.values[i]) : 0;
      sum += step;
      squares = fma(step, step, squares);
      count += samples.kept[i];
    });
  }
  DEVICE Moments part() const {
    const f64 mean = count ? sum / count : 0;
    return {count, to_bits(first_value()), mean, squares - sum * mean, unit()};
  }
  // Chan, Golub and LeVeque's update, from the origin of the larger part.
  DEVICE Moments operator()(Moments one, Moments other) const {
    Moments a = one.count < other.count ? other : one, b = one.count < other.count ? one : other;
    if constexpr (!is_same<Value, f64>)
      a.unit = b.unit = PLAIN_UNIT;
    if (b.count == 0)
      return a;
    a = moments_in(a, b.unit);
    b = moments_in(b, a.unit);
    const f64 gap =
        distance(from_bits<Value>(a.origin), from_bits<Value>(b.origin), per_unit(a.unit)) +
        (b.mean - a.mean);
    const f64 shift = gap * (f64(b.count) / f64(a.count + b.count));
    return {a.count + b.count, a.origin, a.mean + shift,
            a.squares + b.squares + gap * shift * f64(a.count), a.unit};
  }
  static constexpr int MEMBER = MOMENTS;
  static DEVICE Moments &of(Summary &summary) { return summary.moments; }
};

// Remembers only which items hold the extreme; pinpoint() reads those again at the very end.
template <bool IS_LEAST> struct ArgExtreme {
  Value best = 0;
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

  template <u32 N> DEVICE void add(const Samples<N> &samples) {
    Value of_samples = samples.values[0];
    bool any = samples.kept[0], any_nan = any && is_nan(of_samples);
    samples.each([&](u32 i) {
      if (i == 0 || !samples.kept[i])
        return;
      const Value value = samples.values[i], so_far = any ? of_samples : value;
      of_samples = outer(so_far, value);
      any = true;
      any_nan |= is_nan(value);
    });
    if constexpr (is_real<Value>)
      of_samples = any_nan ? Value(bit_cast<f32>(0x7fc00000)) : of_samples;
    const bool better = any & ((place == 0) | beats(of_samples, best));
    best = better ? of_samples : best;
    place = better ? samples.index + 1 : place;
  }
  DEVICE Extreme part() const { return {to_bits(best), place}; }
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
      const Samples<1> samples(loader.item(i));
      if (samples.kept[0] && !beats(wanted, samples.values[0])) {
        extreme = {to_bits(samples.values[0]), first + i + 1};
        return;
      }
    }
  }
};

#ifndef COMBINE
#define COMBINE return v0 + v1
#define COMBINE_TYPE i64
#define IDENTITY 0
#endif
struct UserCombine {
  using Type = COMBINE_TYPE;
  const Numbers &numbers;
  Type so_far = IDENTITY;

  DEVICE Type combine([[maybe_unused]] Type v0, [[maybe_unused]] Type v1) const { COMBINE; }
  template <u32 N> DEVICE void add(const Samples<N> &samples) {
    samples.each([&](u32 i) {
      so_far = samples.kept[i] ? combine(so_far, Type(samples.values[i])) : so_far;
    });
  }
  DEVICE Combined part() const { return {to_bits(so_far), 1}; }
  DEVICE Combined operator()(Combined a, Combined b) const {
    if (!a.is_set || !b.is_set)
      return a.is_set ? a : b;
    return {to_bits(combine(Type(from_bits<Type>(a.value)), Type(from_bits<Type>(b.value)))), 1};
  }
  static constexpr int MEMBER = COMBINED;
  static DEVICE Combined &of(Summary &summary) { return summary.combined; }
};

struct Statistics {
  UserCombine combine;
  Counting counting = {};
  IntegerAdder<Either<is_real<Value>, i32, Value>> integer_sum = {};
  FastSum fast_sum = {};
  Variance variance = {};
  ArgExtreme<true> least = {};
  ArgExtreme<false> greatest = {};

  // If a result rounds on the way, a thread must get the same elements in every run.
  static constexpr bool ROUNDS =
      is_wanted(MOMENTS) || is_wanted(FAST_SUM) || is_real<UserCombine::Type>;

  template <class Operator, class Use> static DEVICE void if_wanted(Operator &each, Use use) {
    if constexpr (is_wanted(Operator::MEMBER))
      use(each);
  }
  template <class Use> DEVICE void each(Use use) {
    if_wanted(counting, use);
    if_wanted(integer_sum, use);
    if_wanted(fast_sum, use);
    if_wanted(variance, use);
    if_wanted(least, use);
    if_wanted(greatest, use);
    if_wanted(combine, use);
  }

  // An exact sum goes to `adder`, which lives in the block's shared memory.
  template <u32 N, class Adder> DEVICE void add(const Items<Value, N> &items, Adder &adder) {
    const Samples<N> samples(items);
    each([&](auto &statistic) { statistic.add(samples); });
    if constexpr (is_f8<TYPE> && !HAS_MAP) {
      // The sum of 16 of them on one side of 1 has at most 22 bits, so an f32 holds it exactly.
      f32 small = 0, large = 0;
      samples.each([&](u32 i) {
        const f32 value = f32(samples.kept_or(i, 0));
        if (is_same<TYPE, f8e5m2> && fabs(value) < 1)
          small += value;
        else
          large += value;
      });
      if (is_same<TYPE, f8e5m2>)
        adder.add(small);
      adder.add(large);
    } else {
      samples.each([&](u32 i) { adder.add(samples.kept_or(i, 0)); });
    }
  }

  DEVICE Summary summary() {
    Summary parts{};
    each([&](auto &statistic) { statistic.of(parts) = statistic.part(); });
    return parts;
  }

  // One thread adds a batch's summary to the state.
  template <class Loader>
  DEVICE void commit(Summary &total, const Loader &loader, const Batch &batch) {
    if_wanted(least, [&](auto &extreme) { extreme.pinpoint(total.least, loader, batch.first); });
    if_wanted(greatest,
              [&](auto &extreme) { extreme.pinpoint(total.greatest, loader, batch.first); });
    each([&](auto &merge) {
      auto &kept = *static_cast<decltype(merge.part()) *>(
          state_member(batch.state, STATE_MEMBERS, merge.MEMBER));
      kept = batch.fresh ? merge.of(total) : merge(kept, merge.of(total));
    });
    if (is_wanted(MAGNITUDE))
      *static_cast<f64 *>(state_member(batch.state, STATE_MEMBERS, MAGNITUDE)) = 0;
  }
};

#endif
