// From the replicates' sums to estimates, their intervals, and whether those are narrow enough.
#include "host/base/exact_sum.h"
#include "host/ops/integrate/integrate.h"
#include "host/ops/integrate/student.h"

#include <inttypes.h>
#include <stdio.h>

// The interval's half-width, in standard errors.
static double bound_of(const Integral *integral) {
  unsigned replicates = integral->sequence.replicates;
  return replicates > 1 ? student_bound(0.95, replicates - 1) : 0;
}

static double times_volume(const Integral *integral, double mean) {
  return ldexp(mean * integral->box.fraction, integral->box.exponent);
}

static const Replicate *replicates_of(const Integral *integral, const void *state,
                                      size_t integrand) {
  return (const Replicate *)state + integrand * integral->sequence.replicates;
}

static double mean_of(const Replicate *replicates, unsigned count, double points) {
  ExactSum total = {0};
  for (unsigned i = 0; i < count; i++)
    exact_merge(&total, &replicates[i].sum);
  return exact_mean(&total, points * count);
}

static void finish_integrand(const Integral *integral, const Outputs *outputs, int number) {
  const Replicate *replicates = replicates_of(integral, outputs->state, (size_t)number);
  unsigned count = integral->sequence.replicates;
  double points = (double)outputs->count, spread = 0;
  double mean = mean_of(replicates, count, points),
         first_mean = exact_mean(&replicates->sum, points);
  // The mean of all may be rounded otherwise than the replicates' own, even if they are all the
  // same.
  bool all_agree = isfinite(mean);
  for (unsigned i = 0; i < count; i++) {
    double own = exact_mean(&replicates[i].sum, points);
    all_agree &= own == first_mean;
    spread = hypot(spread, own - mean);
  }
  double estimate = times_volume(integral, mean),
         error = all_agree
                     ? 0
                     : fabs(times_volume(integral, spread / sqrt((double)count * (count - 1)))),
         half_width = bound_of(integral) * error;
  int slot = number * FIELDS_OF_INTEGRAND;
  output_real(outputs, slot + FIELD_ESTIMATE, 0, estimate);
  output_real(outputs, slot + FIELD_STD_ERROR, 0, error);
  output_real(outputs, slot + FIELD_INTERVAL, 0, estimate - half_width);
  output_real(outputs, slot + FIELD_INTERVAL, 1, estimate + half_width);
}

unsigned integral_finish(const Job *job, const Outputs *outputs) {
  const Integral *integral = job->options;
  int count = (int)integral->count;
  for (int i = 0; i < count; i++)
    finish_integrand(integral, outputs, i);
  output_word(outputs, count * FIELDS_OF_INTEGRAND + FIELD_POINTS, 0, outputs->count);
  output_word(outputs, count * FIELDS_OF_INTEGRAND + FIELD_REPLICATES, 0,
              integral->sequence.replicates);
  return 0;
}

static double error_of(const Integrand *integrand, const Result *result) {
  return result_real(result, integrand->fields[FIELD_STD_ERROR]);
}

// Replicates that all agree may all have missed the same thing.
static bool error_is_unknown(const Integral *integral, const Integrand *integrand,
                             const Result *result) {
  return integrand->reads_point && times_volume(integral, 1) != 0 &&
         error_of(integrand, result) == 0;
}

static uint64_t points_of(const Result *result) {
  return *(const uint64_t *)result_field(result, "points")->values;
}

uint64_t integral_extend(const Job *job, const Result *result) {
  const Integral *integral = job->options;
  uint64_t points = points_of(result);
  bool is_met = true;
  for (const Integrand *each = integral->integrands; each < integral->integrands + integral->count;
       each++)
    is_met &= !error_is_unknown(integral, each, result) &&
              !(bound_of(integral) * error_of(each, result) >= integral->tolerance);
  return is_met || 2 * points > integral->max_points ? 0 : points;
}

// `lead` names the integrand, if there are several.
static void warn_of_doubts(const Job *job, const Integrand *integrand, const char *lead,
                           Result *result) {
  const Integral *integral = job->options;
  uint64_t points = points_of(result);
  double half_width = bound_of(integral) * error_of(integrand, result),
         spacing = job->type == F32 ? 0x1p-24 : 0x1p-32;
  if (error_is_unknown(integral, integrand, result))
    warn(&result->warnings,
         "all replicates give the same estimate, so its error is unknown: %s may differ where none "
         "of the %" PRIu64 " points fell",
         integrand->name, result->info.elements);
  else if (half_width > 0 &&
           half_width < spacing * fabs(result_real(result, integrand->fields[FIELD_ESTIMATE])))
    warn(&result->warnings,
         "%sthe interval may be too narrow: the points' coordinates are %.2g apart at least, and "
         "that error is the same in all replicates",
         lead, spacing);
  if (job->is_adaptive && half_width >= integral->tolerance && 2 * points > integral->max_points)
    warn(&result->warnings,
         "%sthe tolerance is not met: the half-width is %.3g at %" PRIu64
         " points, and integrate.max_points is %" PRIu64,
         lead, half_width, points, integral->max_points);
}

static void annotate_integrand(const Job *job, const Integrand *integrand,
                               const Replicate *replicates, Result *result) {
  const Integral *integral = job->options;
  unsigned count = integral->sequence.replicates;
  uint64_t seen = 0;
  double typical = 0, mean = mean_of(replicates, count, (double)points_of(result));
  for (unsigned i = 0; i < count; i++) {
    seen |= replicates[i].sum.seen;
    typical += replicates[i].magnitude / (double)result->info.elements;
  }
  if (seen)
    warn(&result->warnings, "%s is %s at some points, so the estimate is not finite",
         integrand->name, seen & SEEN_NAN ? "NaN" : "infinite");
  else if (isnormal(mean * integral->box.fraction) && !isnormal(times_volume(integral, mean)))
    warn(&result->warnings,
         "the integral of %s is out of the range of f64: its mean is %.6g, and the box has a "
         "volume of about 2^%d",
         integrand->name, mean, integral->box.exponent);
  for (int field = FIELD_STD_ERROR; count == 1 && field <= FIELD_INTERVAL; field++)
    ((gpuprim_field *)result_field(result, integrand->fields[field]))->type = GPUPRIM_FIELD_NULL;
  Key lead = "";
  if (integral->count > 1)
    snprintf(lead, sizeof lead, "%.*s: ", LONGEST_KEY, integrand->name);
  warn_of_doubts(job, integrand, lead, result);
  double tolerance = (job->type == F32 ? 1e-4 : 1e-11) * fabs(times_volume(integral, typical));
  for (int field = 0; field < FIELDS_OF_INTEGRAND; field++)
    result_tolerate(result, integrand->fields[field],
                    field == FIELD_INTERVAL ? (1 + bound_of(integral)) * tolerance : tolerance);
}

void integral_annotate(const Job *job, const void *state, Result *result) {
  const Integral *integral = job->options;
  for (size_t i = 0; i < integral->count; i++)
    annotate_integrand(job, &integral->integrands[i], replicates_of(integral, state, i), result);
  result->info.bytes = 0;
}
