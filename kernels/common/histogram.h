// What the histogram's kernels and its host side agree on. Both C and CUDA read this.
//
// The state has, for each channel, a 64-bit counter for each slot: below, the bins, above, NaN.
// An Extent follows them. A key numbers the counters of all channels.
#ifndef GPUPRIM_KERNELS_COMMON_HISTOGRAM_H
#define GPUPRIM_KERNELS_COMMON_HISTOGRAM_H

#include "kernels/common/edges.h"
#include "kernels/common/outputs.h"

enum { EXTRA_SLOTS = 3, STAGGER_BELOW_COPIES = 16 };

// The index of counter i in shared memory. The gaps put counters 32 or 1,024 apart in other banks.
#define STAGGERED(i) (1057 * (i) / 1024)

// The words of shared memory that a team has for a group. It is odd, so that teams start in other
// banks.
#define TEAM_COUNTERS(keys, copies) ((keys) * (copies) | 1)

enum { FIELD_COUNTS, FIELD_EDGES, FIELD_BELOW, FIELD_ABOVE, FIELD_NAN, FIELD_EXACT_EDGES };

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

// The given one, unless the first pass has left an extent in the state.
static inline Rule histogram_rule(const Binning *binning, const Rule *given, const void *state) {
  const unsigned long long counters =
      (unsigned long long)binning->channels * (binning->bins + EXTRA_SLOTS);
  return binning->method == BY_EXTENT
             ? rule_of_extent(*(const Extent *)((const unsigned long long *)state + counters),
                              *binning)
             : *given;
}

// Writes edge i and the counts above it. The last edge comes with the counts outside the bins.
static inline void histogram_finish_edge(const Outputs *outputs, const Binning *binning,
                                         const Rule *rule, unsigned i) {
  const unsigned bins = binning->bins;
  const Edge edge = histogram_edge(binning, rule, i);
  output_real(outputs, FIELD_EDGES, i, edge.real);
  output_word(outputs, FIELD_EXACT_EDGES, 2ULL * i, edge.low);
  output_word(outputs, FIELD_EXACT_EDGES, 2ULL * i + 1, edge.high);
  for (unsigned long long channel = 0; channel < binning->channels; channel++) {
    const unsigned long long *counters =
        (const unsigned long long *)outputs->state + channel * (bins + EXTRA_SLOTS);
    if (i < bins) {
      output_word(outputs, FIELD_COUNTS, channel * bins + i, counters[1 + i]);
      continue;
    }
    output_word(outputs, FIELD_BELOW, channel, counters[0]);
    output_word(outputs, FIELD_ABOVE, channel, counters[bins + 1]);
    output_word(outputs, FIELD_NAN, channel, counters[bins + 2]);
  }
}

// Between histogram_split and histogram_parts, in the scratch. A part is PART_KEYS keys.
typedef struct {
  unsigned *part_sizes;    // PARTS of them
  unsigned short *offsets; // for each tile, where each part starts in it, and where the last ends
  unsigned short
      *keys; // for each tile, its keys in the order of their parts, less the part's first
  unsigned tiles;
  unsigned scatter; // coprime to `tiles`: multiples of it visit them all, far apart
} Split;

#endif
