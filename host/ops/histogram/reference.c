// The edge rule on the CPU: every sample is compared with the edges on both of its sides.
#include "host/ops/histogram/histogram.h"

#include <stdlib.h>

enum { BYTES_WORTH_COUNTING_FIRST = 2048 };

typedef struct {
  Type type; // of the values
  Binning binning;
  Rule rule;
  double *edges;          // the nearest f64s; NULL if there are too few samples to pay for them
  double start, per_step; // for a guess at the bin
  uint64_t *counts;
  Extent *extent; // NULL but in the first of two passes
} Counter;

// The sign of value - edge i. Exact, also for integers that no double holds, unless they are
// rounded as the ends of their extent were.
static int side_of(const Counter *counter, Scalar value, unsigned i) {
  const Binning *binning = &counter->binning;
  Edge edge = histogram_edge(binning, &counter->rule, i);
  Wide whole = (Wide)((unsigned __int128)edge.high << 64 | edge.low);
  if (whole == NULL_WHOLE) {
    bool is_real = type_is_real(counter->type);
    double near = is_real ? value.real : (double)value.whole;
    if (near != edge.real || is_real || (binning->is_stated && binning->method == BY_EXTENT))
      return (near > edge.real) - (near < edge.real);
    whole = (Wide)edge.real;
  }
  return (value.whole > whole) - (value.whole < whole);
}

// `guess` only chooses the first two edges to look at.
static unsigned search_slot(const Counter *counter, Scalar value, unsigned guess) {
  bool is_real = type_is_real(counter->type);
  unsigned bins = counter->binning.bins;
  if (counter->binning.method == BY_VALUE)
    return value.whole < 0 ? 0 : 1 + (unsigned)MIN(value.whole, bins);
  if (is_real && isnan(value.real))
    return bins + 2;
  if (is_real ? value.real > counter->rule.top : side_of(counter, value, bins) > 0)
    return bins + 1;
  // How many lower edges are not above the value.
  unsigned least = 0, most = bins;
  for (int looked = 0; least < most; looked++, guess++) {
    unsigned middle = looked < 2 && guess >= least && guess < most ? guess : (least + most) / 2;
    bool passed = side_of(counter, value, middle) >= 0;
    least = passed ? middle + 1 : least;
    most = passed ? most : middle;
  }
  return least;
}

// Rounding keeps order, so only a large integer that rounds to an edge is in doubt.
static inline unsigned slot_of(const Counter *counter, Lane value, bool is_real) {
  double near = is_real                         ? value.real
                : type_is_signed(counter->type) ? (double)value.whole
                                                : (double)value.bits;
  double place = (near - counter->start) * counter->per_step;
  unsigned guess = place > 0 && place < counter->binning.bins ? (unsigned)place : 0;
  const double *edges = counter->edges;
  if (edges && near < edges[guess + 1] &&
      (is_real || fabs(near) < 0x1p53 ? near >= edges[guess] : near > edges[guess]))
    return guess + 1;
  return search_slot(counter, scalar_of_lane(counter->type, value), guess);
}

static inline void widen(Extent *extent, int samples, Lane value) {
  uint64_t code = value.bits + code_of_zero(samples);
  if (samples < SIGNED_SAMPLES) {
    if (!isfinite(value.real))
      return;
    code = bits_of_f64(value.real + 0.0);
    code ^= -(code >> 63) | (uint64_t)1 << 63;
  }
  extent->least = MAX(extent->least, ~code);
  extent->greatest = MAX(extent->greatest, code);
}

static uint64_t *counts_of(const Counter *counter, uint64_t position) {
  return counter->counts +
         position % counter->binning.channels * (counter->binning.bins + EXTRA_SLOTS);
}

// The first element of the block stands at `position`.
static void take_items(const Counter *shared, const Items *items, uint64_t position) {
  // The compiler would take any count that is stored to change what `shared` points to.
  const Counter counter = *shared;
  bool is_real = type_is_real(counter.type);
  if (counter.extent) {
    Extent extent = *counter.extent;
    for (size_t i = 0; i < items->count; i++)
      widen(&extent, counter.binning.samples, items->values[i]);
    *counter.extent = extent;
  } else if (counter.binning.channels == 1 && is_real) {
    for (size_t i = 0, count = items->count; i < count; i++)
      counter.counts[slot_of(&counter, items->values[i], true)]++;
  } else {
    enum { CYCLE = 12 }; // of any number of channels
    uint64_t *counts[CYCLE];
    for (unsigned i = 0; i < CYCLE; i++)
      counts[i] = counts_of(&counter, position + i);
    for (size_t i = 0, count = items->count; i < count; i++)
      counts[items->places[i] % CYCLE][slot_of(&counter, items->values[i], is_real)]++;
  }
}

