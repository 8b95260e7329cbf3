// Where a histogram's edges stand. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_EDGES_H
#define GPUPRIM_KERNELS_COMMON_EDGES_H

#include "kernels/common/guide.h"

// The values of BINNING.
enum {
  BY_VALUE,
  BY_RANGE,  // even bins
  BY_EXTENT, // even bins over the Extent
  BY_TABLE,
};

enum { F32_SAMPLES, F64_SAMPLES, SIGNED_SAMPLES, UNSIGNED_SAMPLES };
enum { F16_DIGITS = 11, F32_DIGITS = 24, F64_DIGITS = 53 };

// The binary digits with which the edges of a range are worked out, and those that edges keep.
typedef struct {
  int steps, edges;
} Rounding;

typedef struct {
  unsigned bins;
  int method, samples;
  Rounding rounding;
  int is_stated; // the config chose the rounding
} Binning;

// A code is a number as 64 bits that are in the same order. This has that of the greatest finite
// sample, and the complement of that of the least; both are 0 if there is none.
typedef struct {
  unsigned long long least, greatest;
} Extent;

typedef struct {
  // Edge i is stretch * (start + i * step), but never above `high`, and the last is `high`.
  double start, step, stretch, high;
  double top; // the greatest sample that is not above the last edge
  double per_step;
  float per_span;                 // 1 / (step * (bins - 1))
  float single_start, single_top; // of a range. A kernel has no registers to keep them converted
  unsigned reach; // by how many bins a product may miss: 0 if by under half of one, 2 if under one
  unsigned f64_reach; // the same, if the product is taken in f64
  Rounding rounding;

  // Or the edges are whole: edge i has the code first + ceil(i * (quotient + remainder / bins)).
  // `last` is that of the top sample. The last edge is 1 more if it `overshoots` the samples' type.
  unsigned long long first, last, quotient;
  unsigned remainder, is_whole, overshoots;
  int least_bin, greatest_bin; // for a whole table with edges beyond the samples' type

  // Or they are listed, whole or not. With 8 bytes for each edge: the least sample, or code, that
  // is not below it; then the edges as f64; then, in twice that and if they are whole, as I128.
  const void *table;
  Guide guide;
  unsigned is_even_list; // then it is a range too, whose reach is 0
} Rule;

static inline unsigned long long code_of_zero(int samples) {
  return samples == SIGNED_SAMPLES ? 1ULL << 63 : 0;
}

// The nearest f64.
static inline double real_of_code(unsigned long long code, int samples) {
  double real;
  if (samples >= SIGNED_SAMPLES)
    return samples == SIGNED_SAMPLES ? (double)(long long)(code ^ 1ULL << 63) : (double)code;
  code = code >> 63 ? code << 1 >> 1 : ~code;
  memcpy(&real, &code, sizeof real);
  return real;
}

// The power of two that sets the spacing of the f16s around `value`.
static inline double f16_binade(double value) {
  double power = fabs(value) > 0x1p-14 ? fabs(value) : 0x1p-14;
  unsigned long long bits;
  memcpy(&bits, &power, sizeof bits);
  bits = bits >> 52 << 52;
  memcpy(&power, &bits, sizeof bits);
  return power;
}

static inline double rounded_to_f16(double value) {
  // Beside this much, an f64 has no digits below those of an f16.
  const double large = f16_binade(value) * 0x1.8p42;
  return fabs(value) < 65520 ? value + large - large : value * 0x1p1023;
}

static inline double rounded_to(double value, int digits) {
  return digits == F64_DIGITS ? value : digits == F32_DIGITS ? (float)value : rounded_to_f16(value);
}

// The greatest sample that is not above `edge`.
static inline double sample_below(double edge, int samples) {
  float near = (float)edge;
  if (samples != F32_SAMPLES || near <= edge)
    return samples == F32_SAMPLES ? near : edge;
  unsigned bits;
  memcpy(&bits, &near, sizeof bits);
  bits += bits >> 31 ? 1 : -1;
  memcpy(&near, &bits, sizeof bits);
  return near;
}

static inline double rule_edge(const Rule *rule, unsigned i, unsigned bins) {
  const int digits = rule->rounding.steps;
  const double even =
      digits == F64_DIGITS
          ? rule->stretch * (rule->start + i * rule->step)
          : rounded_to(rule->start + rounded_to(rounded_to(i, digits) * rule->step, digits),
                       digits);
  return rounded_to(i < bins && even < rule->high ? even : rule->high, rule->rounding.edges);
}

// From the first whole edge to edge i, which is not the last.
static inline unsigned long long rule_offset(const Rule *rule, unsigned i, unsigned bins) {
  return i * rule->quotient + ((unsigned long long)i * rule->remainder + bins - 1) / bins;
}

// The most that rounding moves a number up to `size`. For f64 it stands for several roundings.
static inline double error_of(double size, int digits) {
  return digits == F16_DIGITS ? f16_binade(size * 1.01) * 0x1p-11
                              : size * (digits == F32_DIGITS ? 0x1p-24 : 0x1p-51);
}

// In bins, for a sample that is so many steps from 0.
static inline double product_error(double steps, unsigned bins, int digits) {
  return error_of(steps, digits) + bins * (digits == F32_DIGITS ? 0x1p-22 : 0x1p-50);
}

// An edge rounds to an f32 sample or below if it is under the midpoint between that and the next
// f32. So a product with the midpoint is not thrown off by the rounding, however close the edges
// are.
static inline int aims_at_midpoints(Rounding rounding, int samples) {
  return samples == F32_SAMPLES && rounding.steps == F64_DIGITS && rounding.edges == F32_DIGITS;
}

