#include "host/expression/expression.h"

#include <float.h>
#include <stdlib.h>

Status expression_convert(Expression *expression, Type type) {
  if (expression_type(expression) == type)
    return OK;
  Step *steps = realloc(expression->steps, ((size_t)expression->length + 1) * sizeof *steps);
  if (!steps)
    return OUT_OF_MEMORY();
  steps[expression->length] = (Step){CONVERT,
                                     type,
                                     {expression->length - 1},
                                     .dependence = steps[expression->length - 1].dependence};
  *expression = (Expression){steps, expression->length + 1};
  return OK;
}

void expression_free(Expression *expression) {
  free(expression->steps);
  *expression = (Expression){0};
}

double expression_noise(const Expression *expression, Exactness least) {
  double noise = 0;
  for (const Step *step = expression->steps; step && step < expression->steps + expression->length;
       step++)
    if (type_is_real(step->type) && operators[step->op].exactness >= least)
      noise = MAX(noise, 16 * (step->type == F32 ? FLT_EPSILON : DBL_EPSILON));
  return noise;
}

// Start from all false.
static void mark_needed(const Expression *expression, int step, bool *is_needed) {
  for (is_needed[step] = true; expression->steps && step >= 0; step--) {
    const Step *own = &expression->steps[step];
    for (int k = 0; is_needed[step] && k < step_arity(own); k++)
      is_needed[own->operands[k]] = true;
  }
}

double expression_noise_at(const Expression *expression, int step, Exactness least) {
  bool is_needed[MOST_STEPS] = {0};
  double noise = 0;
  for (mark_needed(expression, step, is_needed); expression->steps && step >= 0; step--)
    if (is_needed[step])
      noise = MAX(noise, expression_noise(&(Expression){&expression->steps[step], 1}, least));
  return noise;
}

bool expression_reads_point(const Expression *expression, int step) {
  bool is_needed[MOST_STEPS] = {0}, reads = false;
  for (mark_needed(expression, step, is_needed); step >= 0; step--)
    reads |= is_needed[step] && expression->steps[step].op == COORDINATE;
  return reads;
}

void expression_find_variables(const Expression *expression, int step, bool *is_read) {
  bool is_needed[MOST_STEPS] = {0};
  for (mark_needed(expression, step, is_needed); step >= 0; step--)
    if (is_needed[step] && expression->steps[step].op == VARIABLE)
      is_read[*expression->steps[step].operands] = true;
}

void expression_keep(Expression *expression, int *steps, unsigned count) {
  bool is_needed[MOST_STEPS] = {0};
  int places[MOST_STEPS] = {0}, kept = 0;
  for (unsigned i = 0; i < count; i++)
    mark_needed(expression, steps[i], is_needed);
  for (int at = 0; at < expression->length; at++) {
    Step step = expression->steps[at];
    if (!is_needed[at])
      continue;
    for (int k = 0; k < step_arity(&step); k++)
      step.operands[k] = places[step.operands[k]];
    expression->steps[places[at] = kept++] = step;
  }
  expression->length = kept;
  for (unsigned i = 0; i < count; i++)
    steps[i] = places[steps[i]];
}

// Without `variables`, steps that depend on data are passed over.
static void evaluate(const Step *steps, int first, int last, const Scalar *variables, Scalar i,
                     Scalar *values) {
  for (int at = first; at <= last; at++) {
    const Step *step = &steps[at];
    Scalar operands[3] = {0};
    Type types[3] = {0};
    if (!variables && step->dependence == ON_DATA)
      continue;
    for (int k = 0; k < operators[step->op].arity; k++) {
      operands[k] = steps[step->operands[k]].op == LOOP ? i : values[step->operands[k]];
      types[k] = steps[step->operands[k]].type;
    }
    values[at] =
        step->op == LOOP       ? i
        : step->op == CONSTANT ? step->constant
        : variables && step->op == VARIABLE
            ? variables[step->operands[0]]
            : scalar_fit(step->type, operator_apply(step->op, step->type, types, operands));
  }
}

Scalar expression_evaluate(const Expression *expression, const Scalar *variables) {
  Scalar values[MOST_STEPS + 1];
  evaluate(expression->steps, 0, expression->length - 1, variables, (Scalar){0}, values);
  return values[expression->length - 1];
}

Scalar expression_evaluate_index(const Expression *expression, int first, int last, unsigned i) {
  Scalar values[MOST_STEPS + 1];
  evaluate(expression->steps, first, last, NULL, (Scalar){.whole = i}, values);
  return expression->steps[last].op == LOOP ? (Scalar){.whole = i} : values[last];
}

