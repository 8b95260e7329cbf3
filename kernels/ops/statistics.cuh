// The statistics of reduce.cu. In each, a thread calls add() on its runs and gets a part(); parts
// are merged by operator(), and of() finds one in a Summary.
#ifndef GPUPRIM_KERNELS_OPS_STATISTICS_CUH
#define GPUPRIM_KERNELS_OPS_STATISTICS_CUH

#include "kernels/common/reduce.h"
#include "kernels/load/loader.cuh"

constexpr bool MAY_DROP = HAS_WHERE || (OMIT_NAN && is_real<Value>);

template <u32 N> struct Run {
  Value values[N];
  bool selected[N], kept[N];
  u32 index;

  DEVICE Run(const TYPE (&elements)[N], u32 first) : index(first) {
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      values[i] = value_of(elements[i]);
      selected[i] = is_selected(elements[i]);
      kept[i] = selected[i] && !(OMIT_NAN && is_nan(values[i]));
    }
  }

  template <class Use> DEVICE void each(Use use) const {
#pragma unroll
    for (u32 i = 0; i < N; i++)
      use(i);
  }

  DEVICE Value kept_or(u32 i, Value otherwise) const { return kept[i] ? values[i] : otherwise; }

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

  template <u32 N> DEVICE void add(const Run<N> &run) {
    run.each([&](u32 i) {
      dropped += !run.kept[i];
      nans += run.selected[i] && is_nan(run.values[i]);
    });
  }
  DEVICE Counts part() const { return {dropped, nans}; }
  DEVICE Counts operator()(Counts a, Counts b) const {
    return {a.dropped + b.dropped, a.nans + b.nans};
  }
  static DEVICE Counts &of(Summary &summary) { return summary.counts; }
};

