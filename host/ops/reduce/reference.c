// Reductions on the CPU: each batch of values is summarised by the book, then merged.
#include "host/base/exact_sum.h"
#include "host/ops/reduce/reduce.h"

#include <math.h>

enum { BATCH = 1024 };

typedef struct {
  Type type;
  size_t count;
  Scalar values[BATCH];
  uint64_t positions[BATCH];
} Values;

Scalar value_from_bits(Type type, ValueBits bits) {
  return type_is_real(type) ? (Scalar){.real = real_from_bits(F64, bits)}
                            : scalar_fit(type, (Scalar){.whole = bits});
}

static ValueBits bits_of(Type type, Scalar value) {
  return type_is_real(type) ? real_to_bits(F64, value.real) : (ValueBits)value.whole;
}

Wide integer_sum_value(IntegerSum sum) {
  return (Wide)((unsigned __int128)sum.high << 64 | sum.low);
}

static IntegerSum integer_sum_of(Wide value) {
  return (IntegerSum){(uint64_t)value, (uint64_t)(value >> 64)};
}

static double distance(Type type, Scalar from, Scalar to, long long unit) {
  return type_is_real(type) ? to.real * per_unit(unit) - from.real * per_unit(unit)
                            : (double)(to.whole - from.whole);
}

static Moments moments_of(const Values *batch) {
  Type type = batch->type;
  Moments moments = {.count = batch->count,
                     .origin = bits_of(type, *batch->values),
                     .unit = type == F64 ? TINY_UNIT : PLAIN_UNIT};
  for (size_t i = 0; type == F64 && i < batch->count; i++)
    moments.unit = MAX(moments.unit, unit_for(fabs(batch->values[i].real)));
  for (size_t i = 0; i < batch->count; i++)
    moments.mean +=
        distance(type, *batch->values, batch->values[i], moments.unit) / (double)batch->count;
  for (size_t i = 0; i < batch->count; i++) {
    double deviation =
        distance(type, *batch->values, batch->values[i], moments.unit) - moments.mean;
    moments.squares += deviation * deviation;
  }
  return moments;
}

static Moments merge_moments(Type type, Moments a, Moments b) {
  if (!a.count || !b.count)
    return a.count ? a : b;
  a = moments_in(a, b.unit);
  b = moments_in(b, a.unit);
  double count = (double)(a.count + b.count);
  double gap =
      distance(type, value_from_bits(type, a.origin), value_from_bits(type, b.origin), a.unit) +
      b.mean - a.mean;
  return (Moments){a.count + b.count, a.origin, a.mean + gap * ((double)b.count / count),
                   a.squares + b.squares + gap * gap * ((double)a.count * (double)b.count / count),
                   a.unit};
}

// `sign` is -1 for the least and 1 for the greatest. A NaN beats any number; ties go to the first.
static Extreme merge_extremes(Type type, int sign, Extreme a, Extreme b) {
  if (!a.place || !b.place)
    return a.place ? a : b;
  Scalar x = value_from_bits(type, a.value), y = value_from_bits(type, b.value);
  int lead = !type_is_real(type)              ? sign * ((x.whole > y.whole) - (x.whole < y.whole))
             : isnan(x.real) || isnan(y.real) ? !isnan(y.real) - !isnan(x.real)
                                              : sign * ((x.real > y.real) - (x.real < y.real));
  return lead > 0 || (lead == 0 && a.place < b.place) ? a : b;
}

static Extreme extreme_of(const Values *batch, int sign) {
  Extreme best = {0};
  for (size_t i = 0; i < batch->count; i++)
    best =
        merge_extremes(batch->type, sign, best,
                       (Extreme){bits_of(batch->type, batch->values[i]), batch->positions[i] + 1});
  return best;
}

static Combined merge_combined(const Expression *combine, Combined a, Combined b) {
  if (!a.is_set || !b.is_set)
    return a.is_set ? a : b;
  Type type = expression_type(combine);
  Scalar pair[] = {value_from_bits(type, a.value), value_from_bits(type, b.value)};
  return (Combined){bits_of(type, expression_evaluate(combine, pair)), true};
}

