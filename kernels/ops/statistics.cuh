// The operators of a reduction as one, of which a mask of members picks some.
#ifndef GPUPRIM_KERNELS_OPS_STATISTICS_CUH
#define GPUPRIM_KERNELS_OPS_STATISTICS_CUH

#include "kernels/common/batch.h"
#include "kernels/ops/extremes.cuh"
#include "kernels/ops/moments.cuh"
#include "kernels/ops/sums.cuh"

struct Counting {
  u32 kept = 0, nans = 0;

  template <class Value, u32 N> DEVICE void add(const Samples<Value, N> &samples) {
    kept += samples.kept_count;
    nans += samples.nan_count;
  }
  DEVICE Counts part() const { return {kept, nans}; }
  DEVICE Counts operator()(Counts a, Counts b) const { return {a.kept + b.kept, a.nans + b.nans}; }
  static constexpr int MEMBER = COUNTS;
  static DEVICE Counts &of(Summary &summary) { return summary.counts; }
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
  template <class Value, u32 N> DEVICE void add(const Samples<Value, N> &samples) {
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

template <class Value, u32 MEMBERS, bool PINPOINTS> struct Statistics {
  static DEVICE constexpr bool is_wanted(int member) { return MEMBERS >> member & 1; }

  UserCombine combine;
  Counting counting = {};
  IntegerAdder<Value, (MEMBERS >> TRUTH_VALUES & 1)> integer_sum = {};
  FastSum<Value> fast_sum = {};
  Variance<Value> variance = {};
  ArgExtreme<Value, true, PINPOINTS> least = {};
  ArgExtreme<Value, false, PINPOINTS> greatest = {};
  SquareSum<Value> squares = {};
  Bounding<Value, LOWEST> lowest = {};
  Bounding<Value, HIGHEST> highest = {};
  Bounding<Value, LARGEST> largest = {};
  BracketedSum<Value, (MEMBERS >> SHORT_VALUES & 1)> bracketed_sum = {};

  static constexpr u32 PLAIN_SUM = 1 << EXACT_SUM | 1 << COUNTS | 1 << MAGNITUDE;

  // If a result rounds on the way, a thread must get the same elements in every run.
  static constexpr bool ROUNDS =
      MEMBERS & (1 << MOMENTS | 1 << FAST_SUM | 1 << SQUARES) || is_real<UserCombine::Type>;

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
    if_wanted(squares, use);
    if_wanted(lowest, use);
    if_wanted(highest, use);
    if_wanted(largest, use);
    if_wanted(bracketed_sum, use);
  }

  // These extremes come first, since they take the NaNs that the others want replaced.
  template <u32 N> DEVICE Samples<Value, N> add(const Items<Value, N> &items) {
    if_wanted(least, [&](auto &extreme) { extreme.add(Samples<Value, N>(items)); });
    if_wanted(greatest, [&](auto &extreme) { extreme.add(Samples<Value, N>(items)); });
    const Samples<Value, N> samples(items);
    each([&](auto &statistic) {
      if (statistic.MEMBER != LEAST && statistic.MEMBER != GREATEST)
        statistic.add(samples);
    });
    return samples;
  }

  // An exact sum goes to `adder`, which lives in the block's shared memory.
  template <u32 N, class Adder> DEVICE void add(const Items<Value, N> &items, Adder &adder) {
    const Samples<Value, N> samples = add(items);
    if constexpr (is_f8<TYPE> && !HAS_MAP) {
      // The sum of 16 of them on one side of 1 has at most 22 bits, so an f32 holds it exactly.
      f32 small = 0, large = 0;
      samples.each([&](u32 i) {
        const f32 value = f32(samples.terms[i]);
        if (is_same<TYPE, f8e5m2> && fabs(value) < 1)
          small += value;
        else
          large += value;
      });
      if (is_same<TYPE, f8e5m2>)
        adder.add(small);
      adder.add(large);
    } else if (const ShortSum of_all(samples); of_all.IS_SINGLE && of_all.is_exact) {
      adder.add(of_all.value);
    } else {
      // A plain sum has the time for the buckets, which take any data alike.
      if constexpr (Adder::HAS_REGISTER && !IS_NARROW && (HAS_MAP || MEMBERS & ~PLAIN_SUM))
        if (adder.takes_in_register(samples.terms))
          return;
      samples.each([&](u32 i) { adder.add(samples.again(i)); });
    }
  }

  // For counts, the largest size and an exact sum of f64s.
  template <class Adder>
  DEVICE void add_times(const Items<Value, 1> &item, u32 times, Adder &adder) {
    const Samples<Value, 1> sample = add(item);
    counting.kept += (times - 1) * sample.kept_count;
    counting.nans += (times - 1) * sample.nan_count;
    adder.add_times(*sample.terms, times);
  }

  DEVICE Summary summary() {
    Summary parts{};
    each([&](auto &statistic) { statistic.of(parts) = statistic.part(); });
    return parts;
  }

  DEVICE void merge(Summary &into, Summary other) {
    each([&](auto &merge) { merge.of(into) = merge(merge.of(into), merge.of(other)); });
  }

  // One thread adds a batch's summary to the state.
  template <class Loader>
  DEVICE void commit(Summary &total, const Loader &loader, const Batch &batch) {
    if_wanted(least, [&](auto &extreme) { extreme.pinpoint(total.least, loader, batch.first); });
    if_wanted(greatest,
              [&](auto &extreme) { extreme.pinpoint(total.greatest, loader, batch.first); });
    each([&](auto &merge) {
      auto &kept =
          *static_cast<decltype(merge.part()) *>(state_member(batch.state, MEMBERS, merge.MEMBER));
      kept = batch.fresh ? merge.of(total) : merge(kept, merge.of(total));
    });
    if (is_wanted(MAGNITUDE))
      *static_cast<f64 *>(state_member(batch.state, MEMBERS, MAGNITUDE)) = 0;
  }
};

#endif
