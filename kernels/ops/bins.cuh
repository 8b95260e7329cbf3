// From a value to its bin, by the macro BINNINGS.
#ifndef GPUPRIM_KERNELS_OPS_BINS_CUH
#define GPUPRIM_KERNELS_OPS_BINS_CUH

#include "kernels/load/loader.cuh"

#include "kernels/common/edges.h"

template <int DIGITS, class T> DEVICE auto with_digits(T value) {
  if constexpr (DIGITS == F16_DIGITS)
    return float_from_half(half_from(value));
  else
    return Either<DIGITS == F32_DIGITS, f32, T>(value);
}

// rule_edge with its rounding known, and with no conversion of i: the real whose last digits are i
// is a power of two plus i.
template <int STEPS, int EDGES> DEVICE auto near_edge(const Rule &rule, u32 i) {
  if constexpr (STEPS == F64_DIGITS) {
    const f64 offset = fma(bit_cast<f64>(0x43300000ULL << 32 | i), rule.step, -0x1p52 * rule.step);
    return with_digits<EDGES>(rule.start + offset);
  } else {
    const f32 step = f32(rule.step),
              offset = fma(bit_cast<f32>(0x4b000000 + i), step, -0x1p23F * step);
    const f32 sum = rule.single_start + with_digits<STEPS>(offset);
    return with_digits<EDGES>(with_digits<STEPS>(sum));
  }
}

// How a value's bin is found. That depends on the edges, which are an argument.
enum Search { NEAREST, NEAREST_IN_F64, THREE_NEAREST, WHOLE, GENERAL, PRODUCT };
template <Search SEARCH> struct Known { static constexpr Search VALUE = SEARCH; };

struct DeclaredBinning {
  i32 bins;
  int method, step_digits, edge_digits;
  bool is_stated;
  bool is_moved; // its edges are those of a logarithm, moved back to the argument
};

constexpr DeclaredBinning DECLARED_BINNINGS[] = BINNINGS;
constexpr u32 RANK = sizeof DECLARED_BINNINGS / sizeof(DeclaredBinning);

// A kernel with room for them has each dimension's table in shared memory.
#if TABLE_BYTES && !LOOKS_UP
constexpr bool HAS_SHARED_TABLES = true;
#else
constexpr bool HAS_SHARED_TABLES = false;
#endif

