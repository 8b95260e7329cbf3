// From the numbers of a range or a list of edges to a rule that is exact for the samples.
#include "host/ops/histogram/histogram.h"

#include <stdlib.h>

// Their differences must fit in a Wide too.
static bool is_whole_edge(const Binning *binning, Number number) {
  return binning->samples >= SIGNED_SAMPLES && number.is_whole && fabs(number.real) < 0x1p125;
}

// That of an edge rounded up or down; it may lie beyond the 64 bits.
static Wide code_of_edge(const Binning *binning, Number edge, bool up) {
  double real = fmax(fmin(up ? ceil(edge.real) : floor(edge.real), 0x1p65), -0x1p65);
  return (is_whole_edge(binning, edge) ? edge.whole : (Wide)real) + code_of_zero(binning->samples);
}

static uint64_t clamped(Wide code) { return (uint64_t)MIN(MAX(code, 0), (Wide)UINT64_MAX); }

static void fill_whole_table(Dimension *dimension, const Number *edges, void *table) {
  const Binning *binning = dimension->binning;
  unsigned count = binning->bins + 1;
  Wide last = code_of_edge(binning, edges[binning->bins], false);
  *dimension->rule = (Rule){.last = clamped(last),
                            .is_whole = true,
                            .least_bin = last < 0 ? (int)binning->bins : -1,
                            .greatest_bin = -1};
  for (unsigned i = 0; i < count; i++) {
    Wide code = code_of_edge(binning, edges[i], true);
    dimension->rule->greatest_bin += code <= UINT64_MAX;
    ((uint64_t *)table)[i] = clamped(code);
    ((double *)table)[count + i] = edges[i].real;
    ((Wide *)table)[count + i] = is_whole_edge(binning, edges[i]) ? edges[i].whole : NULL_WHOLE;
  }
}

static void fill_real_table(Dimension *dimension, const Number *edges, void *table) {
  const Binning *binning = dimension->binning;
  unsigned count = binning->bins + 1;
  Type sample = binning->samples == F32_SAMPLES ? F32 : F64;
  for (unsigned i = 0; i < count; i++) {
    double edge = ((double *)table)[count + i] = rounded_to(edges[i].real, binning->rounding.edges);
    set_bits_at(sample, table, i, real_to_bits(sample, -sample_below(-edge, binning->samples)));
    dimension->rule->top = sample_below(edge, binning->samples);
  }
}

Status histogram_set_edges(Dimension *dimension, const Number *edges) {
  Binning *binning = dimension->binning;
  bool is_whole = false;
  for (unsigned i = 0; i <= binning->bins; i++)
    is_whole |= is_whole_edge(binning, edges[i]) && !whole_fits_f64(edges[i].whole);
  binning->method = BY_TABLE;
  // The size must not depend on the numbers, so that a live plan can take others.
  dimension->table_bytes =
      (binning->bins + 1) * (binning->samples >= SIGNED_SAMPLES ? 4 : 2) * sizeof(uint64_t);
  void *table = calloc(1, dimension->table_bytes);
  if (!table)
    return OUT_OF_MEMORY();
  (is_whole ? fill_whole_table : fill_real_table)(dimension, edges, table);
  dimension->rule->table = table;
  return OK;
}

// Small numbers do; so do large ones, if the edges are all multiples of a large power of two.
static bool range_suits_f64(Wide low, Wide high, unsigned bins) {
  Wide width = high - low, size = MAX(MAX(-low, high), width);
  for (Wide digits = width % bins ? 1 : low | width / bins; digits % 2 == 0; digits /= 2)
    size /= 2;
  return size <= (Wide)1 << F64_DIGITS;
}

// For a range that reaches far beyond the samples' type.
static Status set_listed_range(Dimension *dimension, Wide low, Wide width) {
  unsigned bins = dimension->binning->bins;
  Number *edges = calloc(bins + 1, sizeof *edges);
  if (!edges)
    return OUT_OF_MEMORY();
  for (unsigned i = 0; i <= bins; i++) {
    Wide edge = low + width / bins * i + (width % bins * i + bins - 1) / bins;
    edges[i] = (Number){true, edge, (double)edge};
  }
  Status status = histogram_set_edges(dimension, edges);
  free(edges);
  return status;
}

Status histogram_set_range(Dimension *dimension, Number low, Number high) {
  Binning *binning = dimension->binning;
  binning->method = BY_RANGE;
  if (!is_whole_edge(binning, low) || !is_whole_edge(binning, high) ||
      range_suits_f64(low.whole, high.whole, binning->bins)) {
    if (!(low.real < high.real))
      return FAIL(INVALID, "f64 cannot tell the ends apart");
    *dimension->rule = rule_of_range(low.real, high.real, *binning);
    return OK;
  }
  Wide first = code_of_edge(binning, low, true), last = code_of_edge(binning, high, false);
  // With steps under 1, an edge before the last could overshoot too.
  if (first < 0 || last > (Wide)UINT64_MAX + (last - first >= binning->bins))
    return set_listed_range(dimension, low.whole, high.whole - low.whole);
  *dimension->rule =
      rule_of_codes((uint64_t)first, clamped(last), last > UINT64_MAX, binning->bins);

  return OK;
}
