// Reductions on the CPU: each block of values is summarised by the book, then merged.
#include "host/base/exact_sum.h"
#include "host/ops/reduce/reduce.h"

// So many partial sums let a loop be vectorised without leave to reorder additions.
enum { PARTIALS = 8 };

static Scalar value_of(Type type, ValueBits bits) {
  return scalar_of_lane(type, (Lane){.bits = bits});
}

static IntegerSum plus_whole(IntegerSum sum, Wide more) {
  unsigned __int128 total = ((unsigned __int128)sum.high << 64 | sum.low) + (unsigned __int128)more;
  return (IntegerSum){(uint64_t)total, (uint64_t)(total >> 64)};
}

// By halves of 32 bits, which a loop can add side by side. Signed values are raised by 2^63
// meanwhile.
static inline Wide sum_of_wholes(Type type, const Items *items) {
  uint64_t bias = (uint64_t)type_is_signed(type) << 63, low = 0, high = 0;
  for (size_t i = 0; i < items->count; i++) {
    low += items->values[i].bits & UINT32_MAX;
    high += (items->values[i].bits ^ bias) >> 32;
  }
  return ((Wide)high << 32) + low - (Wide)bias * (Wide)items->count;
}

static double distance(Type type, Scalar from, Scalar to, long long unit) {
  return type_is_real(type) ? to.real * per_unit(unit) - from.real * per_unit(unit)
                            : (double)(to.whole - from.whole);
}

// The sum of (value - centre), or of its square.
static inline double sum_about(const double *values, size_t count, double centre, bool squared) {
  double partials[PARTIALS] = {0}, sum = 0;
  size_t i = 0;
  for (; i + PARTIALS <= count; i += PARTIALS)
    for (size_t k = 0; k < PARTIALS; k++)
      partials[k] += (values[i + k] - centre) * (squared ? values[i + k] - centre : 1);
  for (; i < count; i++)
    sum += (values[i] - centre) * (squared ? values[i] - centre : 1);
  for (size_t k = 0; k < PARTIALS; k++)
    sum += partials[k];
  return sum;
}

static int unit_of(Type type, const Items *items) {
  uint64_t largest = 0;
  for (size_t i = 0; type == F64 && i < items->count; i++)
    largest = MAX(largest, items->values[i].bits << 1);
  return type == F64 ? unit_for(f64_of_bits(largest >> 1)) : PLAIN_UNIT;
}

static Moments moments_of(Type type, const Items *items) {
  size_t count = items->count;
  Moments moments = {count, items->values->bits, .unit = unit_of(type, items)};
  Scalar origin = value_of(type, moments.origin);
  double distances[MOST_ITEMS];
  if (type_is_real(type))
    for (size_t i = 0; i < count; i++)
      distances[i] = distance(F64, origin, (Scalar){.real = items->values[i].real}, moments.unit);
  else
    for (size_t i = 0; i < count; i++)
      distances[i] = distance(type, origin, scalar_of_lane(type, items->values[i]), PLAIN_UNIT);
  moments.mean = sum_about(distances, count, 0, false) / (double)count;
  moments.squares = sum_about(distances, count, moments.mean, true);
  return moments;
}

static Moments merge_moments(Type type, Moments a, Moments b) {
  if (!a.count || !b.count)
    return a.count ? a : b;
  a = moments_in(a, b.unit);
  b = moments_in(b, a.unit);
  double count = (double)(a.count + b.count);
  double gap =
      distance(type, value_of(type, a.origin), value_of(type, b.origin), a.unit) + b.mean - a.mean;
  return (Moments){a.count + b.count, a.origin, a.mean + gap * ((double)b.count / count),
                   a.squares + b.squares + gap * gap * ((double)a.count * (double)b.count / count),
                   a.unit};
}

// `sign` is -1 for the least and 1 for the greatest. A NaN beats any number; ties go to the first.
static inline Extreme merge_extremes(Type type, int sign, Extreme a, Extreme b) {
  if (!a.place || !b.place)
    return a.place ? a : b;
  Scalar x = value_of(type, a.value), y = value_of(type, b.value);
  int lead = !type_is_real(type)              ? sign * ((x.whole > y.whole) - (x.whole < y.whole))
             : isnan(x.real) || isnan(y.real) ? !isnan(y.real) - !isnan(x.real)
                                              : sign * ((x.real > y.real) - (x.real < y.real));
  return lead > 0 || (lead == 0 && a.place < b.place) ? a : b;
}

