// The edge rule on the CPU: every sample is searched for among the edges.
#include "host/ops/histogram/histogram.h"

#include <inttypes.h>
#include <stdlib.h>

static Rule rule_in(const Histogram *histogram, const void *state) {
  const Extent *extent = (const Extent *)((const uint64_t *)state + histogram_counters(histogram));
  return histogram->binning.method == BY_EXTENT ? rule_of_extent(*extent, histogram->binning)
                                                : histogram->rule;
}

// The sign of value - edge i. Exact, also for integers that no double holds, unless they are
// rounded as the ends of their extent were.
__attribute__((always_inline)) static inline int
side_of(const Histogram *histogram, const Rule *rule, Scalar value, unsigned i) {
  const Binning *binning = &histogram->binning;
  Edge edge = histogram->table || rule->is_whole
                  ? histogram_edge(histogram, rule, i)
                  : (Edge){rule_edge(rule, i, binning->bins), NULL_WHOLE};
  if (edge.whole == NULL_WHOLE) {
    bool is_real = binning->samples < SIGNED_SAMPLES;
    double near = is_real ? value.real : (double)value.whole;
    if (near != edge.real || is_real || (binning->is_stated && binning->method == BY_EXTENT))
      return (near > edge.real) - (near < edge.real);
    edge.whole = (Wide)edge.real;
  }
  return (value.whole > edge.whole) - (value.whole < edge.whole);
}

static unsigned slot_of(const Histogram *histogram, const Rule *rule, Scalar value) {
  const Binning *binning = &histogram->binning;
  bool is_real = binning->samples < SIGNED_SAMPLES;
  unsigned bins = binning->bins;
  if (binning->method == BY_VALUE)
    return value.whole < 0 ? 0 : 1 + (unsigned)MIN(value.whole, bins);
  if (is_real && isnan(value.real))
    return bins + 2;
  if (is_real ? value.real > rule->top : side_of(histogram, rule, value, bins) > 0)
    return bins + 1;
  // How many lower edges are not above the value. A guess only chooses the first two to look at.
  double guess = rule->per_step * (is_real ? value.real - rule->start
                                   : rule->is_whole
                                       ? (double)(value.whole - whole_of_code(binning, rule->first))
                                       : (double)value.whole - rule->start);
  unsigned least = 0, most = bins, next = guess > 0 && guess < bins ? (unsigned)guess : 0;
  for (int looked = 0; least < most; looked++, next++) {
    unsigned middle = looked < 2 && next >= least && next < most ? next : (least + most) / 2;
    bool passed = side_of(histogram, rule, value, middle) >= 0;
    least = passed ? middle + 1 : least;
    most = passed ? most : middle;
  }
  return least;
}

static void widen(Extent *extent, int samples, Scalar value) {
  uint64_t code = (uint64_t)value.whole + code_of_zero(samples);
  if (samples < SIGNED_SAMPLES) {
    if (!isfinite(value.real))
      return;
    code = real_to_bits(F64, value.real + 0.0);
    code = value.real < 0 ? ~code : code | (uint64_t)1 << 63;
  }
  extent->least = MAX(extent->least, ~code);
  extent->greatest = MAX(extent->greatest, code);
}

// Element i stands for `weight` equal ones.
static inline void take(const Histogram *histogram, const Rule *rule, const Batch *chunk, size_t i,
                        size_t channel, uint64_t weight) {
  uint64_t *counts = chunk->state;
  Scalar value;
  if (!selection_take(&histogram->selection, chunk->data, i, &value))
    return;
  if (chunk->is_pre_pass)
    widen((Extent *)(counts + histogram_counters(histogram)), histogram->binning.samples, value);
  else
    counts[channel * (histogram->binning.bins + EXTRA_SLOTS) + slot_of(histogram, rule, value)] +=
        weight;
}

// Bytes are counted first, so that each value is binned once. A lane always holds one channel.
static void take_bytes(const Histogram *histogram, const Rule *rule, Batch chunk) {
  enum { LANES = 12, VALUES = 256 };
  const uint8_t *bytes = chunk.data;
  unsigned seen[LANES][VALUES] = {0};
  size_t i = 0;
  for (; i + LANES <= chunk.count; i += LANES)
    for (size_t lane = 0; lane < LANES; lane++)
      seen[lane][bytes[i + lane]]++;
  for (; i < chunk.count; i++)
    seen[i % LANES][bytes[i]]++;
  for (size_t lane = 0; lane < LANES; lane++)
    for (unsigned value = 0; value < VALUES; value++) {
      chunk.data = &(uint8_t){value};
      if (seen[lane][value])
        take(histogram, rule, &chunk, 0, (chunk.first + lane) % histogram->binning.channels,
             seen[lane][value]);
    }
}