static inline unsigned reach_of(double miss) { return miss < 0.45 ? 0 : (unsigned)miss + 2; }

static inline Rule rule_with(double low, double high, Binning binning, Rounding rounding) {
  const unsigned bins = binning.bins;
  const int digits = rounding.steps;
  Rule rule = {0};
  rule.rounding = rounding;
  rule.stretch = high / 2 - low / 2 < 0x1p1023 ? 1 : 2; // the width may overflow
  rule.start = rounded_to(low / rule.stretch, digits);
  rule.high = rounded_to(high, digits);
  rule.step = rounded_to(
      rounded_to(rule.high / rule.stretch - rule.start, digits) / rounded_to(bins, digits), digits);
  rule.top = sample_below(rounded_to(rule.high, rounding.edges), binning.samples);
  rule.single_start = (float)rule.start;
  rule.single_top = (float)rule.top;
  rule.reach = rule.f64_reach = bins;

  // The rounding of the edges, and of the three operations that estimate a sample's place.
  const int estimate = binning.samples == F32_SAMPLES ? F32_DIGITS : F64_DIGITS;
  const int coarsest = digits < rounding.edges ? digits : rounding.edges;
  const double limit = coarsest == F16_DIGITS                             ? 0x1.fp14
                       : coarsest == F32_DIGITS || estimate == F32_DIGITS ? 0x1p100
                                                                          : 0x1p900;
  const double size = -low > high ? -low : high;
  const double in_steps =
      digits == F64_DIGITS ? 0 : error_of(size, digits) + error_of(high - low, digits);
  const double in_edges =
      rounding.edges < digits || digits == F64_DIGITS ? error_of(size, rounding.edges) : 0;
  const double off_place = (in_edges + in_steps) / rule.step;
  const double miss = off_place + product_error(size / rule.step, bins, estimate);
  if (size < limit && rule.step > (coarsest == F16_DIGITS ? 0 : 1 / limit) && miss < bins) {
    rule.per_step = 1 / rule.step;
    rule.per_span = bins > 1 ? (float)(rule.per_step / (bins - 1)) : 0;
    rule.reach = reach_of(miss);
    const double off_aim = aims_at_midpoints(rounding, binning.samples)
                               ? error_of(size, F64_DIGITS) / rule.step
                               : off_place;
    rule.f64_reach = reach_of(off_aim + product_error(size / rule.step, bins, F64_DIGITS));
  }
  return rule;
}

// Rounding is coarsest at the ends, so it looks only there.
static inline int edges_coincide(const Rule *rule, unsigned bins) {
  enum { LOOKS = 16 };
  for (unsigned i = 0; rule->reach && i < bins;
       i = i == LOOKS && bins > 2 * LOOKS ? bins - LOOKS : i + 1)
    if (!(rule_edge(rule, i, bins) < rule_edge(rule, i + 1, bins)))
      return 1;
  return 0;
}

// A stated rounding gives way to f64 if it cannot tell the edges apart.
static inline Rule rule_of_range(double low, double high, Binning binning) {
  const Rounding widest = {F64_DIGITS, F64_DIGITS};
  const Rule rule = rule_with(low, high, binning, binning.rounding);
  return binning.is_stated && edges_coincide(&rule, binning.bins)
             ? rule_with(low, high, binning, widest)
             : rule;
}

static inline Rule rule_of_codes(unsigned long long first, unsigned long long last,
                                 unsigned overshoots, unsigned bins) {
  const unsigned remainder = (last - first) % bins + overshoots;
  Rule rule = {0};
  rule.is_whole = 1;
  rule.first = first;
  rule.last = last;
  rule.overshoots = overshoots;
  rule.quotient = (last - first) / bins + remainder / bins;
  rule.remainder = remainder % bins;
  rule.per_step = bins / ((double)(last - first) + overshoots);
  return rule;
}

// Whether f64 holds every whole number from one code to the other, and their distance.
static inline int codes_suit_f64(unsigned long long first, unsigned long long last, int samples) {
  const unsigned long long most = 1ULL << F64_DIGITS, zero = code_of_zero(samples);
  return last - first <= most && (first > zero || zero - first <= most) && last <= zero + most;
}

// As NumPy, equal ends move apart by a half each; further, if that is lost in rounding.
static inline Rule rule_of_extent(Extent extent, Binning binning) {
  const double largest = 0x1.fffffffffffffp1023;
  const unsigned long long first = ~extent.least, last = extent.greatest;
  const int is_empty = !extent.least && !extent.greatest;
  double low = is_empty ? 0 : real_of_code(first, binning.samples);
  double high = is_empty ? 1 : real_of_code(last, binning.samples);
  const int are_equal = low == high;
  if (are_equal) {
    const double margin = fabs(low) < 0x1p52 ? 0.5 : fabs(low) * 0x1p-52;
    low = low - margin < -largest ? -largest : low - margin;
    high = high + margin > largest ? largest : high + margin;
  }
  binning.rounding.steps = is_empty ? F64_DIGITS : binning.rounding.steps;
  const Rule rule = rule_of_range(low, high, binning);
  if (binning.samples < SIGNED_SAMPLES || is_empty ||
      codes_suit_f64(first, last, binning.samples) ||
      (binning.is_stated && !are_equal && !edges_coincide(&rule, binning.bins)))
    return rule;
  return rule_of_codes(first - (first == last && first), last + (first == last && ~last), 0,
                       binning.bins);
}

#endif
