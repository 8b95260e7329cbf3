// From a reduction's state to its fields, with the tolerances that docs/reduce.md explains.
#include "host/base/exact_sum.h"
#include "host/ops/reduce/reduce.h"

#include <math.h>

#define FAST_SUM_TOLERANCE 0x1p-38
#define VARIANCE_TOLERANCE 1e-9

typedef struct {
  const Reduce *reduce;
  const ReduceState *state;
  Type type;
  uint64_t count; // of the values kept
  double noise;   // how far the GPU's `map` may be from the CPU's, relatively
  double typical; // the mean absolute value
} Outcome;

static Status add_real(Result *result, const char *name, double value, double tolerance) {
  return result_add_scalar(result, name, F64, &(Scalar){.real = value}, tolerance);
}

static Status add_sum(const Outcome *outcome, const char *name, bool as_mean, Result *result) {
  const ReduceState *state = outcome->state;
  double divisor = as_mean ? (double)outcome->count : 1;
  if (!type_is_real(outcome->type)) {
    Scalar sum = {.whole = integer_sum_value(state->summary.integer_sum)};
    return as_mean ? add_real(result, name, integer_mean(state->summary.integer_sum, divisor), 0)
                   : result_add_scalar(result, name, outcome->type, &sum, 0);
  }
  double value = exact_mean(&state->exact, divisor) + state->summary.fast_sum / divisor;
  double error = outcome->noise + (outcome->reduce->fast ? FAST_SUM_TOLERANCE : 0);
  return add_real(result, name, value, error * state->magnitude / divisor);
}

static Status add_spread(const Outcome *outcome, const char *name, bool as_std, Result *result) {
  Moments moments = outcome->state->summary.moments;
  double freedom = (double)(outcome->count - MIN(outcome->count, outcome->reduce->ddof));
  double var = moments_spread(moments, freedom, false),
         std = moments_spread(moments, freedom, true);
  double slack = outcome->noise > 0 ? outcome->noise * (outcome->typical + std) : 0;
  return as_std ? add_real(result, name, std, VARIANCE_TOLERANCE * std + slack)
                : add_real(result, name, var, VARIANCE_TOLERANCE * var + slack * (2 * std + slack));
}

static Status add_extreme(const Outcome *outcome, const char *name, Extreme extreme,
                          Result *result) {
  Scalar value = value_from_bits(outcome->type, extreme.value);
  double size = type_is_real(outcome->type) ? fabs(value.real) : 0;
  return result_add_scalar(result, name, outcome->type, &value,
                           outcome->noise * (size + outcome->typical));
}

static Status add_op(const Outcome *outcome, unsigned op, const char *name, Result *result) {
  const Summary *summary = &outcome->state->summary;
  Extreme extreme = op & NEEDS_LEAST ? summary->least : summary->greatest;
  if (op == OP_NAN_COUNT)
    return result_add_count(result, name, summary->counts.nans);
  if (!outcome->count && op != OP_SUM)
    return result_add_scalar(result, name, F64, NULL, 0);
  if (op & NEEDS_SUM)
    return add_sum(outcome, name, op == OP_MEAN, result);
  if (op & NEEDS_MOMENTS)
    return add_spread(outcome, name, op == OP_STD, result);
  return op & (OP_MIN | OP_MAX) ? add_extreme(outcome, name, extreme, result)
                                : result_add_count(result, name, extreme.place - 1);
}

static Status add_combined(const Outcome *outcome, Result *result) {
  const Expression *combine = &outcome->reduce->combine;
  Type type = expression_type(combine);
  Scalar value = value_from_bits(type, outcome->state->summary.combined.value);
  double size = type_is_real(type) ? fabs(value.real) : 0, root = sqrt((double)outcome->count);
  // Rounding errors wander, so they grow as the root of their number.
  double rounding = expression_exactness(combine) == EXACT ? 0 : transcendental_noise(type);
  return result_add_scalar(result, "combine", type, outcome->count ? &value : NULL,
                           (rounding + outcome->noise) * root * (size + outcome->typical));
}

Status reduce_finish(const Job *job, const void *state, Result *result) {
  const Reduce *reduce = job->options;
  Outcome outcome = {reduce, state, .type = reduce->selection.value};
  outcome.count = result->info.elements - outcome.state->summary.counts.dropped;
  const Counts *counts = &outcome.state->summary.counts;
  if (reduce->selection.where.steps)
    result->info.left_out = counts->dropped - (reduce->omit_nan ? counts->nans : 0);
  outcome.typical = outcome.state->magnitude / (double)MAX(outcome.count, 1);
  if (expression_exactness(&reduce->selection.map) == TRANSCENDENTAL)
    outcome.noise = transcendental_noise(job->type);
  for (unsigned i = 0; reduce_op_names[i]; i++)
    if (reduce->ops >> i & 1)
      TRY(add_op(&outcome, 1U << i, reduce_op_names[i], result));
  return reduce->combine.steps ? add_combined(&outcome, result) : OK;
}

static unsigned kind_of(Type type) {
  return type_is_real(type) ? KIND_REAL : type_is_signed(type) ? KIND_SIGNED : KIND_UNSIGNED;
}

Status reduce_answer(const Job *job, Launcher *launcher, Answer answer, CUstream stream) {
  const Reduce *reduce = job->options;
  Kinds kinds = {kind_of(reduce->selection.value), .ddof = reduce->ddof};
  if (reduce->combine.steps)
    kinds.combined = kind_of(expression_type(&reduce->combine));
  return launcher_answer(launcher, job, 1, stream, (void *[]){&answer, &kinds});
}