void histogram_reference(const Job *job, Batch chunk) {
  const Histogram histogram = *(const Histogram *)job->options;
  const Rule rule = chunk.is_pre_pass ? (Rule){0} : rule_in(&histogram, chunk.surveyed);
  if (type_size(job->type) == 1) {
    take_bytes(&histogram, &rule, chunk);
    return;
  }
  for (size_t i = 0, channel = chunk.first % histogram.binning.channels; i < chunk.count; i++) {
    take(&histogram, &rule, &chunk, i, channel, 1);
    channel = channel + 1 < histogram.binning.channels ? channel + 1 : 0;
  }
}

void histogram_merge(const Job *job, void *state, const void *other) {
  uint64_t *to = state;
  const uint64_t *from = other;
  size_t counters = histogram_counters(job->options);
  for (size_t i = 0; i < job->state_bytes / sizeof *to; i++)
    to[i] = i < counters ? to[i] + from[i] : MAX(to[i], from[i]);
}

// `length` counters of each channel, from `slot` on. One channel has no axis of its own.
static Status add_counts(const Histogram *histogram, const uint64_t *counts, const char *name,
                         size_t slot, bool per_bin, Result *result) {
  gpuprim_field field = {.name = name, .type = GPUPRIM_FIELD_U64};
  size_t length = per_bin ? histogram->binning.bins : 1;
  if (histogram->binning.channels > 1)
    field.shape[field.rank++] = histogram->binning.channels;
  if (per_bin)
    field.shape[field.rank++] = length;
  void *values;
  TRY(result_add(result, field, &values));
  for (size_t channel = 0; channel < histogram->binning.channels; channel++)
    memcpy((uint64_t *)values + channel * length,
           counts + channel * (histogram->binning.bins + EXTRA_SLOTS) + slot,
           length * sizeof *counts);
  return OK;
}

static Status add_edges(const Job *job, const void *state, Result *result) {
  const Histogram *histogram = job->options;
  Rule rule = rule_in(histogram, state);
  gpuprim_field field = {.name = "edges",
                         .type = GPUPRIM_FIELD_F64,
                         .rank = 1,
                         .shape = {histogram->binning.bins + 1}};
  if (histogram->binning.method == BY_EXTENT &&
      expression_exactness(&histogram->selection.map) == TRANSCENDENTAL)
    field.tolerance = transcendental_noise(job->type) * MAX(fabs(rule.start), fabs(rule.high));
  void *edges;
  TRY(result_add(result, field, &edges));
  Wide *exact = NULL;
  if ((rule.is_whole || histogram->binning.method == BY_WHOLE_TABLE) &&
      !(result->fields[result->info.field_count - 1].exact = exact =
            calloc(*field.shape, sizeof *exact)))
    return OUT_OF_MEMORY();
  for (unsigned i = 0; i <= histogram->binning.bins; i++) {
    Edge edge = histogram_edge(histogram, &rule, i);
    ((double *)edges)[i] = edge.real;
    if (exact)
      exact[i] = edge.whole;
  }
  return OK;
}

Status histogram_check_count(const Histogram *histogram, uint64_t elements) {
  if (elements % histogram->binning.channels)
    return FAIL(INVALID,
                "%" PRIu64 " elements do not divide into %u channels: check histogram.channels, "
                "input.type and input.offset",
                elements, histogram->binning.channels);
  return OK;
}

Status histogram_finish(const Job *job, const void *state, Result *result) {
  const Histogram *histogram = job->options;
  TRY(histogram_check_count(histogram, result->info.elements));
  if (histogram->selection.where.steps) {
    result->info.left_out = result->info.elements;
    for (size_t i = 0; i < histogram_counters(histogram); i++)
      result->info.left_out -= ((const uint64_t *)state)[i];
  }
  TRY(add_counts(histogram, state, "counts", 1, true, result));
  TRY(add_edges(job, state, result));
  TRY(add_counts(histogram, state, "below", 0, false, result));
  TRY(add_counts(histogram, state, "above", histogram->binning.bins + 1, false, result));
  return add_counts(histogram, state, "nan", histogram->binning.bins + 2, false, result);
}