// Its samples are value number D of the elements. It may stand for a part of listed edges.
template <u32 D, i32 BINS_IF_PART = 0> struct Dimension {
  using Value = ValueAt<D>;
  static constexpr i32 COUNT = BINS_IF_PART ? BINS_IF_PART : DECLARED_BINNINGS[D].bins;
  static constexpr int BINNING = DECLARED_BINNINGS[D].method;
  static constexpr int STEP_DIGITS = DECLARED_BINNINGS[D].step_digits,
                       EDGE_DIGITS = DECLARED_BINNINGS[D].edge_digits;
  static constexpr bool STATED = DECLARED_BINNINGS[D].is_stated,
                        IS_MOVED = DECLARED_BINNINGS[D].is_moved;

  using Sample = Either<is_same<Value, f32>, f32, f64>;
  static constexpr int SAMPLES = is_real<Value> ? (is_same<Value, f32> ? F32_SAMPLES : F64_SAMPLES)
                                 : is_same<Value, u64> ? UNSIGNED_SAMPLES
                                                       : SIGNED_SAMPLES;
  static constexpr bool IS_LONG_INTEGER = !is_real<Value> && sizeof(Value) == 8;
  static constexpr bool IS_EVEN = BINNING == BY_RANGE || BINNING == BY_EXTENT;
  static constexpr bool LISTS_EDGES =
      HAS_SHARED_TABLES && SLOW_F64 && IS_EVEN && SAMPLES == F32_SAMPLES;

  template <class T> static DEVICE u64 code_of(T value) {
    if constexpr (is_real<T>) {
      const u64 bits = bit_cast<u64>(value + 0.0); // -0 becomes 0
      return bits >> 63 ? ~bits : bits | 1ULL << 63;
    } else {
      return u64(i64(value)) ^ code_of_zero(SAMPLES);
    }
  }

  // A 64-bit integer rounded down lies on the same side of every edge as the integer itself. Under
  // a stated rounding, the ends of an extent are rounded to the nearest, and so is every sample.
  template <bool UP, class T> static DEVICE Sample sample_of(T value) {
    if constexpr (!IS_LONG_INTEGER || (STATED && BINNING == BY_EXTENT))
      return Sample(value);
    else if constexpr (UP)
      return is_signed<T> ? __ll2double_ru(value) : __ull2double_ru(value);
    else
      return is_signed<T> ? __ll2double_rd(value) : __ull2double_rd(value);
  }

  // Each of these gives a bin, or -1 for below. Only the first knows above.
  template <class T> static DEVICE i32 bin_by_value(T value) {
    if constexpr (is_real<T>)
      return 0;
    else
      return i32(min(max(value, T(is_signed<T> ? -1 : 0)), T(COUNT)));
  }

  static DEVICE i32 nearest_edge(f64 place) {
    return min(max(__double2int_rn(place), 0), COUNT - 1);
  }

  // That of the edge nearest to the sample, give or take Rule.reach.
  static DEVICE i32 estimated_edge(const Rule &rule, Sample sample) {
    if constexpr (is_same<Sample, f32>) {
      const f32 share = __saturatef((sample - rule.single_start) * rule.per_span);
      return bit_cast<i32>(fma(share, f32(COUNT - 1), 0x1p23F)) - bit_cast<i32>(0x1p23F);
    } else {
      return nearest_edge((sample - rule.start) * rule.per_step);
    }
  }

  // A product finds the nearest edge; that edge, worked out exactly, decides the side. There is no
  // table and no branch, so samples on the edges cost no more than others.
  template <int STEPS, int EDGES>
  static DEVICE i32 bin_by_nearest_edge(const Rule &rule, Sample sample) {
    const i32 edge = estimated_edge(rule, sample);
    u32 passed = edge;
    if (LISTS_EDGES && STEPS == STEP_DIGITS && EDGES == EDGE_DIGITS)
      count_if(sample >= static_cast<const f32 *>(rule.table)[edge], passed);
    else
      count_if(sample >= near_edge<STEPS, EDGES>(rule, edge), passed);
    return i32(passed) - 1;
  }

  // Edges of f16 can be most of a bin from their places, with as few as a thousand bins.
  static DEVICE i32 bin_by_three_edges(const Rule &rule, Sample sample) {
    const i32 last = min(max(estimated_edge(rule, sample), 1), COUNT - 2) + 1;
    i32 bin = last;
#pragma unroll
    for (i32 back = 0; back < 3; back++)
      bin -= sample < near_edge<STEP_DIGITS, EDGE_DIGITS>(rule, last - back);
    return bin;
  }

  // For edges so close that rounding moves them past each other's places, or so large or small that
  // a product would overflow.
  static DEVICE i32 bin_by_search(const Rule &rule, Sample sample) {
    // Conversions are slow, so an edge that is sure to be an f32 stays one.
    using Comparable = Either<!STATED && EDGE_DIGITS == F32_DIGITS, Sample, f64>;
    const i64 half_step = sample < 0 ? -(1 << 28) : 1 << 28;
    const f64 aim = aims_at_midpoints(rule.rounding, SAMPLES)
                        ? bit_cast<f64>(bit_cast<u64>(f64(sample)) + half_step)
                        : sample;
    const i32 guess = nearest_edge((aim - rule.start) * rule.per_step);
    i32 low = max(guess - i32(rule.f64_reach), 0) - 1,
        high = min(guess + i32(rule.f64_reach), COUNT - 1);
#pragma unroll 1
    while (low < high) {
      const i32 middle = (low + high + 1) / 2;
      if (Comparable(rule_edge(&rule, middle, COUNT)) <= sample)
        low = middle;
      else
        high = middle - 1;
    }
    return low;
  }

  static DEVICE i32 bin_by_whole_steps(const Rule &rule, u64 code) {
    const u64 distance = code - rule.first;
    const i32 edge = nearest_edge(f64(distance) * rule.per_step);
    return code < rule.first ? -1 : edge - (distance < rule_offset(&rule, edge, COUNT));
  }

  // Among the bins from `low` to `high`.
  template <class T> static DEVICE i32 bin_by_table(const Rule &rule, T sample, i32 low, i32 high) {
#pragma unroll 1
    while (low < high) {
      const i32 middle = (low + high + 1) >> 1;
      if (__ldg(static_cast<const T *>(rule.table) + middle) <= sample)
        low = middle;
      else
        high = middle - 1;
    }
    return low;
  }

  using GuideCell = Either<COUNT <= MOST_BINS_OF_NARROW_GUIDE, u16, u32>;

  // The cell has several edges, or the value has been rounded to one.
  static DEVICE i32 bin_within_cell(const Rule &rule, Value value, const GuideCell *cell) {
    const i32 low = min(i32(cell[0] / GUIDE_STEP), COUNT) - 1,
              high = min(i32(cell[1] / GUIDE_STEP), COUNT) - 1;
    if constexpr (!is_real<Value>)
      if (const u64 code = code_of(value); rule.is_whole)
        return code <= rule.last ? max(bin_by_table(rule, code, low, high), rule.least_bin) : COUNT;
    return sample_of<true>(value) <= Sample(rule.top)
               ? bin_by_table(rule, sample_of<false>(value), low, high)
               : COUNT;
  }

  // Few cells have more than two edges, so few values come to a search.
  static DEVICE u32 edges_passed(const Rule &rule, Value value, f32 rounded,
                                 const GuideCell *cell) {
    const u32 first = *cell / GUIDE_STEP;
    const f32 *next = rule.guide.edges + first;
    const bool is_tied = SAMPLES != F32_SAMPLES && !rule.guide.ties_are_exact &&
                         (rounded == next[0] || rounded == next[1]);
    return is_tied || rounded >= next[2] ? bin_within_cell(rule, value, cell) + 1
                                         : first + (rounded >= next[0]) + (rounded >= next[1]);
  }

  // The loads of all N overlap, since no branch stands between them.
  template <u32 N>
  static DEVICE void bins_by_guide(const Rule &rule, const Value (&values)[N], i32 (&bins)[N]) {
    const Guide &guide = rule.guide;
    const char *edges = reinterpret_cast<const char *>(guide.edges);
    const GuideCell *cells = reinterpret_cast<const GuideCell *>(edges + guide_edge_bytes(COUNT));
    f32 rounded[N];
    u32 passed[N], found[N], all_found = 0;
    bool any_tied = false, any_nan = false;
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      rounded[i] = sizeof(Value) == 8 ? f32(f64(values[i]) - guide.origin) : f32(values[i]);
      all_found |= found[i] = cells[guide_cell(&guide, rounded[i])];
      passed[i] = found[i] / GUIDE_STEP;
      // Few lanes load an edge, so they seldom meet in a bank.
      const f32 edge = found[i] & HAS_ONE_EDGE
                           ? *reinterpret_cast<const f32 *>(edges - HAS_ONE_EDGE + found[i])
                           : f32(not_a_number());
      count_if(rounded[i] >= edge, passed[i]);
      any_tied |= SAMPLES != F32_SAMPLES && rounded[i] == edge;
      any_nan |= !IS_MOVED && is_nan(values[i]);
    }
    const u32 in_doubt = HAS_MORE_EDGES | (any_tied && !guide.ties_are_exact ? HAS_ONE_EDGE : 0);
    if (any_nan | bool(all_found & in_doubt)) {
#pragma unroll
      for (u32 i = 0; i < N; i++) {
        if (found[i] & in_doubt)
          passed[i] =
              edges_passed(rule, values[i], rounded[i], cells + guide_cell(&guide, rounded[i]));
        passed[i] = is_nan(values[i]) ? COUNT + 2 : passed[i];
      }
    }
#pragma unroll
    for (u32 i = 0; i < N; i++)
      bins[i] = i32(!IS_MOVED || rounded[i] >= guide.least_argument ? passed[i] : COUNT + 2) - 1;
  }

  static DEVICE Rule rule_for(const Rule &given, const Extent *extent) {
    constexpr Binning BINNING_OF_MACROS{
        COUNT, BINNING, SAMPLES, {STEP_DIGITS, EDGE_DIGITS}, STATED};
    Rule rule = BINNING == BY_EXTENT ? rule_of_extent(*extent, BINNING_OF_MACROS) : given;
    if (!STATED)
      rule.rounding = {STEP_DIGITS, EDGE_DIGITS};
    return rule;
  }

  // Gives how many vectors it has taken.
  static DEVICE u32 put_table_in(uint4 *shared, Rule &rule) {
    if constexpr (BINNING == BY_TABLE) {
      const u32 vectors = guide_bytes(&rule.guide, COUNT) / sizeof(uint4);
      for (u32 i = threadIdx.x; i < vectors; i += BLOCK_THREADS)
        shared[i] = reinterpret_cast<const uint4 *>(rule.guide.edges)[i];
      rule.guide.edges = reinterpret_cast<const f32 *>(shared);
      return vectors;
    } else if constexpr (LISTS_EDGES) {
      // The least sample that is not below each.
      for (u32 i = threadIdx.x; i < COUNT; i += BLOCK_THREADS)
        reinterpret_cast<f32 *>(shared)[i] =
            -f32(sample_below(-near_edge<STEP_DIGITS, EDGE_DIGITS>(rule, i), SAMPLES));
      rule.table = shared;
      return (COUNT + 3) / 4;
    } else {
      return 0;
    }
  }

  static constexpr Search USUAL = IS_EVEN ? NEAREST : GENERAL;

  // Calls use(Known<SEARCH>()) for the quickest that suits the rule. Only those that the macros
  // leave open are compiled.
  template <class Use> static DEVICE void choose_search(const Rule &rule, Use use) {
    const bool is_as_compiled =
        rule.rounding.steps == STEP_DIGITS && rule.rounding.edges == EDGE_DIGITS;
    if constexpr (BINNING == BY_EXTENT ? IS_LONG_INTEGER : BINNING == BY_RANGE && !is_real<Value>)
      if (rule.is_whole)
        return use(Known<WHOLE>());
    if constexpr (IS_EVEN)
      if (rule.reach == 0 && is_as_compiled)
        return use(Known<NEAREST>());
    if constexpr (BINNING == BY_TABLE && RANK == 1 && !IS_MOVED && !SLOW_F64)
      if (rule.is_even_list)
        return use(Known<NEAREST>());
    if constexpr (IS_EVEN && EDGE_DIGITS == F16_DIGITS) {
      if (rule.reach == 0 && rule.rounding.edges == F64_DIGITS)
        return use(Known<NEAREST_IN_F64>());
      if (COUNT >= 3 && rule.reach == 2 && is_as_compiled)
        return use(Known<THREE_NEAREST>());
    }
    use(Known<GENERAL>());
  }

  // From -1 for below to COUNT for above, and COUNT + 1 for NaN.
  template <Search SEARCH> static DEVICE i32 bin_of(const Rule &rule, Value value) {
    if (BINNING == BY_VALUE)
      return bin_by_value(value);
    if (i32 bins[1]; BINNING == BY_TABLE && SEARCH == GENERAL) {
      bins_by_guide(rule, {value}, bins);
      return *bins;
    }
    if (SEARCH == WHOLE)
      return code_of(value) <= rule.last ? bin_by_whole_steps(rule, code_of(value)) : COUNT;
    const Sample sample = sample_of<false>(value);
    const i32 bin = SEARCH == NEAREST ? bin_by_nearest_edge<STEP_DIGITS, EDGE_DIGITS>(rule, sample)
                    : SEARCH == THREE_NEAREST ? bin_by_three_edges(rule, sample)
                    : SEARCH == GENERAL       ? bin_by_search(rule, sample)
                                        : bin_by_nearest_edge<F64_DIGITS, F64_DIGITS>(rule, sample);
    const Sample top = is_same<Sample, f32> ? Sample(rule.single_top) : Sample(rule.top);
    // The ones cancel those of its callers, but only outside the choice.
    return i32(sample_of<true>(value) <= top ? u32(bin) + 1 : COUNT + 1U + is_nan(value)) - 1;
  }
};

#endif
