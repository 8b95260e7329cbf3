// The edge rule on the CPU: every sample is searched for among the edges.
#include "host/primitives/histogram.h"

#include <inttypes.h>
#include <math.h>

static Rule rule_in(const Histogram *histogram, const void *state) {
  const Extent *extent = (const Extent *)((const uint64_t *)state + histogram_counters(histogram));
  return histogram->binning == BY_EXTENT
             ? rule_of_extent(*extent, histogram->bins, histogram_is_narrow(histogram))
             : histogram->rule;
}

static inline double edge_at(const Histogram *histogram, const Rule *rule, unsigned i) {
  if (histogram->binning == BY_VALUE)
    return i;
  double edge = histogram->edges ? histogram->edges[i]
                : i == histogram->bins
                    ? rule->high
                    : MIN(rule->stretch * (rule->start + i * rule->step), rule->high);
  return histogram_is_narrow(histogram) ? (float)edge : edge;
}

// The sign of value - edge. Exact, also for integers that no double holds.
static inline int side_of(Type type, Scalar value, double edge) {
  double near = type_is_real(type) ? value.real : (double)value.whole;
  if (near != edge || type_is_real(type))
    return (near > edge) - (near < edge);
  return (value.whole > (Wide)edge) - (value.whole < (Wide)edge);
}

static unsigned slot_of(const Histogram *histogram, const Rule *rule, Scalar value) {
  Type type = histogram->selection.value;
  unsigned bins = histogram->bins;
  if (histogram->binning == BY_VALUE)
    return value.whole < 0 ? 0 : 1 + (unsigned)MIN(value.whole, bins);
  if (type_is_real(type) && isnan(value.real))
    return bins + 2;
  if (side_of(type, value, edge_at(histogram, rule, bins)) > 0)
    return bins + 1;
  // How many lower edges are not above the value. A guess only chooses the first two to look at.
  double guess =
      ((type_is_real(type) ? value.real : (double)value.whole) - rule->start) * rule->per_step;
  unsigned least = 0, most = bins, next = guess > 0 && guess < bins ? (unsigned)guess : 0;
  for (int looked = 0; least < most; looked++, next++) {
    unsigned middle = looked < 2 && next >= least && next < most ? next : (least + most) / 2;
    bool passed = side_of(type, value, edge_at(histogram, rule, middle)) >= 0;
    least = passed ? middle + 1 : least;
    most = passed ? most : middle;
  }
  return least;
}

static uint64_t code_of(double real) {
  uint64_t bits = real_to_bits(F64, real + 0.0);
  return real < 0 ? ~bits : bits | (uint64_t)1 << 63;
}

static void widen(Extent *extent, Type type, Scalar value) {
  double near = scalar_convert(type, F64, value).real;
  if (!isfinite(near))
    return;
  int side = side_of(type, value, near);
  extent->least = MAX(extent->least, ~code_of(side < 0 ? nextafter(near, -INFINITY) : near));
  extent->greatest = MAX(extent->greatest, code_of(side > 0 ? nextafter(near, INFINITY) : near));
}

// Element i stands for `weight` equal ones.
static inline void take(const Histogram *histogram, const Rule *rule, const Chunk *chunk, size_t i,
                        size_t channel, uint64_t weight) {
  uint64_t *counts = chunk->state;
  Scalar value;
  if (!selection_take(&histogram->selection, chunk->data, i, &value))
    return;
  if (chunk->surveying)
    widen((Extent *)(counts + histogram_counters(histogram)), histogram->selection.value, value);
  else
    counts[channel * (histogram->bins + EXTRA_SLOTS) + slot_of(histogram, rule, value)] += weight;
}

// Bytes are counted first, so that each value is binned once. A lane always holds one channel.
static void take_bytes(const Histogram *histogram, const Rule *rule, Chunk chunk) {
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
        take(histogram, rule, &chunk, 0, (chunk.first + lane) % histogram->channels,
             seen[lane][value]);
    }
}

void histogram_reference(const Job *job, Chunk chunk) {
  const Histogram histogram = *(const Histogram *)job->options;
  const Rule rule = chunk.surveying ? (Rule){0} : rule_in(&histogram, chunk.surveyed);
  if (type_size(job->type) == 1) {
    take_bytes(&histogram, &rule, chunk);
    return;
  }
  for (size_t i = 0, channel = chunk.first % histogram.channels; i < chunk.count; i++) {
    take(&histogram, &rule, &chunk, i, channel, 1);
    channel = channel + 1 < histogram.channels ? channel + 1 : 0;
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
  size_t length = per_bin ? histogram->bins : 1;
  if (histogram->channels > 1)
    field.shape[field.rank++] = histogram->channels;
  if (per_bin)
    field.shape[field.rank++] = length;
  void *values;
  TRY(result_add(result, field, &values));
  for (size_t channel = 0; channel < histogram->channels; channel++)
    memcpy((uint64_t *)values + channel * length,
           counts + channel * (histogram->bins + EXTRA_SLOTS) + slot, length * sizeof *counts);
  return OK;
}

static Status add_edges(const Job *job, const void *state, Result *result) {
  const Histogram *histogram = job->options;
  Rule rule = rule_in(histogram, state);
  gpuprim_field field = {
      .name = "edges", .type = GPUPRIM_FIELD_F64, .rank = 1, .shape = {histogram->bins + 1}};
  if (histogram->binning == BY_EXTENT &&
      expression_exactness(&histogram->selection.map) == TRANSCENDENTAL)
    field.tolerance = transcendental_noise(job->type) * MAX(fabs(rule.start), fabs(rule.high));
  void *edges;
  TRY(result_add(result, field, &edges));
  for (unsigned i = 0; i <= histogram->bins; i++)
    ((double *)edges)[i] = edge_at(histogram, &rule, i);
  return OK;
}

Status histogram_check_count(const Histogram *histogram, uint64_t elements) {
  if (elements % histogram->channels)
    return FAIL(INVALID,
                "%" PRIu64 " elements do not divide into %u channels: check histogram.channels, "
                "input.type and input.offset",
                elements, histogram->channels);
  return OK;
}

Status histogram_finish(const Job *job, const void *state, Result *result) {
  const Histogram *histogram = job->options;
  TRY(histogram_check_count(histogram, result->info.elements));
  TRY(add_counts(histogram, state, "counts", 1, true, result));
  TRY(add_edges(job, state, result));
  TRY(add_counts(histogram, state, "below", 0, false, result));
  TRY(add_counts(histogram, state, "above", histogram->bins + 1, false, result));
  return add_counts(histogram, state, "nan", histogram->bins + 2, false, result);
}