// Bytes are counted first, so that each value is binned once. A lane always holds one channel.
static void take_bytes(const Counter *counter, const Loader *loader, const uint8_t *bytes,
                       uint64_t count, uint64_t position) {
  enum { LANES = 12, VALUES = 256 };
  unsigned seen[LANES][VALUES] = {0};
  size_t i = 0;
  for (; i + LANES <= count; i += LANES)
    for (size_t lane = 0; lane < LANES; lane++)
      seen[lane][bytes[i + lane]]++;
  for (; i < count; i++)
    seen[i % LANES][bytes[i]]++;
  uint8_t every_byte[VALUES];
  for (i = 0; i < VALUES; i++)
    every_byte[i] = (uint8_t)i;
  Items items;
  loader_read(loader, every_byte, 0, VALUES, &items);
  for (i = 0; i < items.count * LANES; i++) {
    Lane value = items.values[i / LANES];
    unsigned times = seen[i % LANES][items.places[i / LANES]];
    if (times && counter->extent)
      widen(counter->extent, counter->binning.samples, value);
    else if (times)
      counts_of(counter,
                position + i % LANES)[slot_of(counter, value, type_is_real(counter->type))] +=
          times;
  }
}

// The counter and its edges are one allocation.
Status histogram_prepare(const Job *job, const void *state, uint64_t elements, void **context) {
  const Histogram *histogram = job->options;
  const Binning *binning = &histogram->binning;
  size_t edges = elements < binning->bins ? 0 : binning->bins + 1;
  Counter *counter = *context = malloc(sizeof *counter + edges * sizeof *counter->edges);
  if (!counter)
    return OUT_OF_MEMORY();
  *counter =
      (Counter){histogram->loader.value, *binning, histogram_rule(binning, &histogram->rule, state),
                .edges = edges ? (double *)(counter + 1) : NULL};
  counter->start = histogram_edge(binning, &counter->rule, 0).real;
  counter->per_step = binning->bins / (histogram_edge(binning, &counter->rule, binning->bins).real -
                                       counter->start);
  for (unsigned i = 0; i < edges; i++)
    counter->edges[i] = histogram_edge(binning, &counter->rule, i).real;
  return OK;
}

static void take_elements(const Job *job, const Counter *counter, const void *data, uint64_t begin,
                          uint64_t end, uint64_t first) {
  const Loader *loader = &((const Histogram *)job->options)->loader;
  if (type_size(job->type) == 1 && end - begin > BYTES_WORTH_COUNTING_FIRST)
    take_bytes(counter, loader, (const uint8_t *)data + begin, end - begin, first + begin);
  else
    for (Items items; begin < end; begin += MOST_ITEMS) {
      loader_read(loader, data, begin, end, &items);
      take_items(counter, &items, first + begin);
    }
}

Status histogram_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                           uint64_t end) {
  const Histogram *histogram = job->options;
  if (begin == end)
    return OK;
  if (batch->pass + 1 < job->passes) {
    Counter counter = {histogram->loader.value, histogram->binning,
                       .extent = (Extent *)((uint64_t *)state + histogram_counters(histogram))};
    take_elements(job, &counter, batch->data, begin, end, batch->first);
    return OK;
  }
  void *counter;
  TRY(histogram_prepare(job, batch->state, end - begin, &counter));
  ((Counter *)counter)->counts = state;
  take_elements(job, counter, batch->data, begin, end, batch->first);
  free(counter);
  return OK;
}

void histogram_add_stretch(const Job *job, void *context, void *record, const Stretch *stretch) {
  ((Counter *)context)->counts = record;
  take_elements(job, context, stretch->elements, 0, stretch->count, 0);
}

void histogram_merge(const Job *job, void *state, const void *other) {
  uint64_t *to = state;
  const uint64_t *from = other;
  size_t counters = histogram_counters(job->options);
  for (size_t i = 0; i < job->state_bytes / sizeof *to; i++)
    to[i] = i < counters ? to[i] + from[i] : MAX(to[i], from[i]);
}