// 64-bit values are added by halves, so that no thread needs a carry.
template <class T> struct IntegerAdder {
  static constexpr bool NARROW = !HAS_MAP && sizeof(TYPE) <= 2, HALVES = sizeof(T) == 8;
  Either<NARROW, i32, i64> low = 0;
  i64 high = 0;

  template <u32 N> DEVICE void add(const Run<N> &run) {
    run.each([&](u32 i) {
      const Stored<T> value = run.kept_or(i, 0);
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
  static DEVICE IntegerSum &of(Summary &summary) { return summary.integer_sum; }
};

struct FastSum {
  f64 sum = 0;

  template <u32 N> DEVICE void add(const Run<N> &run) {
    f64 of_run = run.kept_or(0, 0);
    run.each([&](u32 i) { of_run = i ? of_run + run.kept_or(i, 0) : of_run; });
    sum += of_run;
  }
  DEVICE f64 part() const { return sum; }
  DEVICE f64 operator()(f64 a, f64 b) const { return a + b; }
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

  template <u32 N> DEVICE void prepare(const Run<N> &run) {
    if (count == 0)
      origin = run.first_kept();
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

  template <u32 N> DEVICE bool fits(const Run<N> &run) const {
    bool all = true;
    run.each([&](u32 i) { all &= !run.kept[i] || fabs(to(f64(run.values[i]))) < 0x1p400; });
    return all;
  }

  template <u32 N> DEVICE void prepare(const Run<N> &run) {
    if (fits(run))
      return;
    if (count == 0) {
      scale = per_unit(unit_for(fabs(f64(run.first_kept()))));
      origin = f64(run.first_kept()) * scale;
    }
#pragma unroll 1
    while (scale >= 1 && !fits(run)) {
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
  template <u32 N> DEVICE void add(const Run<N> &run) {
    prepare(run);
    run.each([&](u32 i) {
      const f64 step = run.kept[i] ? to(run.values[i]) : 0;
      sum += step;
      squares = fma(step, step, squares);
      count += run.kept[i];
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
  static DEVICE Moments &of(Summary &summary) { return summary.moments; }
};

// Remembers only the run that holds the extreme; pinpoint() reads that run again at the very end.
template <bool LEAST> struct ArgExtreme {
  Value best = 0;
  u32 place = 0;

  // A NaN beats any number.
  template <class T> static DEVICE bool beats(T a, T b) {
    return !(LEAST ? a >= b : a <= b) && !is_nan(b);
  }

  // Passes over a NaN.
  template <class T> static DEVICE T outer(T a, T b) {
    if constexpr (is_real<T>)
      return LEAST ? fmin(a, b) : fmax(a, b);
    else
      return LEAST ? min(a, b) : max(a, b);
  }

  template <u32 N> DEVICE void add(const Run<N> &run) {
    Value of_run = run.values[0];
    bool any = run.kept[0], any_nan = any && is_nan(of_run);
    run.each([&](u32 i) {
      if (i == 0 || !run.kept[i])
        return;
      const Value value = run.values[i], so_far = any ? of_run : value;
      of_run = outer(so_far, value);
      any = true;
      any_nan |= is_nan(value);
    });
    if constexpr (is_real<Value>)
      of_run = any_nan ? Value(bit_cast<f32>(0x7fc00000)) : of_run;
    const bool better = any & ((place == 0) | beats(of_run, best));
    best = better ? of_run : best;
    place = better ? run.index + 1 : place;
  }
  DEVICE Extreme part() const { return {to_bits(best), place}; }
  DEVICE Extreme operator()(Extreme a, Extreme b) const {
    const auto x = from_bits<Value>(a.value), y = from_bits<Value>(b.value);
    return b.place && (!a.place || beats(y, x) || (!beats(x, y) && b.place < a.place)) ? b : a;
  }
  static DEVICE Extreme &of(Summary &summary) { return LEAST ? summary.least : summary.greatest; }

  static DEVICE void pinpoint(Extreme &extreme, const TYPE *data, u64 first) {
    const Value wanted = Value(from_bits<Value>(extreme.value));
    for (u32 i = u32(extreme.place) - 1; extreme.place; i++) {
      const Run<1> run({data[i]}, i);
      if (run.kept[0] && !beats(wanted, run.values[0])) {
        extreme = {to_bits(run.values[0]), first + i + 1};
        return;
      }
    }
  }
};

#ifdef COMBINE
struct UserCombine {
  using Type = decltype(IDENTITY);
  Type so_far = IDENTITY;

  static DEVICE Type combine(Type v0, Type v1) { COMBINE; }

  template <u32 N> DEVICE void add(const Run<N> &run) {
    run.each([&](u32 i) { so_far = run.kept[i] ? combine(so_far, Type(run.values[i])) : so_far; });
  }
  DEVICE Combined part() const { return {to_bits(so_far), 1}; }
  DEVICE Combined operator()(Combined a, Combined b) const {
    if (!a.is_set || !b.is_set)
      return a.is_set ? a : b;
    return {to_bits(combine(Type(from_bits<Type>(a.value)), Type(from_bits<Type>(b.value)))), 1};
  }
  static DEVICE Combined &of(Summary &summary) { return summary.combined; }
};
#else
struct UserCombine {
  using Type = void;
};
#endif

// Those that the macros ask for.
struct Statistics {
  Counting counting;
  IntegerAdder<Either<is_real<Value>, i32, Value>> integer_sum;
  FastSum fast_sum;
  Variance variance;
  ArgExtreme<true> least;
  ArgExtreme<false> greatest;
  UserCombine combine;

  template <class Use> DEVICE void each(Use use) {
    if constexpr (MAY_DROP || (NAN_COUNT && is_real<Value>))
      use(counting);
    if constexpr (SUM == SUM_INTEGER)
      use(integer_sum);
    if constexpr (SUM == SUM_FAST)
      use(fast_sum);
    if constexpr (MOMENTS)
      use(variance);
    if constexpr (LEAST_VALUE)
      use(least);
    if constexpr (GREATEST_VALUE)
      use(greatest);
#ifdef COMBINE
    use(combine);
#endif
  }
};

#endif
