// [histogram], between its options (histogram.c), its edges (histogram_edges.c), its strategies on
// the GPU (histogram_launch.c), and its meaning on the CPU (histogram_reference.c).
#ifndef GPUPRIM_HOST_OPS_HISTOGRAM_HISTOGRAM_H
#define GPUPRIM_HOST_OPS_HISTOGRAM_HISTOGRAM_H

#include "host/engine/op.h"
#include "host/expression/selection.h"

#include <math.h>
#include <string.h>

#include "kernels/common/histogram.h"

enum { ALGORITHM_ATOMIC, ALGORITHM_SORT };

typedef struct {
  Selection selection;
  Binning binning;
  Rule rule;   // unless BY_VALUE or BY_EXTENT
  void *table; // for BY_TABLE and BY_WHOLE_TABLE, as Rule.table is laid out
  size_t table_bytes;

  // The GPU's strategy.
  unsigned slices, parts, tile;
} Histogram;

static inline size_t histogram_counters(const Histogram *histogram) {
  return (size_t)histogram->binning.channels * (histogram->binning.bins + EXTRA_SLOTS);
}

// An edge. `whole` is NULL_WHOLE unless the edges are whole numbers too large for f64, and this is
// one.
typedef struct {
  double real;
  Wide whole;
} Edge;

// These set the method and the rule, once the rest of the binning is known.
Status histogram_set_range(Histogram *histogram, Number low, Number high);
Status histogram_set_edges(Histogram *histogram, const Number *edges);
Edge histogram_edge(const Histogram *histogram, const Rule *rule, unsigned i);

static inline Wide whole_of_code(const Binning *binning, uint64_t code) {
  return (Wide)code - code_of_zero(binning->samples);
}

Status histogram_specialise(const Job *job, const Config *config, Launcher *launcher);
Status histogram_launch(const Job *job, Launcher *launcher, Batch chunk, CUstream stream);
Status histogram_answer(const Job *job, Launcher *launcher, Answer answer, CUstream stream);

void histogram_reference(const Job *job, Batch chunk);
void histogram_merge(const Job *job, void *state, const void *other);
Status histogram_check_count(const Histogram *histogram, uint64_t elements);
Status histogram_finish(const Job *job, const void *state, Result *result);

#endif
