// What the histogram's kernels and its host side agree on. Both C and CUDA read this.
//
// The state has, for each channel, a 64-bit counter for each slot: below, the bins, above, NaN.
// An Extent for each dimension follows them. A key numbers the counters of all channels. With
// several dimensions the bins are numbered in C order, and all that is outside them is above.
#ifndef GPUPRIM_KERNELS_COMMON_HISTOGRAM_H
#define GPUPRIM_KERNELS_COMMON_HISTOGRAM_H

#include "kernels/common/edges.h"
#include "kernels/common/outputs.h"

enum { EXTRA_SLOTS = 3, STAGGER_BELOW_COPIES = 16, KEY_TABLE_BYTES = 2 << 16 };

// The index of counter i in shared memory. The gaps put counters 32 or 1,024 apart in other banks.
#define STAGGERED(i) (1057 * (i) / 1024)

// The words of shared memory that a team has for a group. It is odd, so that teams start in other
// banks.
#define TEAM_COUNTERS(keys, copies) ((keys) * (copies) | 1)

enum { MOST_DIMENSIONS = 4 };

enum {
  FIELD_COUNTS,
  FIELD_SUMS,
  FIELD_SUMS2,
  FIELD_EDGES, // one for each dimension
  FIELD_BELOW = FIELD_EDGES + MOST_DIMENSIONS,
  FIELD_ABOVE,
  FIELD_NAN,
  FIELD_OUTSIDE_KEYS,
  FIELD_WEIGHT_SIZES, // for tolerances
  FIELD_EXACT_EDGES   // one for each dimension
};

typedef struct {
  unsigned rank, channels;
  unsigned bins;     // of all dimensions together
  unsigned counters; // in the state
  Binning of[MOST_DIMENSIONS];
} Binnings;

typedef struct {
  Rule of[MOST_DIMENSIONS];
} Rules;

typedef struct {
  double real;
  unsigned long long low, high; // as an I128; null unless the rule is whole, and this edge too
} Edge;

static inline Edge histogram_edge(const Binning *binning, const Rule *rule, unsigned i) {
  const unsigned bins = binning->bins;
  Edge edge = {(double)i, 0, NULL_HIGH_HALF};
  if (binning->method == BY_TABLE) {
    const unsigned long long *words = (const unsigned long long *)rule->table;
    edge.real = ((const double *)rule->table)[bins + 1 + i];
    edge.low = rule->is_whole ? words[2 * (bins + 1ULL + i)] : edge.low;
    edge.high = rule->is_whole ? words[2 * (bins + 1ULL + i) + 1] : edge.high;
  } else if (rule->is_whole) {
    const unsigned long long code =
        i < bins ? rule->first + rule_offset(rule, i, bins) : rule->last;
    const unsigned long long zero = code_of_zero(binning->samples);
    edge.real = real_of_code(code, binning->samples);
    edge.low = code - zero + (i == bins && rule->overshoots);
    edge.high = code < zero ? ~0ULL : edge.low < code - zero;
  } else if (binning->method != BY_VALUE) {
    edge.real = rule_edge(rule, i, bins);
  }
  return edge;
}

static inline Extent *histogram_extents(const void *state, unsigned counters) {
  return (Extent *)((unsigned long long *)state + counters);
}

// The given one, unless the first pass has left an extent in the state.
static inline Rule histogram_rule(const Binnings *binnings, const Rules *given, const void *state,
                                  unsigned dimension) {
  return binnings->of[dimension].method == BY_EXTENT
             ? rule_of_extent(histogram_extents(state, binnings->counters)[dimension],
                              binnings->of[dimension])
             : given->of[dimension];
}

// A place in the fields.
typedef struct {
  int field;
  unsigned long long at;
} CountPlace;

// That of a slot of histogram `number`, which is a channel's or a group's.
static inline CountPlace histogram_place(unsigned bins, unsigned long long number, unsigned slot) {
  const CountPlace bin = {FIELD_COUNTS, number * bins + slot - 1},
                   other = {slot == 0          ? FIELD_BELOW
                            : slot == bins + 1 ? FIELD_ABOVE
                                               : FIELD_NAN,
                            number};
  return slot - 1 < bins ? bin : other;
}

// Writes every `step`-th edge and count, from number `first` on.
static inline void histogram_finish_fields(const Outputs *outputs, const Binnings *binnings,
                                           const Rules *given, unsigned first, unsigned step) {
  ROLLED
  for (unsigned dimension = 0; dimension < binnings->rank; dimension++) {
    const Rule rule = histogram_rule(binnings, given, outputs->state, dimension);
    ROLLED
    for (unsigned i = first; i <= binnings->of[dimension].bins; i += step) {
      const Edge edge = histogram_edge(&binnings->of[dimension], &rule, i);
      output_real(outputs, FIELD_EDGES + (int)dimension, i, edge.real);
      output_word(outputs, FIELD_EXACT_EDGES + (int)dimension, 2ULL * i, edge.low);
      output_word(outputs, FIELD_EXACT_EDGES + (int)dimension, 2ULL * i + 1, edge.high);
    }
  }
  const unsigned slots = binnings->bins + EXTRA_SLOTS;
  ROLLED
  for (unsigned key = first; key < binnings->counters; key += step) {
    const CountPlace place = histogram_place(binnings->bins, key / slots, key % slots);
    if (outputs->fields[place.field])
      output_word(outputs, place.field, place.at,
                  ((const unsigned long long *)outputs->state)[key]);
  }
}

#endif
