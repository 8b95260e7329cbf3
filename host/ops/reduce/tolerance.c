// What only a result on the host has: how far its fields may differ between backends, what `where`
// left out, and which groups are empty. docs/numerics.md explains each bound.
#include "host/ops/reduce/reduce.h"

#include <float.h>
#include <stdlib.h>

#define VARIANCE_TOLERANCE 1e-9
#define NORM_TOLERANCE 1e-12

// The greatest of any group: its elements, and the sum and the mean of their sizes.
typedef struct {
  double count, magnitude, typical;
} Scale;

// The greatest size among a field's finite values; 0 if there is no such field.
static double largest_of(const ReducedValue *value, int field, const Outputs *outputs,
                         uint64_t groups) {
  const double *values =
      value->slots[field] == NO_SLOT ? NULL : outputs->fields[value->slots[field]];
  double largest = 0;
  for (uint64_t i = 0; values && i < groups; i++)
    largest = isfinite(values[i]) ? fmax(largest, fabs(values[i])) : largest;
  return largest;
}

// Sets those of a value's fields, by their slots.
static void find_bounds(const Reduce *reduce, unsigned number, Scale scale, const Outputs *outputs,
                        uint64_t groups, Bounds *bounds) {
  const ReducedValue *value = &reduce->declared[number];
  // How far the GPU's `map` may be from the CPU's, relatively.
  double noise = value->noise;
  double of_sum = noise + (value_has(value, FAST_SUM) ? FAST_SUM_TOLERANCE : 0);
  double std = noise > 0 ? fmax(largest_of(value, FIELD_STD, outputs, groups),
                                sqrt(largest_of(value, FIELD_VAR, outputs, groups)))
                         : 0;
  double slack = noise * (scale.typical + std);
  // Rounding errors wander, so they grow as the root of their number.
  double wander =
      (expression_noise(&reduce->combine.expression, ROUNDED) + noise) * sqrt(scale.count);
  const Bounds of_extreme = {noise * scale.typical, .relative = noise},
               all[FIELD_COMBINE + 1] = {
                   [FIELD_SUM] = {.absolute = of_sum * scale.magnitude},
                   [FIELD_MEAN] = {.absolute = of_sum * scale.typical},
                   [FIELD_VAR] = {slack * (2 * std + slack), .relative = VARIANCE_TOLERANCE},
                   [FIELD_STD] = {slack, .relative = VARIANCE_TOLERANCE},
                   [FIELD_MIN] = of_extreme,
                   [FIELD_MAX] = of_extreme,
                   [FIELD_ABSMAX] = of_extreme,
                   [FIELD_MEDIAN] = of_extreme,
                   [FIELD_QUANTILES] = of_extreme,
                   [FIELD_NORM] = {noise * scale.typical * sqrt(scale.count),
                                   .relative = NORM_TOLERANCE + noise},
                   [FIELD_COMBINE] = {wander * scale.typical, .relative = wander},
               };
  for (int field = 0; field <= FIELD_COMBINE; field++)
    if (value->slots[field] != NO_SLOT)
      bounds[value->slots[field]] = all[field];
  const Formulas *formulas = &reduce->formulas;
  for (unsigned i = 0; i < formulas->aggregate_count; i++)
    if (formulas->aggregates[i].value == number && formulas->aggregates[i].field == FIELD_QUANTILES)
      bounds[formulas->aggregates[i].place.slot] = of_extreme;
}

static void tolerate(const Job *job, const Bounds *bounds, Result *result) {
  for (size_t slot = 0; slot < job->slot_count; slot++)
    if (job->fields[slot].name && job->fields[slot].use == SHOWN)
      result_tolerate_relative(result, job->fields[slot].name, bounds[slot].absolute,
                               bounds[slot].relative);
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
  Outputs fields = {0};
  Bounds bounds[USUAL_FIELDS] = {0};
  summary_load(&summary, state, reduce->values->reduction.members);
  note_left_out(reduce, summary.counts, result);
  for (int field = FIELD_VAR; field <= FIELD_STD; field++)
    if (result_field(result, reduce_field_names[field]))
      fields.fields[field] = (void *)result_field(result, reduce_field_names[field])->values;
  find_bounds(reduce, 0, widened((Scale){0}, summary.counts.kept, summary.magnitude), &fields, 1,
              bounds);
  tolerate(job, bounds, result);
}

// The finished fields of some groups.
typedef struct {
  const Job *job;
  const Reduce *reduce;
  const Outputs *outputs;
  uint64_t groups;
  Result *result;
} Finished;

static const void *field_of(const Finished *finished, const ReducedValue *value, int field) {
  return value->slots[field] == NO_SLOT ? NULL : finished->outputs->fields[value->slots[field]];
}

// Without a field for it, all groups have about as many elements.
static uint64_t count_of(const Finished *finished, const ReducedValue *value, uint64_t group) {
  const uint64_t *counts = field_of(finished, value, FIELD_COUNT);
  return counts ? counts[group] : finished->outputs->count / finished->groups;
}

// A bit of `values` for each whose lack of elements makes the field null.
static Status mark_nulls(const Finished *finished, int slot, uint64_t values) {
  const Field *declared = &finished->job->fields[slot];
  uint8_t *nulls = NULL;
  uint64_t each = declared->rank ? *declared->shape : 1;
  for (const ReducedValue *value = finished->reduce->declared; values && declared->use == SHOWN;
       value++, values /= 2) {
    bool may_be_empty =
        values % 2 && (field_of(finished, value, FIELD_COUNT) || !finished->outputs->count);
    for (uint64_t i = 0; may_be_empty && i < finished->groups; i++) {
      if (count_of(finished, value, i))
        continue;
      if (!nulls && !(nulls = calloc(finished->groups, each)))
        return OUT_OF_MEMORY();
      memset(nulls + i * each, true, each);
    }
  }
  if (nulls)
    result_set_nulls(finished->result, declared->name, nulls);
  return OK;
}