bool expression_can_be(const Expression *expression, int first, int last, unsigned i, bool truth) {
  Scalar values[MOST_STEPS + 1];
  bool can[MOST_STEPS][2]; // be false, and be true
  evaluate(expression->steps, first, last, NULL, (Scalar){.whole = i}, values);
  for (int at = first; at <= last; at++) {
    const Step *step = &expression->steps[at];
    const int *of = step->operands;
    for (int is = 0; is < 2; is++)
      can[at][is] = step->dependence != ON_DATA ? scalar_is_true(step->type, values[at]) == is
                    : step->op == NOT           ? can[*of][!is]
                    : step->op != AND && step->op != OR ? true
                    : (step->op == AND) == is           ? can[of[0]][is] && can[of[1]][is]
                                                        : can[of[0]][is] || can[of[1]][is];
  }
  return can[last][truth];
}

// A strip is as many values as let the lanes of all steps stay in the first-level cache.
enum { STRIP_LANES = 4096, WIDEST_STRIP = 256 };

typedef struct {
  const Step *steps;
  const Lane *const *variables;
  size_t first, count, width;
  const Lane *values[MOST_STEPS + 1]; // of each step: its own lanes, or a variable's
  Lane lanes[STRIP_LANES];
} Strip;

static Lane *lanes_of(Strip *strip, int step) { return strip->lanes + (size_t)step * strip->width; }

static void fill(Lane *lanes, size_t count, Lane value) {
  for (size_t i = 0; i < count; i++)
    lanes[i].bits = value.bits;
}

// Takes the term into the total of the loop that ends at step `end`, and gives the step to go on
// after.
static int end_round(Strip *strip, int end) {
  const Step *step = &strip->steps[end];
  int loop = step->operands[1];
  Lane *total = lanes_of(strip, end), *counter = lanes_of(strip, loop), next[WIDEST_STRIP];
  const Lane *term = strip->values[step->operands[0]];
  if (counter->whole)
    operator_apply_to_lanes((Operator)step->operands[2], step->type,
                            (Type[]){step->type, step->type}, (const Lane *[]){total, term},
                            strip->count, next);
  memcpy(total, counter->whole ? next : term, strip->count * sizeof *total);
  fill(counter, strip->count, (Lane){.whole = counter->whole + 1});
  return counter->whole < strip->steps[loop].operands[1] ? loop : end;
}

// Gives the step to go on after.
static int evaluate_step(Strip *strip, int at) {
  const Step *step = &strip->steps[at];
  const Lane *operands[3] = {0};
  Type types[3] = {0};
  for (int k = 0; k < operators[step->op].arity; k++) {
    operands[k] = strip->values[step->operands[k]];
    types[k] = strip->steps[step->operands[k]].type;
  }
  strip->values[at] = lanes_of(strip, at);
  switch (step->op) {
  case LOOP_END:
    return end_round(strip, at);
  case CONSTANT:
  case LOOP:
    // A constant stays from the first strip, which is the widest.
    if (step->op == LOOP || !strip->first)
      fill(lanes_of(strip, at), strip->count, lane_of_scalar(step->type, step->constant));
    break;
  case VARIABLE:
    strip->values[at] = strip->variables[step->operands[0]] + strip->first;
    break;
  case COORDINATE: {
    Lane index = *strip->values[step->operands[0]];
    strip->values[at] =
        strip->variables[type_is_real(*types) ? (int64_t)index.real : index.whole] + strip->first;
    break;
  }
  default:
    operator_apply_to_lanes(step->op, step->type, types, operands, strip->count,
                            lanes_of(strip, at));
  }
  return at;
}

void expression_evaluate_steps(const Expression *expression, const Lane *const *variables,
                               size_t count, const int *steps, unsigned step_count,
                               Lane *const *results) {
  Strip strip;
  strip.steps = expression->steps;
  strip.variables = variables;
  strip.width = MIN(STRIP_LANES / (size_t)expression->length, WIDEST_STRIP);
  for (strip.first = 0; strip.first < count; strip.first += strip.width) {
    strip.count = MIN(strip.width, count - strip.first);
    for (int at = 0; at < expression->length; at++)
      at = evaluate_step(&strip, at);
    for (unsigned i = 0; i < step_count; i++)
      memmove(results[i] + strip.first, strip.values[steps[i]], strip.count * sizeof(Lane));
  }
}

void expression_evaluate_lanes(const Expression *expression, const Lane *const *variables,
                               size_t count, Lane *results) {
  expression_evaluate_steps(expression, variables, count, &(int){expression->length - 1}, 1,
                            &results);
}
