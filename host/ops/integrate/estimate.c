// From the replicates' sums to an estimate, its interval, and whether that is narrow enough.
#include "host/base/exact_sum.h"
#include "host/ops/integrate/integrate.h"
#include "host/ops/integrate/student.h"

#include <inttypes.h>

static unsigned replicate_count(const Job *job) {
  return ((const Integral *)job->options)->sequence.replicates;
}

// The interval's half-width, in standard errors.
static double bound_of(unsigned replicates) {
  return replicates > 1 ? student_bound(0.95, replicates - 1) : 0;
}

unsigned integral_finish(const Job *job, const Outputs *outputs) {
  const Replicate *replicates = outputs->state;
  unsigned count = replicate_count(job);
  double points = (double)outputs->count, spread = 0;
  ExactSum total = {0};
  for (unsigned i = 0; i < count; i++)
    exact_merge(&total, &replicates[i].sum);
  double estimate = exact_mean(&total, points * count),
         first_mean = exact_mean(&replicates->sum, points);
  // The estimate may be rounded otherwise than the replicates' means, even if they are all the
  // same.
  bool all_agree = isfinite(estimate);
  for (unsigned i = 0; i < count; i++) {
    double mean = exact_mean(&replicates[i].sum, points);
    all_agree &= mean == first_mean;
    spread = hypot(spread, mean - estimate);
  }
  double error = all_agree ? 0 : spread / sqrt((double)count * (count - 1)),
         half_width = bound_of(count) * error;
  output_real(outputs, FIELD_ESTIMATE, 0, estimate);
  output_real(outputs, FIELD_STD_ERROR, 0, error);
  output_real(outputs, FIELD_INTERVAL, 0, estimate - half_width);
  output_real(outputs, FIELD_INTERVAL, 1, estimate + half_width);
  output_word(outputs, FIELD_POINTS, 0, outputs->count);
  output_word(outputs, FIELD_REPLICATES, 0, count);
  return count > 1 ? 0 : 1U << FIELD_STD_ERROR | 1U << FIELD_INTERVAL;
}

// Replicates that all agree may all have missed the same thing.
static bool error_is_unknown(const Integral *integral, const Result *result) {
  bool depends_on_point = !integral->f.steps;
  for (int i = 0; !depends_on_point && i < integral->f.length; i++)
    depends_on_point |= integral->f.steps[i].op == COORDINATE;
  return depends_on_point && result_real(result, "std_error") == 0;
}

static uint64_t points_of(const Result *result) {
  return *(const uint64_t *)result_field(result, "points")->values;
}

static double half_width_of(const Job *job, const Result *result) {
  return bound_of(replicate_count(job)) * result_real(result, "std_error");
}

uint64_t integral_extend(const Job *job, const Result *result) {
  const Integral *integral = job->options;
  uint64_t points = points_of(result);
  bool is_met =
      !error_is_unknown(integral, result) && !(half_width_of(job, result) >= integral->tolerance);
  return is_met || 2 * points > integral->max_points ? 0 : points;
}

static void warn_of_doubts(const Job *job, Result *result) {
  const Integral *integral = job->options;
  uint64_t points = points_of(result);
  double half_width = half_width_of(job, result), spacing = job->type == F32 ? 0x1p-24 : 0x1p-32;
  if (error_is_unknown(integral, result))
    warn(&result->warnings,
         "all replicates give the same estimate, so its error is unknown: f may differ where none "
         "of the %" PRIu64 " points fell",
         result->info.elements);
  else if (half_width > 0 && half_width < spacing * fabs(result_real(result, "estimate")))
    warn(&result->warnings,
         "the interval may be too narrow: the points' coordinates are %.2g apart at least, and "
         "that error is the same in all replicates",
         spacing);
  if (job->is_adaptive && half_width >= integral->tolerance && 2 * points > integral->max_points)
    warn(&result->warnings,
         "the tolerance is not met: the half-width is %.3g at %" PRIu64
         " points, and integrate.max_points is %" PRIu64,
         half_width, points, integral->max_points);
}

void integral_annotate(const Job *job, const void *state, Result *result) {
  const Replicate *replicates = state;
  uint64_t seen = 0;
  double typical = 0;
  for (unsigned i = 0; i < replicate_count(job); i++) {
    seen |= replicates[i].sum.seen;
    typical += replicates[i].magnitude / (double)result->info.elements;
  }
  if (seen)
    warn(&result->warnings, "f is %s at some points, so the estimate is not finite",
         seen & SEEN_NAN ? "NaN" : "infinite");
  warn_of_doubts(job, result);
  double tolerance = (job->type == F32 ? 1e-4 : 1e-11) * typical;
  result_tolerate(result, "estimate", tolerance);
  result_tolerate(result, "std_error", tolerance);
  result_tolerate(result, "interval", (1 + bound_of(replicate_count(job))) * tolerance);
  result->info.bytes = 0;
}
