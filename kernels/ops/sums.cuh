// The operators that add up values or their squares in registers.
#ifndef GPUPRIM_KERNELS_OPS_SUMS_CUH
#define GPUPRIM_KERNELS_OPS_SUMS_CUH

#include "kernels/ops/samples.cuh"

// 64-bit values are added by halves, so that no thread needs a carry.
template <class Value, bool ARE_TRUTHS> struct IntegerAdder {
  using T = Either<is_real<Value>, i32, Value>;
  static constexpr bool HALVES = sizeof(T) == 8 && !ARE_TRUTHS;
  Either<IS_NARROW || ARE_TRUTHS, i32, i64> low = 0;
  i64 high = 0;

  template <u32 N> DEVICE void add(const Samples<Value, N> &samples) {
    if (ARE_WHOLE_BYTES<N> && samples.is_packed)
      return samples.each_word([&](u32 word) { low = plus_products(i32(low), word, 0x01010101); });
    samples.each([&](u32 i) {
      const Stored<T> value = samples.terms[i];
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

template <class Value> struct FastSum {
  f64 sum = 0;

  template <u32 N> DEVICE void add(const Samples<Value, N> &samples) {
    if (const ShortSum of_all(samples); SLOW_F64 && of_all.is_exact)
      return of_all.each_part([&](f32 part) { sum += part; });
    f64 of_samples = samples.terms[0];
    samples.each([&](u32 i) { of_samples = i ? of_samples + samples.terms[i] : of_samples; });
    sum += of_samples;
  }
  DEVICE f64 part() const { return sum; }
  DEVICE f64 operator()(f64 a, f64 b) const { return a + b; }
  static constexpr int MEMBER = FAST_SUM;
  static DEVICE f64 &of(Summary &summary) { return summary.fast_sum; }
};

// An exact sum in a few registers, for groups. Additions that round up and down agree only if they
// were exact, which on most data they are. The errors of any others widen a Bracket, whose ends all
// but always round alike; kernels/reduce_redo.cu takes the groups where they do not.
template <class Value, bool IS_SHORT> struct BracketedSum {
  static constexpr bool MAY_OVERFLOW = is_same<Value, f64> && !IS_SHORT;
  Bracket bracket = {};

  static DEVICE void widen(Bracket &to, f64 value) {
    const f64 error = error_of_sum(to.high, value);
    to = {to.high + value, __dadd_rd(to.below, error), __dadd_ru(to.above, error), to.rough};
  }

  template <u32 N> DEVICE void add(const Samples<Value, N> &samples) {
    f64 down = bracket.high, up = bracket.high;
    const auto try_to_add = [&](f64 value) {
      down = __dadd_rd(down, value);
      up = __dadd_ru(up, value);
    };
    if (const ShortSum of_all(samples); of_all.is_exact)
      of_all.each_part(try_to_add);
    else
      samples.each([&](u32 i) { try_to_add(samples.converted_again(i)); });
    if (!MAY_OVERFLOW && down == up) {
      bracket.high = up;
      return;
    }
    samples.each([&](u32 i) {
      const f64 value = samples.converted_again(i);
      widen(bracket, value);
      bracket.rough = MAY_OVERFLOW ? fma(value, 0x1p-64, bracket.rough) : 0;
    });
  }
  DEVICE Bracket part() const { return bracket; }
  DEVICE Bracket operator()(Bracket a, Bracket b) const {
    widen(a, b.high);
    return {a.high, __dadd_rd(a.below, b.below), __dadd_ru(a.above, b.above),
            MAY_OVERFLOW ? a.rough + b.rough : 0};
  }
  // Not finite only if a value was not, and then it is the sum.
  static DEVICE f64 rough(Bracket of) { return MAY_OVERFLOW ? of.rough : of.high; }
  static constexpr int MEMBER = BRACKET;
  static DEVICE Bracket &of(Summary &summary) { return summary.bracket; }
};

// Only an f64 needs other units than the plain one.
template <class Value> struct SquareSum {
  f64 tiny = 0, plain = 0, huge = 0;

  template <u32 N> DEVICE void add(const Samples<Value, N> &samples) {
    if constexpr (IS_NARROW && !is_real<Value>) {
      plain += f64(whole_squares(samples));
      return;
    }
    if (add_squares_as_pair(samples, plain))
      return;
    samples.each([&](u32 i) {
      const f64 value = f64(samples.terms[i]);
      const int unit = is_same<Value, f64> ? unit_for(fabs(value)) : PLAIN_UNIT;
      const f64 scaled = value * per_unit(unit);
      tiny = unit == TINY_UNIT ? fma(scaled, scaled, tiny) : tiny;
      plain = unit == PLAIN_UNIT ? fma(value, value, plain) : plain;
      huge = unit == HUGE_UNIT ? fma(scaled, scaled, huge) : huge;
    });
  }
  DEVICE Squares part() const {
    const Squares own = {plain, 0, PLAIN_UNIT};
    return is_same<Value, f64>
               ? squares_merge(squares_merge({tiny, 0, TINY_UNIT}, own), {huge, 0, HUGE_UNIT})
               : own;
  }
  DEVICE Squares operator()(Squares a, Squares b) const {
    if constexpr (!is_same<Value, f64>)
      a.unit = b.unit = PLAIN_UNIT;
    return squares_merge(a, b);
  }
  static constexpr int MEMBER = SQUARES;
  static DEVICE Squares &of(Summary &summary) { return summary.squares; }
};

#endif
