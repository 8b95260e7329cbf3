#include "host/io/output/axis.h"

#include "host/array/result.h"

#include <math.h>

enum { STEPS = 8, PLAIN_DIGITS = 6, MOST_DIGITS = 17, LONG_LABEL_STEPS = 4 };
static const double log_floor = 0.5;

static void add_tick(Axis *axis, double at, Numeral label) {
  if (axis->tick_count == MOST_TICKS)
    return;
  axis->ticks[axis->tick_count].at = at;
  axis->ticks[axis->tick_count++].label = label;
}

// The least of 1, 2 or 5 times a power of ten that is `least` or more.
static double round_step(double least) {
  double power = pow(10, floor(log10(least))), lead = least / power;
  return power * (lead <= 1 ? 1 : lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

// Enough to tell apart values `step` from each other.
static int digits_for(double value, double step) {
  double digits = ceil(log10(fabs(value) / step)) + 2;
  return digits > MOST_DIGITS ? MOST_DIGITS : digits > PLAIN_DIGITS ? (int)digits : PLAIN_DIGITS;
}

// From the first edge to edge i.
static double distance_to(const gpuprim_field *field, uint64_t i) {
  const double *edges = field->values;
  const Wide *exact = field->exact;
  Wide distance;
  return exact && exact[0] != NULL_WHOLE && exact[i] != NULL_WHOLE &&
                 !__builtin_sub_overflow(exact[i], exact[0], &distance)
             ? (double)distance
             : edges[i] - edges[0];
}

static bool are_even(const gpuprim_field *field) {
  uint64_t bins = field->length - 1;
  double span = distance_to(field, bins);
  for (uint64_t i = 0; i <= bins; i++)
    if (!(fabs(distance_to(field, i) / span - (double)i / (double)bins) < 1e-3))
      return false;
  return true;
}

static void tick_edges(Axis *axis, const gpuprim_field *field, uint64_t steps) {
  const double *edges = field->values;
  uint64_t bins = field->length - 1, stride = (bins + steps - 1) / steps;
  for (uint64_t i = 0; i <= bins; i += stride) {
    double step = i < bins ? edges[i + 1] - edges[i] : edges[i] - edges[i - 1];
    add_tick(axis, (double)i / (double)bins,
             field->exact ? field_numeral(field, i)
                          : numeral_rounded(edges[i], digits_for(edges[i], step)));
  }
}

// Gives false if no round step can tell the values apart.
static bool tick_round_values(Axis *axis, double low, double high, double least_step,
                              unsigned *steps) {
  double span = high - low;
  int digits = digits_for(fmax(-low, high), span / STEPS);
  *steps = digits > PLAIN_DIGITS + 2 ? LONG_LABEL_STEPS : STEPS;
  double step = fmax(round_step(span / *steps), least_step);
  if (axis->is_uneven || digits == MOST_DIGITS || !isnormal(step))
    return false;
  for (unsigned i = 0; i <= *steps; i++) {
    double value = (ceil(low / step) + i) * step, at = (value - low) / span;
    if (at < 1 + 1e-9)
      add_tick(axis, at, numeral_rounded(value, digits));
  }
  return true;
}

static bool have_equal_ratios(const gpuprim_field *field) {
  const double *edges = field->values;
  uint64_t bins = field->length - 1;
  bool have = *edges > 0;
  for (uint64_t i = 0; have && i <= bins; i++)
    have =
        fabs(log(edges[i] / *edges) / log(edges[bins] / *edges) - (double)i / (double)bins) < 1e-6;
  return have;
}

// Gives false if there are too few.
static bool tick_powers_of_ten(Axis *axis, double low, double high) {
  double first = ceil(log10(low)), count = floor(log10(high)) - first + 1;
  for (unsigned i = 0; count > 1 && i < count; i += (unsigned)ceil(count / STEPS))
    add_tick(axis, (first + i - log10(low)) / (log10(high) - log10(low)),
             numeral_rounded(pow(10, first + i), PLAIN_DIGITS));
  return count > 1;
}

Axis axis_of_edges(const gpuprim_field *field) {
  const double *edges = field->values;
  Axis axis = {.is_uneven = !are_even(field)};
  unsigned steps;
  axis.is_log = axis.is_uneven && have_equal_ratios(field);
  if (axis.is_log && tick_powers_of_ten(&axis, edges[0], edges[field->length - 1]))
    return axis;
  if (!tick_round_values(&axis, edges[0], edges[field->length - 1], 0, &steps))
    tick_edges(&axis, field, steps);
  return axis;
}

Axis axis_of_span(double low, double high, double least_step) {
  Axis axis = {0};
  if (!tick_round_values(&axis, low, high, least_step, &(unsigned){0})) {
    add_tick(&axis, 0, numeral_rounded(low, PLAIN_DIGITS));
    add_tick(&axis, 1, numeral_rounded(high, PLAIN_DIGITS));
  }
  return axis;
}

double axis_place(const Axis *axis, double count) {
  if (!axis->is_log)
    return count / axis->top;
  return count > 0 ? log(count / log_floor) / log(axis->top / log_floor) : 0;
}

Axis axis_of_counts(uint64_t greatest, bool is_log) {
  double most = fmax((double)greatest, 1);
  double reach = is_log ? fmax(log10(most), 1) : most;
  double step = fmax(is_log ? ceil(reach / STEPS) : round_step(reach / STEPS), 1);
  unsigned steps = (unsigned)ceil(reach / step);
  Axis axis = {.is_log = is_log, .top = is_log ? pow(10, steps * step) : steps * step};
  for (unsigned i = 0; i <= steps; i++) {
    double count = is_log ? pow(10, i * step) : i * step;
    add_tick(&axis, axis_place(&axis, count), numeral_rounded(count, PLAIN_DIGITS + 1));
  }
  return axis;
}