// Whether any item would take the place of `best`. In most blocks none does.
static inline bool any_beats(Type type, int sign, const Items *items, Lane best) {
  uint64_t any = 0, flip = (sign < 0 ? UINT64_MAX : 0) ^ (uint64_t)type_is_signed(type) << 63;
  if (!type_is_real(type))
    for (size_t i = 0; i < items->count; i++)
      any |= (items->values[i].bits ^ flip) > (best.bits ^ flip);
  else if (!isnan(best.real))
    for (size_t i = 0; i < items->count; i++)
      any |= (Lane){.real = sign * items->values[i].real <= sign * best.real ? 0 : 1}.bits;
  return any;
}

static inline void extend_extreme(Type type, int sign, const Items *items, uint64_t first,
                                  Extreme *best) {
  if (best->place && !any_beats(type, sign, items, (Lane){.bits = best->value}))
    return;
  for (size_t i = 0; i < items->count; i++)
    *best = merge_extremes(type, sign, *best,
                           (Extreme){items->values[i].bits, first + items->places[i] + 1});
}

static Combined merge_combined(const Expression *combine, Combined a, Combined b) {
  if (!a.is_set || !b.is_set)
    return a.is_set ? a : b;
  Type type = expression_type(combine);
  Scalar pair[] = {value_of(type, a.value), value_of(type, b.value)};
  return (Combined){lane_of_scalar(type, expression_evaluate(combine, pair)).bits, true};
}

// By halves, so that an operator that rounds loses little.
static Combined combined_of(const Reduce *reduce, const Items *items) {
  const Expression *combine = &reduce->combine.expression;
  Type type = expression_type(combine);
  Lane values[MOST_ITEMS], identities[MOST_ITEMS];
  operator_apply_to_lanes(CONVERT, type, (Type[3]){reduce->values->type},
                          (const Lane *[3]){items->values}, items->count, values);
  for (size_t i = 0; i < items->count; i++)
    identities[i] = lane_of_scalar(type, reduce->combine.identity);
  expression_evaluate_lanes(combine, (const Lane *[]){identities, values}, items->count, values);
  for (size_t count = items->count; count > 1; count -= count / 2)
    expression_evaluate_lanes(combine, (const Lane *[]){values, values + count - count / 2},
                              count / 2, values);
  return (Combined){values->bits, true};
}

static Squares squares_of(Type type, const Items *items) {
  Squares squares = {.unit = unit_of(type, items)};
  double scaled[MOST_ITEMS];
  for (size_t i = 0; i < items->count; i++)
    scaled[i] = type_is_real(type) ? items->values[i].real * per_unit(squares.unit)
                                   : (double)scalar_of_lane(type, items->values[i]).whole;
  squares.sum = sum_about(scaled, items->count, 0, true);
  return squares;
}

static inline Bound bound_over(int member, unsigned kind, const Items *items) {
  Bound bound = 0;
  for (size_t i = 0; i < items->count; i++)
    bound = MAX(bound, bound_of(member, kind, items->values[i].bits));
  return bound;
}

static void merge_summaries(const Reduce *reduce, Type type, Summary *a, const Summary *b) {
  a->counts = (Counts){a->counts.kept + b->counts.kept, a->counts.nans + b->counts.nans};
  a->integer_sum =
      plus_whole((IntegerSum){a->integer_sum.low, a->integer_sum.high + b->integer_sum.high},
                 b->integer_sum.low);
  a->fast_sum += b->fast_sum;
  a->moments = merge_moments(type, a->moments, b->moments);
  a->least = merge_extremes(type, -1, a->least, b->least);
  a->greatest = merge_extremes(type, 1, a->greatest, b->greatest);
  a->combined = merge_combined(&reduce->combine.expression, a->combined, b->combined);
  a->magnitude += b->magnitude;
  a->squares = squares_merge(a->squares, b->squares);
  a->lowest = MAX(a->lowest, b->lowest);
  a->highest = MAX(a->highest, b->highest);
  a->largest = MAX(a->largest, b->largest);
}

// What runs on through all blocks of a share, or of a stretch of a group, for one value.
typedef struct {
  const ReducedValue *value;
  Extreme least, greatest;
  // A sum of reals goes to one of these if there is one, also if it is a fast sum.
  ExactAdder *adder;
  unsigned *packed;
} Running;

