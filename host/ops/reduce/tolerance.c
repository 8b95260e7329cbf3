// What only a result on the host has: how far its fields may differ between backends, what `where`
// left out, and which groups are empty. docs/numerics.md explains each bound.
#include "host/ops/reduce/reduce.h"

#include <stdlib.h>

#define FAST_SUM_TOLERANCE 0x1p-38
#define VARIANCE_TOLERANCE 1e-9
#define NORM_TOLERANCE 1e-12

// The greatest of any group: its elements, and the sum and the mean of their sizes.
typedef struct {
  double count, magnitude, typical;
} Scale;

static void tolerate(const Reduce *reduce, Scale scale, Result *result) {
  // How far the GPU's `map` may be from the CPU's, relatively.
  double noise = expression_noise(&reduce->loader.map, TRANSCENDENTAL);
  double of_sum = noise + (reduce_has(reduce, FAST_SUM) ? FAST_SUM_TOLERANCE : 0);
  result_tolerate(result, "mean", of_sum * scale.typical);
  result_tolerate(result, "sum", of_sum * scale.magnitude);

  double std =
      reduce->ops & OP_STD ? result_largest(result, "std") : sqrt(result_largest(result, "var"));
  double slack = noise > 0 ? noise * (scale.typical + std) : 0;
  result_tolerate_relative(result, "std", slack, VARIANCE_TOLERANCE);
  result_tolerate_relative(result, "var", slack * (2 * std + slack), VARIANCE_TOLERANCE);
  result_tolerate_relative(result, "norm", noise * scale.typical * sqrt(scale.count),
                           NORM_TOLERANCE + noise);
  result_tolerate_relative(result, "min", noise * scale.typical, noise);
  result_tolerate_relative(result, "max", noise * scale.typical, noise);
  result_tolerate_relative(result, "absmax", noise * scale.typical, noise);

  // Rounding errors wander, so they grow as the root of their number.
  double wander = (expression_noise(&reduce->combine, ROUNDED) + noise) * sqrt(scale.count);
  result_tolerate_relative(result, "combine", wander * scale.typical, wander);
}

static void note_left_out(const Reduce *reduce, Counts counts, Result *result) {
  if (reduce->loader.where.steps)
    result->info.left_out =
        result->info.elements - counts.kept - (reduce->omit_nan ? counts.nans : 0);
}

static Scale widened(Scale scale, uint64_t count, double magnitude) {
  double elements = (double)MAX(count, 1);
  return (Scale){MAX(scale.count, elements), MAX(scale.magnitude, magnitude),
                 MAX(scale.typical, magnitude / elements)};
}

void reduce_annotate(const Job *job, const void *state, Result *result) {
  const Reduce *reduce = job->options;
  Summary summary = {.counts.kept = result->info.elements};
  summary_load(&summary, state, reduce->reduction.members);
  note_left_out(reduce, summary.counts, result);
  tolerate(reduce, widened((Scale){0}, summary.counts.kept, summary.magnitude), result);
}

Status reduce_annotate_groups(const Job *job, const Outputs *outputs, uint64_t groups,
                              Result *result) {
  const uint64_t *counts = outputs->fields[FIELD_COUNT], *nans = outputs->fields[FIELD_NAN_COUNT];
  const double *magnitudes = outputs->fields[FIELD_MAGNITUDE];
  uint64_t even_count = groups ? outputs->count / groups : 0;
  Counts total = {0};
  Scale scale = {0};
  for (uint64_t i = 0; i < groups && (counts || magnitudes || !even_count); i++) {
    uint64_t count = counts ? counts[i] : even_count;
    total = (Counts){total.kept + count, total.nans + (nans ? nans[i] : 0)};
    scale = widened(scale, count, magnitudes ? magnitudes[i] : 0);
    if (!count && !result->nulls && !(result->nulls = calloc(groups, 1)))
      return OUT_OF_MEMORY();
    if (!count)
      result->nulls[i] = true;
  }
  note_left_out(job->options, total, result);
  tolerate(job->options, scale, result);
  return OK;
}
