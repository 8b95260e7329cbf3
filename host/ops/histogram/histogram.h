// [histogram], between its options (histogram.c), its edges (edges.c), its strategies on the GPU
// (launch.c, and groups.c for groups), and its meaning on the CPU (reference.c).
#ifndef GPUPRIM_HOST_OPS_HISTOGRAM_HISTOGRAM_H
#define GPUPRIM_HOST_OPS_HISTOGRAM_HISTOGRAM_H

#include "host/engine/op.h"
#include "host/expression/loader.h"

#include <math.h>
#include <string.h>

#include "kernels/common/histogram.h"

enum { ALGORITHM_ATOMIC, ALGORITHM_SORT };

typedef struct {
  Loader loader;
  Binning binning;
  Rule rule; // unless BY_VALUE or BY_EXTENT. Its table is the histogram's own, on the host
  size_t table_bytes;
} Histogram;

static inline size_t histogram_counters(const Histogram *histogram) {
  return (size_t)histogram->binning.channels * (histogram->binning.bins + EXTRA_SLOTS);
}

// These set the method and the rule, once the rest of the binning is known.
Status histogram_set_range(Histogram *histogram, Number low, Number high);
Status histogram_set_edges(Histogram *histogram, const Number *edges);

Rule histogram_rule_on_device(const Job *job, const Launcher *launcher);
Status histogram_specialise(const Job *job, Launcher *launcher);
size_t histogram_scratch_bytes(const Job *job, const Launcher *launcher, uint64_t count);
Status histogram_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream);
Status histogram_launch_finish(const Job *job, Launcher *launcher, Outputs outputs,
                               CUstream stream);

Status histogram_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                           uint64_t end);
void histogram_merge(const Job *job, void *state, const void *other);
void histogram_tolerate_edges(const Job *job, const void *state, Result *result);

// A group's record is the counters of one channel.
extern const GroupOp histogram_group_op;
Status histogram_prepare(const Job *job, const void *state, uint64_t elements, void **context);
void histogram_add_stretch(const Job *job, void *context, void *record, const Stretch *stretch);

#endif
