// The operator for var and std.
#ifndef GPUPRIM_KERNELS_OPS_MOMENTS_CUH
#define GPUPRIM_KERNELS_OPS_MOMENTS_CUH

#include "kernels/ops/samples.cuh"

// Subtracts before it rounds. Only an f64 is ever scaled.
template <class Value, class T> DEVICE f64 distance(T from, T to, f64 scale) {
  if constexpr (is_same<Value, f64>)
    return fma(f64(to), scale, -from * scale);
  else if constexpr (is_real<T> || sizeof(T) < 8)
    return f64(to) - f64(from);
  else
    return copysign(f64(to < from ? u64(from) - to : u64(to) - from), to < from ? -1.0 : 1.0);
}

// A thread's sums of distances from its first value.
template <class Value> struct Distances {
  using T = Value;
  u32 count = 0;
  T origin = 0;
  f64 sum = 0, squares = 0;

  template <u32 N> DEVICE void prepare(const Samples<Value, N> &samples) {
    if (count == 0)
      origin = samples.first_kept();
  }
  DEVICE f64 to(T value) const { return distance<Value>(origin, value, 1); }
  DEVICE T first_value() const { return origin; }
  DEVICE i32 unit() const { return PLAIN_UNIT; }
};

// The first value chooses the unit, and one far from it a larger. Until there is one the origin is
// NaN, so one rare branch serves both.
template <> struct Distances<f64> {
  using Value = f64;
  u32 count = 0;
  f64 origin = not_a_number(), scale = 1; // the origin is scaled
  f64 sum = 0, squares = 0;

  template <u32 N> DEVICE bool fits(const Samples<Value, N> &samples) const {
    bool all = true;
    samples.each(
        [&](u32 i) { all &= !samples.kept[i] || fabs(to(f64(samples.values[i]))) < 0x1p400; });
    return all;
  }

  template <u32 N> DEVICE void prepare(const Samples<Value, N> &samples) {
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

template <class Value> struct FromFirstValue : Distances<Value> {
  using From = Distances<Value>;
  using From::count, From::sum, From::squares, From::prepare, From::to, From::first_value,
      From::unit;

  template <u32 N> DEVICE void add(const Samples<Value, N> &samples) {
    prepare(samples);
    count += samples.kept_count;
    if constexpr (ADDS_IN_PAIRS<Value, N>) {
      PairMoments steps;
      samples.each([&](u32 i) {
        steps.add(samples.kept[i] ? FloatPair::of_sum(samples.values[i], -first_value())
                                  : FloatPair());
      });
      if (steps.is_sound()) {
        sum += steps.sum.value();
        squares += steps.squares.value();
        return;
      }
    }
    samples.each([&](u32 i) {
      const f64 step = samples.kept[i] ? to(samples.values[i]) : 0;
      sum += step;
      squares = fma(step, step, squares);
    });
  }
  DEVICE Moments part() const {
    const f64 mean = count ? sum / count : 0;
    return {count, to_bits(first_value()), mean, squares - sum * mean, unit()};
  }
};

// Narrow values need no origin: where they lie close together, their sums and those of their
// squares are exact, and can be moved to one afterwards.
template <class Value> struct FromZero {
  static constexpr bool IS_REAL = is_real<Value>;
  u32 count = 0;
  Either<IS_REAL, f64, i32> sum = 0;
  Either<IS_REAL, f64, Either<sizeof(TYPE) == 1, u32, u64>> squares = 0;

  template <u32 N> DEVICE void add(const Samples<Value, N> &samples) {
    if constexpr (IS_REAL) {
      if (!add_squares_as_pair(samples, squares))
        samples.each([&](u32 i) {
          const f64 value = samples.terms[i];
          squares = fma(value, value, squares);
        });
      count += samples.kept_count;
      if (const ShortSum of_all(samples); of_all.is_exact)
        sum += of_all.value;
      else
        samples.each([&](u32 i) { sum += samples.converted_again(i); });
    } else {
      squares += whole_squares(samples);
      count += samples.kept_count;
      samples.each([&](u32 i) { sum += samples.terms[i]; });
    }
  }
  DEVICE Moments part() const {
    const f64 size = count, share = count ? 1 / size : 0;
    const Value origin = Value(f64(sum) * share + (IS_REAL ? 0 : copysign(0.5, f64(sum))));
    const f64 moved = fma(-size, f64(origin), f64(sum)), mean = moved * share;
    return {count, to_bits(origin), mean,
            fma(-f64(origin), f64(sum) + moved, f64(squares)) - moved * mean, PLAIN_UNIT};
  }
};

template <class Value> struct Variance : Either<IS_NARROW, FromZero<Value>, FromFirstValue<Value>> {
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
        distance<Value>(from_bits<Value>(a.origin), from_bits<Value>(b.origin), per_unit(a.unit)) +
        (b.mean - a.mean);
    const f64 shift = gap * (f64(b.count) / f64(a.count + b.count));
    return {a.count + b.count, a.origin, a.mean + shift,
            a.squares + b.squares + gap * shift * f64(a.count), a.unit};
  }
  static constexpr int MEMBER = MOMENTS;
  static DEVICE Moments &of(Summary &summary) { return summary.moments; }
};

#endif