// An ExactAdder takes too long to drain for a short group.
static void add_packed(unsigned *packed, LimbWindow window, const Items *items) {
  long long limbs[EXACT_LIMBS];
  memset(limbs + window.first, 0, (size_t)window.count * sizeof *limbs);
  for (size_t i = 0; i < items->count; i++) {
    double value = items->values[i].real;
    LimbPair pair = limb_pair(value);
    if (!isfinite(value)) {
      *packed |= seen_in(value);
    } else if (value != 0) {
      limbs[pair.limb] += pair.low;
      limbs[pair.limb + 1] += pair.high;
    }
  }
  for (int limb = window.first; limb < window.first + window.count; limb++)
    packed_add_units(packed, window, limb, limbs[limb]);
}

static uint64_t count_nans(bool omit, Items *items) {
  size_t count = items->count, nans = 0;
  for (size_t i = 0; i < count; i++)
    nans += isnan(items->values[i].real) != 0;
  for (size_t i = 0, kept = 0; omit && nans && i < count; i++) {
    items->values[kept] = items->values[i];
    items->places[kept] = items->places[i];
    kept += !isnan(items->values[i].real);
  }
  items->count -= omit ? nans : 0;
  return nans;
}

static double magnitude_of(Type type, const Items *items) {
  double sum = 0;
  for (size_t i = 0; i < items->count; i++) {
    double size = fabs(scalar_convert(type, F64, scalar_of_lane(type, items->values[i])).real);
    sum += isfinite(size) ? size : 0;
  }
  return sum;
}

// The block of the items begins at the position `first`.
WIDE_LOOPS static Summary summarise(const Reduce *reduce, Running *running, Items *items,
                                    uint64_t first) {
  // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): each value has a Running
  const ReducedValue *value = running->value;
  Type type = value->type;
  Summary summary = {0};
  if (type_is_real(type) && (reduce->omit_nan || value->ops & OP_NAN_COUNT))
    summary.counts.nans = count_nans(reduce->omit_nan, items);
  summary.counts.kept = items->count;
  if (!items->count)
    return summary;
  if (value_has(value, INTEGER_SUM))
    summary.integer_sum = plus_whole(summary.integer_sum, sum_of_wholes(type, items));
  if (running->adder)
    exact_adder_add(running->adder, items->values, items->count);
  else if (running->packed)
    add_packed(running->packed, value->of_group.window, items);
  else if (value_has(value, FAST_SUM))
    summary.fast_sum = sum_about(&items->values->real, items->count, 0, false);
  if (value_has(value, SQUARES))
    summary.squares = squares_of(type, items);
  if (value_has(value, LOWEST))
    summary.lowest = bound_over(LOWEST, value->reduction.value_kind, items);
  if (value_has(value, HIGHEST))
    summary.highest = bound_over(HIGHEST, value->reduction.value_kind, items);
  if (value_has(value, LARGEST))
    summary.largest = bound_over(LARGEST, value->reduction.value_kind, items);
  if (value_has(value, MOMENTS))
    summary.moments = moments_of(type, items);
  if (value_has(value, LEAST))
    extend_extreme(type, -1, items, first, &running->least);
  if (value_has(value, GREATEST))
    extend_extreme(type, 1, items, first, &running->greatest);
  if (value_has(value, COMBINED))
    summary.combined = combined_of(reduce, items);
  if (value_has(value, MAGNITUDE))
    summary.magnitude = magnitude_of(type, items);
  return summary;
}

typedef struct {
  const Reduce *reduce;
  Elements elements;
  uint64_t first; // the position of element 0
  Running *of_values;
} Summing;

// So that the items are off the stack again before the next call.
__attribute__((noinline)) static void summarise_block(const Summing *summing, uint64_t begin,
                                                      uint64_t end, Summary *summaries) {
  const Reduce *reduce = summing->reduce;
  Items items[reduce->loader.value_count];
  loader_read(&reduce->loader, summing->elements, begin, end, items);
  for (unsigned i = 0; i < reduce->value_count; i++)
    summaries[i] = summarise(reduce, &summing->of_values[i], &items[i], summing->first + begin);
}

