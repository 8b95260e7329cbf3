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
} Counter;

// One for each dimension.
typedef struct {
  const Binnings *binnings;
  Counter of[MOST_DIMENSIONS];
  uint64_t *counts;
  Extent *extents; // NULL but in the first of two passes
} Counters;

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

static unsigned first_slot(const Binnings *binnings, uint64_t position) {
  return (unsigned)(position % binnings->channels) * (binnings->bins + EXTRA_SLOTS);
}

// The compiler would take any slot that is stored to change what a pointer to the counter points
// to.
static void find_own_slots(Counter counter, const Items *items, size_t count, unsigned *slots) {
  if (type_is_real(counter.type))
    for (size_t i = 0; i < count; i++)
      slots[i] = slot_of(&counter, items->values[i], true);
  else
    for (size_t i = 0; i < count; i++)
      slots[i] = slot_of(&counter, items->values[i], false);
}

// From the slots among so many bins to those among these times another dimension's.
static void add_dimension(unsigned bins, unsigned own_bins, const unsigned *own, size_t count,
                          unsigned *slots) {
  for (size_t i = 0; i < count; i++) {
    bool is_nan = slots[i] == bins + 2 || own[i] == own_bins + 2,
         is_inside = slots[i] - 1 < bins && own[i] - 1 < own_bins;
    slots[i] = is_inside ? (slots[i] - 1) * own_bins + own[i] : bins * own_bins + 1 + is_nan;
  }
}

void histogram_find_slots(const Job *job, void *context, const Items *items, uint64_t position,
                          unsigned *slots) {
  (void)job;
  const Counters *counters = context;
  const Binnings *binnings = counters->binnings;
  size_t count = items->count;
  find_own_slots(*counters->of, items, count, slots);
  for (unsigned i = 1, bins = binnings->of->bins; i < binnings->rank;
       bins *= binnings->of[i++].bins) {
    unsigned own[MOST_ITEMS];
    find_own_slots(counters->of[i], &items[i], count, own);
    add_dimension(bins, binnings->of[i].bins, own, count, slots);
  }
  enum { CYCLE = 12 }; // of any number of channels
  unsigned firsts[CYCLE];
  for (unsigned i = 0; binnings->channels > 1 && i < CYCLE; i++)
    firsts[i] = first_slot(binnings, position + i);
  for (size_t i = 0; binnings->channels > 1 && i < items->count; i++)
    slots[i] += firsts[items->places[i] % CYCLE];
}

// The first element of the block stands at `position`.
static void take_items(Counters *counters, const Items *items, uint64_t position) {
  const Binnings *binnings = counters->binnings;
  for (unsigned dimension = 0; counters->extents && dimension < binnings->rank; dimension++) {
    Extent extent = counters->extents[dimension];
    for (size_t i = 0; i < items->count; i++)
      widen(&extent, binnings->of[dimension].samples, items[dimension].values[i]);
    counters->extents[dimension] = extent;
  }
  uint64_t *counts = counters->counts;
  if (counters->extents || !counts)
    return;
  unsigned slots[MOST_ITEMS];
  histogram_find_slots(NULL, counters, items, position, slots);
  for (size_t i = 0, count = items->count; i < count; i++)
    counts[slots[i]]++;
}

// Bytes are counted first, so that each value is binned once. A lane always holds one channel.
static void take_bytes(const Counters *counters, const Loader *loader, const uint8_t *bytes,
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
  const Counter *counter = counters->of;
  loader_read(loader, (Elements){.data = every_byte}, 0, VALUES, &items);
  for (i = 0; i < items.count * LANES; i++) {
    Lane value = items.values[i / LANES];
    unsigned times = seen[i % LANES][items.places[i / LANES]];
    if (times && counters->extents)
      widen(counters->extents, counters->binnings->of->samples, value);
    else if (times)
      counters->counts[first_slot(counters->binnings, position + i % LANES) +
                       slot_of(counter, value, type_is_real(counter->type))] += times;
  }
}

static size_t listed_edges(const Binning *binning, uint64_t elements) {
  return elements < binning->bins ? 0 : binning->bins + 1;
}

// The counters and their edges are one allocation.
Status histogram_prepare(const Job *job, const void *state, uint64_t elements, void **context) {
  const Histogram *histogram = job->options;
  const Binnings *binnings = &histogram->binnings;
  size_t count = 0;
  for (unsigned i = 0; i < binnings->rank; i++)
    count += listed_edges(&binnings->of[i], elements);
  Counters *counters = *context = malloc(sizeof *counters + count * sizeof(double));
  if (!counters)
    return OUT_OF_MEMORY();
  *counters = (Counters){.binnings = binnings};
  double *edges = (double *)(counters + 1);
  for (unsigned dimension = 0; dimension < binnings->rank; dimension++) {
    const Binning *binning = &binnings->of[dimension];
    Counter *counter = &counters->of[dimension];
    *counter = (Counter){histogram->loader.values[dimension], *binning,
                         histogram_rule(binnings, &histogram->rules, state, dimension),
                         .edges = listed_edges(binning, elements) ? edges : NULL};
    counter->start = histogram_edge(binning, &counter->rule, 0).real;
    counter->per_step =
        binning->bins /
        (histogram_edge(binning, &counter->rule, binning->bins).real - counter->start);
    for (unsigned i = 0; i < listed_edges(binning, elements); i++)
      *edges++ = histogram_edge(binning, &counter->rule, i).real;
  }
  return OK;
}

static void take_elements(const Job *job, Counters *counters, Elements elements, uint64_t begin,
                          uint64_t end, uint64_t first) {
  const Histogram *histogram = job->options;
  Items items[histogram->loader.value_count];
  if (histogram->counts_bytes && end - begin > BYTES_WORTH_COUNTING_FIRST)
    take_bytes(counters, &histogram->loader, (const uint8_t *)elements.data + begin, end - begin,
               first + begin);
  else
    for (; begin < end; begin += MOST_ITEMS) {
      loader_read(&histogram->loader, elements, begin, end, items);
      take_items(counters, items, first + begin);
    }
}

Status histogram_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                           uint64_t end) {
  const Binnings *binnings = &((const Histogram *)job->options)->binnings;
  if (begin == end)
    return OK;
  if (batch->pass + 1 < job->passes) {
    take_elements(job,
                  &(Counters){binnings, .extents = histogram_extents(state, binnings->counters)},
                  batch_elements(batch), begin, end, batch->first);
    return OK;
  }
  void *counters;
  TRY(histogram_prepare(job, batch->state, end - begin, &counters));
  ((Counters *)counters)->counts = state;
  take_elements(job, counters, batch_elements(batch), begin, end, batch->first);
  free(counters);
  return OK;
}

void histogram_add_stretch(const Job *job, void *context, void *record, const Stretch *stretch) {
  ((Counters *)context)->counts = record;
  take_elements(job, context, stretch->elements, 0, stretch->count, 0);
}

void histogram_merge(const Job *job, void *state, const void *other) {
  uint64_t *to = state;
  const uint64_t *from = other;
  size_t counters = ((const Histogram *)job->options)->binnings.counters;
  for (size_t i = 0; i < job->state_bytes / sizeof *to; i++)
    to[i] = i < counters ? to[i] + from[i] : MAX(to[i], from[i]);
}
