// How far a reduction's fields may differ between backends. docs/reduce.md explains each bound.
#include "host/ops/reduce/reduce.h"

#define FAST_SUM_TOLERANCE 0x1p-38
#define VARIANCE_TOLERANCE 1e-9

void reduce_annotate(const Job *job, const void *state, Result *result) {
  const Reduce *reduce = job->options;
  const Counts *counts = state_member(state, reduce->reduction.members, COUNTS);
  const double *magnitude = state_member(state, reduce->reduction.members, MAGNITUDE);
  if (reduce->loader.where.steps)
    result->info.left_out = counts->dropped - (reduce->omit_nan ? counts->nans : 0);
  double count = (double)MAX(result->info.elements - (counts ? counts->dropped : 0), 1);
  double typical = magnitude ? *magnitude / count : 0;
  // How far the GPU's `map` may be from the CPU's, relatively.
  double noise = expression_noise(&reduce->loader.map, TRANSCENDENTAL);

  double of_mean = (noise + (reduce_has(reduce, FAST_SUM) ? FAST_SUM_TOLERANCE : 0)) * typical;
  result_tolerate(result, "mean", of_mean);
  result_tolerate(result, "sum", of_mean * count);

  double std = reduce->ops & OP_STD ? result_real(result, "std") : sqrt(result_real(result, "var"));
  double slack = noise > 0 ? noise * (typical + std) : 0;
  result_tolerate(result, "std", VARIANCE_TOLERANCE * std + slack);
  result_tolerate(result, "var",
                  VARIANCE_TOLERANCE * result_real(result, "var") + slack * (2 * std + slack));
  result_tolerate(result, "min", noise * (fabs(result_real(result, "min")) + typical));
  result_tolerate(result, "max", noise * (fabs(result_real(result, "max")) + typical));

  // Rounding errors wander, so they grow as the root of their number.
  double rounding = expression_noise(&reduce->combine, ROUNDED);
  result_tolerate(result, "combine",
                  (rounding + noise) * sqrt(count) *
                      (fabs(result_real(result, "combine")) + typical));
}