// By halves, so that an operator that rounds loses little.
static Scalar combine_values(const Reduce *reduce, const Values *batch, size_t begin, size_t end) {
  const Expression *combine = &reduce->combine;
  if (end - begin == 1)
    return expression_evaluate(
        combine, (Scalar[]){reduce->identity, scalar_convert(batch->type, expression_type(combine),
                                                             batch->values[begin])});
  size_t middle = (begin + end) / 2;
  return expression_evaluate(combine, (Scalar[]){combine_values(reduce, batch, begin, middle),
                                                 combine_values(reduce, batch, middle, end)});
}

// The CPU's sum is exact even where the config would accept a fast one.
static void sum_values(const Values *batch, bool wanted, ReduceState *state) {
  Wide whole = 0;
  for (size_t i = 0; i < batch->count; i++) {
    Scalar value = batch->values[i];
    if (!type_is_real(batch->type))
      whole += value.whole;
    else if (wanted)
      exact_add(&state->exact, value.real);
    double size = fabs(type_is_real(batch->type) ? value.real : (double)value.whole);
    state->magnitude += isfinite(size) ? size : 0;
  }
  state->summary.integer_sum = integer_sum_of(whole);
}

static void summarise(const Reduce *reduce, Batch chunk, size_t begin, size_t end,
                      ReduceState *state) {
  Summary *summary = &state->summary;
  Values batch = {.type = reduce->selection.value};
  for (size_t i = begin; i < end; i++) {
    Scalar value;
    if (!selection_take(&reduce->selection, chunk.data, i, &value))
      continue;
    bool is_nan = type_is_real(batch.type) && isnan(value.real);
    summary->counts.nans += is_nan;
    batch.values[batch.count] = value;
    batch.positions[batch.count] = chunk.first + i;
    batch.count += !(is_nan && reduce->omit_nan);
  }
  summary->counts.dropped = end - begin - batch.count;
  if (!batch.count)
    return;
  sum_values(&batch, reduce->ops & NEEDS_SUM, state);
  if (reduce->ops & NEEDS_MOMENTS)
    summary->moments = moments_of(&batch);
  if (reduce->ops & NEEDS_LEAST)
    summary->least = extreme_of(&batch, -1);
  if (reduce->ops & NEEDS_GREATEST)
    summary->greatest = extreme_of(&batch, 1);
  if (reduce->combine.steps)
    summary->combined = (Combined){
        bits_of(expression_type(&reduce->combine), combine_values(reduce, &batch, 0, batch.count)),
        true};
}

// Fills an empty state, merging batches by halves.
static void reduce_range(const Job *job, Batch chunk, size_t begin, size_t end,
                         ReduceState *state) {
  if (end - begin <= BATCH) {
    summarise(job->options, chunk, begin, end, state);
    return;
  }
  ReduceState upper = {0};
  reduce_range(job, chunk, begin, (begin + end) / 2, state);
  reduce_range(job, chunk, (begin + end) / 2, end, &upper);
  reduce_merge(job, state, &upper);
}

void reduce_reference(const Job *job, Batch chunk) {
  ReduceState state = {0};
  reduce_range(job, chunk, 0, chunk.count, &state);
  reduce_merge(job, chunk.state, &state);
}

void reduce_merge(const Job *job, void *state, const void *other) {
  const Reduce *reduce = job->options;
  Type type = reduce->selection.value;
  ReduceState *to = state;
  const ReduceState *from = other;
  Summary *a = &to->summary;
  const Summary *b = &from->summary;
  a->counts = (Counts){a->counts.dropped + b->counts.dropped, a->counts.nans + b->counts.nans};
  a->integer_sum =
      integer_sum_of(integer_sum_value(a->integer_sum) + integer_sum_value(b->integer_sum));
  a->fast_sum += b->fast_sum;
  a->moments = merge_moments(type, a->moments, b->moments);
  a->least = merge_extremes(type, -1, a->least, b->least);
  a->greatest = merge_extremes(type, 1, a->greatest, b->greatest);
  a->combined = merge_combined(&reduce->combine, a->combined, b->combined);
  exact_merge(&to->exact, &from->exact);
  to->magnitude += from->magnitude;
}