// A summary for each value. Blocks are merged by halves too.
static void summarise_range(const Summing *summing, uint64_t begin, uint64_t end,
                            Summary *summaries) {
  const Reduce *reduce = summing->reduce;
  if (end - begin <= MOST_ITEMS) {
    summarise_block(summing, begin, end, summaries);
    return;
  }
  uint64_t middle = begin + ((end - begin) / 2 + MOST_ITEMS - 1) / MOST_ITEMS * MOST_ITEMS;
  Summary upper[reduce->value_count];
  summarise_range(summing, begin, middle, summaries);
  summarise_range(summing, middle, end, upper);
  for (unsigned i = 0; i < reduce->value_count; i++)
    merge_summaries(reduce, reduce->values[i].type, &summaries[i], &upper[i]);
}

static void add_summary(const Reduce *reduce, Type type, unsigned members, void *state,
                        const Summary *more) {
  Summary total = {0};
  summary_load(&total, state, members);
  merge_summaries(reduce, type, &total, more);
  summary_store(&total, state, members);
}

static void add_state(const Reduce *reduce, Type type, unsigned members, void *state,
                      const void *other) {
  Summary more = {0};
  summary_load(&more, other, members);
  add_summary(reduce, type, members, state, &more);
}

Status reduce_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                        uint64_t end) {
  const Reduce *reduce = job->options;
  const ReducedValue *value = reduce->values;
  if (begin == end)
    return OK;
  ExactAdder adder = {0};
  Running running = {
      value, .adder = value_has(value, EXACT_SUM) || value_has(value, FAST_SUM) ? &adder : NULL};
  Summary summary;
  summarise_range(&(Summing){reduce, batch_elements(batch), batch->first, &running}, begin, end,
                  &summary);
  ExactSum exact = {0};
  exact_adder_drain(&adder, &exact);
  summary.fast_sum = exact_mean(&exact, 1);
  summary.least = running.least;
  summary.greatest = running.greatest;
  add_summary(reduce, value->type, value->reduction.members, state, &summary);
  if (value_has(value, EXACT_SUM))
    exact_merge(state_member(state, value->reduction.members, EXACT_SUM), &exact);
  return OK;
}

void reduce_merge(const Job *job, void *state, const void *other) {
  const Reduce *reduce = job->options;
  unsigned members = reduce->values->reduction.members;
  add_state(reduce, reduce->values->type, members, state, other);
  if (value_has(reduce->values, EXACT_SUM))
    exact_merge(state_member(state, members, EXACT_SUM), state_member(other, members, EXACT_SUM));
}

static Extreme located(Extreme extreme, const Stretch *stretch) {
  if (extreme.place)
    extreme.place =
        (uint64_t)box_step(stretch->box, REDUCED, (unsigned)extreme.place - 1, stretch->group)
            .position +
        1;
  return extreme;
}

void reduce_add_stretch(const Job *job, void *context, void *record, const Stretch *stretch) {
  (void)context;
  const Reduce *reduce = job->options;
  Running running[reduce->value_count];
  Summary summaries[reduce->value_count];
  for (unsigned i = 0; i < reduce->value_count; i++) {
    const ReducedValue *value = &reduce->values[i];
    running[i] = (Running){value, .packed = state_member((char *)record + value->record_offset,
                                                         value->of_group.members, PACKED_SUM)};
  }
  summarise_range(&(Summing){reduce, stretch->elements, stretch->first, running}, 0, stretch->count,
                  summaries);
  for (unsigned i = 0; i < reduce->value_count; i++) {
    const ReducedValue *value = &reduce->values[i];
    summaries[i].least = located(running[i].least, stretch);
    summaries[i].greatest = located(running[i].greatest, stretch);
    add_summary(reduce, value->type, value->of_group.members, (char *)record + value->record_offset,
                &summaries[i]);
  }
}

static void add_packed_sum(LimbWindow window, unsigned *packed, const unsigned *more) {
  *packed |= *more;
  uint64_t carry = 0;
  for (int digit = 1; digit <= window.count; digit++, carry >>= 32)
    packed[digit] = (unsigned)(carry += (uint64_t)packed[digit] + more[digit]);
}

void reduce_merge_records(const Job *job, void *record, const void *other) {
  const Reduce *reduce = job->options;
  for (const ReducedValue *value = reduce->values; value < reduce->values + reduce->value_count;
       value++) {
    char *own = (char *)record + value->record_offset;
    const char *more = (const char *)other + value->record_offset;
    unsigned members = value->of_group.members;
    add_state(reduce, value->type, members, own, more);
    if (value_has(value, EXACT_SUM))
      add_packed_sum(value->of_group.window, state_member(own, members, PACKED_SUM),
                     state_member(more, members, PACKED_SUM));
  }
}
