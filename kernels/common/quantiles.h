// Which order statistics a quantile needs, and its value from those. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_QUANTILES_H
#define GPUPRIM_KERNELS_COMMON_QUANTILES_H

#include "kernels/common/order_key.h"

// In the order of their words.
enum { BY_LINEAR, BY_LOWER, BY_HIGHER, BY_NEAREST, BY_MIDPOINT, BY_INVERTED_CDF };

enum { MOST_QUANTILES = 1024 + 1 }; // a list, and the median

typedef struct {
  double fraction;
  unsigned short method;
  unsigned short slot, index, length; // it is that value of so many that a group has in the field
} Quantile;

// All that is wanted of one of the loader's values.
typedef struct {
  const Quantile *items; // by rising fractions
  unsigned count;
  KeyFormat format;
  unsigned omits_nan;
  int count_slot, nan_slot; // -1 without such a field
} Quantiles;

// The elements of a group that `where` has taken.
typedef struct {
  unsigned long long numbers, nans;
} Census;

static inline int method_mixes(int method) { return method == BY_LINEAR || method == BY_MIDPOINT; }

// A rank counts the sorted numbers from 0. The quantile lies `weight` of the way from the first to
// the second.
typedef struct {
  unsigned long long first, second;
  double weight;
} Neighbours;

static inline double quantile_index(double fraction, unsigned long long count) {
  return (double)(count - 1) * fraction;
}

// There is at least one number. The arithmetic is NumPy's, so that both pick the same elements.
static inline Neighbours quantile_neighbours(Quantile quantile, unsigned long long count) {
  const double index = quantile_index(quantile.fraction, count), low = floor(index);
  const double first = quantile.method == BY_HIGHER    ? ceil(index)
                       : quantile.method == BY_NEAREST ? rint(index)
                       : quantile.method == BY_INVERTED_CDF
                           ? fmax(ceil((double)count * quantile.fraction - 1), low)
                           : low;
  const int lies_between = method_mixes(quantile.method) && index > low;
  const Neighbours both = {(unsigned long long)first, (unsigned long long)first + lies_between,
                           quantile.method == BY_MIDPOINT ? 0.5 : index - low};
  return both;
}

// Any method picks among the two ranks around its index. These are those of all quantiles, two for
// each, made to rise: quantiles that share 5 and 6 give 5, 6, 6, 6.
static inline unsigned long long quantiles_rank(const Quantiles *wanted, unsigned target,
                                                unsigned long long count) {
  const unsigned long long own = (unsigned long long)quantile_index(
                                     wanted->items[target / 2].fraction, count) +
                                 target % 2,
                           before = target ? (unsigned long long)quantile_index(
                                                 wanted->items[(target - 1) / 2].fraction, count) +
                                                 (target - 1) % 2
                                           : 0,
                           rank = own > before ? own : before;
  return rank < count ? rank : count - 1;
}

static inline double real_of_value(unsigned kind, ValueBits value) {
  return kind == KIND_REAL     ? f64_of_bits(value)
         : kind == KIND_SIGNED ? (double)(long long)value
                               : (double)value;
}

static inline double mix_reals(double a, double b, double weight) {
  const double gap = b - a;
  if (a == b)
    return a;
  if (gap - gap != 0) // a neighbour is infinite, or the gap overflows
    return a * (1 - weight) + b * weight;
  return weight < 0.5 ? a + gap * weight : b - gap * (1 - weight);
}

static inline int census_has_quantiles(const Quantiles *wanted, Census census) {
  return census.numbers && (wanted->omits_nan || !census.nans);
}

static inline void quantile_write(const Outputs *outputs, Quantile quantile,
                                  unsigned long long group, ValueBits value) {
  output_word(outputs, quantile.slot, group * quantile.length + quantile.index, value);
}

// For a group without numbers, or with a NaN that counts.
static inline ValueBits quantile_lacking(const Quantiles *wanted, Quantile quantile) {
  return method_mixes(quantile.method) || wanted->format.kind == KIND_REAL ? NAN_BITS : 0;
}

// From the keys of its neighbours.
static inline ValueBits quantile_value(const Quantiles *wanted, Quantile quantile, double weight,
                                       unsigned long long first, unsigned long long second) {
  const unsigned kind = wanted->format.kind;
  const ValueBits a = order_value(wanted->format, first), b = order_value(wanted->format, second);
  return method_mixes(quantile.method)
             ? bits_of_f64(mix_reals(real_of_value(kind, a), real_of_value(kind, b), weight))
             : a;
}

static inline void census_write(const Outputs *outputs, const Quantiles *wanted,
                                unsigned long long group, Census census) {
  if (wanted->count_slot >= 0)
    output_word(outputs, wanted->count_slot, group,
                census.numbers + (wanted->omits_nan ? 0 : census.nans));
  if (wanted->nan_slot >= 0)
    output_word(outputs, wanted->nan_slot, group, census.nans);
}

#endif