static Status annotate_value(const Finished *finished, unsigned number, Bounds *bounds) {
  const ReducedValue *value = &finished->reduce->declared[number];
  const uint64_t *nans = field_of(finished, value, FIELD_NAN_COUNT);
  const double *magnitudes = field_of(finished, value, FIELD_MAGNITUDE);
  Counts total = {0};
  Scale scale = {0};
  for (uint64_t i = 0;
       i < finished->groups && (magnitudes || field_of(finished, value, FIELD_COUNT)); i++) {
    total = (Counts){total.kept + count_of(finished, value, i), total.nans + (nans ? nans[i] : 0)};
    scale = widened(scale, count_of(finished, value, i), magnitudes ? magnitudes[i] : 0);
  }
  if (!number)
    note_left_out(finished->reduce, total, finished->result);
  find_bounds(finished->reduce, number, scale, finished->outputs, finished->groups, bounds);
  for (int field = 0; field <= FIELD_COMBINE; field++)
    if (value->slots[field] != NO_SLOT && !(NEVER_NULL >> field & 1))
      TRY(mark_nulls(finished, value->slots[field], (uint64_t)1 << number));
  return OK;
}

// Adds how far the formula moves when one aggregate moves by its bound, either way.
static void add_effect(const Formulas *formulas, int step, const Lane **variables,
                       unsigned aggregate, Bounds bounds, size_t count, const double *values,
                       double *slacks) {
  Lane moved[MOST_ITEMS], results[2][MOST_ITEMS];
  const Lane *own = variables[aggregate];
  variables[aggregate] = moved;
  for (int side = 0; side < 2; side++) {
    for (size_t i = 0; i < count; i++)
      moved[i].real =
          own[i].real + (side ? 1 : -1) * (bounds.absolute + bounds.relative * fabs(own[i].real));
    expression_evaluate_steps(&formulas->expression, variables, count, &step, 1,
                              &(Lane *){results[side]});
  }
  variables[aggregate] = own;
  for (size_t i = 0; i < count; i++)
    slacks[i] +=
        fmax(fmax(fabs(results[0][i].real - values[i]), fabs(results[1][i].real - values[i])), 0);
}

static Status tolerate_formula(const Finished *finished, unsigned number, const bool *is_inexact,
                               const Bounds *bounds) {
  const Formulas *formulas = &finished->reduce->formulas;
  const double *values = finished->outputs->fields[formulas->slots[number]];
  double *slacks = calloc(finished->groups + 1, sizeof *slacks);
  Lane *lanes = calloc(formulas->aggregate_count, MOST_ITEMS * sizeof *lanes);
  const Lane *variables[MOST_AGGREGATES];
  for (uint64_t first = 0; slacks && lanes && first < finished->groups; first += MOST_ITEMS) {
    size_t count = MIN(finished->groups - first, MOST_ITEMS);
    formulas_load(formulas, finished->outputs, first, count, lanes, variables);
    for (unsigned i = 0; i < formulas->aggregate_count; i++)
      if (is_inexact[i])
        add_effect(formulas, formulas->steps[number], variables, i,
                   bounds[formulas->aggregates[i].place.slot], count, values + first,
                   slacks + first);
    // Its own roundings may then differ too.
    for (uint64_t i = first; i < first + count; i++)
      slacks[i] += 16 * DBL_EPSILON * fabs(values[i]);
  }
  bool is_done = slacks && lanes;
  free(lanes);
  if (slacks)
    result_tolerate_each(finished->result, finished->job->fields[formulas->slots[number]].name,
                         slacks);
  return is_done ? OK : OUT_OF_MEMORY();
}

static Status annotate_formula(const Finished *finished, unsigned number, const Bounds *bounds) {
  const Formulas *formulas = &finished->reduce->formulas;
  bool is_read[MOST_AGGREGATES] = {0}, any_inexact = false;
  uint64_t values = 0;
  expression_find_variables(&formulas->expression, formulas->steps[number], is_read);
  for (unsigned i = 0; i < formulas->aggregate_count; i++) {
    int slot = formulas->aggregates[i].place.slot;
    values |= (uint64_t)(is_read[i] && !(NEVER_NULL >> formulas->aggregates[i].field & 1))
              << formulas->aggregates[i].value;
    any_inexact |= is_read[i] &= formulas->aggregates[i].place.stored == STORED_F64 &&
                                 (bounds[slot].absolute > 0 || bounds[slot].relative > 0);
  }
  if (any_inexact)
    TRY(tolerate_formula(finished, number, is_read, bounds));
  return mark_nulls(finished, formulas->slots[number], values);
}

Status reduce_annotate_groups(const Job *job, const Outputs *outputs, uint64_t groups,
                              Result *result) {
  const Reduce *reduce = job->options;
  const Finished finished = {job, reduce, outputs, groups, result};
  Bounds bounds[MOST_FIELDS] = {0};
  for (unsigned i = 0; i < reduce->declared_count; i++)
    TRY(annotate_value(&finished, i, bounds));
  for (unsigned i = 0; i < reduce->formulas.count; i++)
    if (job->fields[reduce->formulas.slots[i]].use == SHOWN)
      TRY(annotate_formula(&finished, i, bounds));
  tolerate(job, bounds, result);
  return reduce_label_quantiles(job, result);
}
