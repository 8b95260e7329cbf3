// [histogram], between its options (histogram.c), its strategies on the GPU (histogram_launch.c),
// and its meaning on the CPU (histogram_reference.c).
#ifndef GPUPRIM_HOST_PRIMITIVES_HISTOGRAM_H
#define GPUPRIM_HOST_PRIMITIVES_HISTOGRAM_H

#include "host/expression/selection.h"
#include "host/primitives/primitive.h"

#include <string.h>

#include "kernels/histogram.h"

enum { ALGORITHM_ATOMIC, ALGORITHM_SORT };

typedef struct {
  unsigned bins, channels;
  Selection selection;
  int binning;
  Rule rule;     // unless BY_VALUE or BY_EXTENT
  double *edges; // BY_TABLE
  void *table;   // the same as samples, for the GPU

  // The GPU's strategy.
  unsigned slices, parts, tile;
} Histogram;

static inline bool histogram_is_narrow(const Histogram *histogram) {
  return histogram->selection.value == F32;
}

static inline size_t histogram_counters(const Histogram *histogram) {
  return (size_t)histogram->channels * (histogram->bins + EXTRA_SLOTS);
}

Status histogram_specialise(const Job *job, const Config *config, Launcher *launcher);
Status histogram_launch(const Job *job, Launcher *launcher, Chunk chunk, CUstream stream);
Status histogram_answer(const Job *job, Launcher *launcher, Answer answer, CUstream stream);

void histogram_reference(const Job *job, Chunk chunk);
void histogram_merge(const Job *job, void *state, const void *other);
Status histogram_check_count(const Histogram *histogram, uint64_t elements);
Status histogram_finish(const Job *job, const void *state, Result *result);

#endif
