#include "host/expression/expression.h"

#include <math.h>
#include <stdlib.h>

Status expression_convert(Expression *expression, Type type) {
  if (expression_type(expression) == type)
    return OK;
  Step *steps = realloc(expression->steps, ((size_t)expression->length + 1) * sizeof *steps);
  if (!steps)
    return OUT_OF_MEMORY();
  steps[expression->length] = (Step){CONVERT, type, .operands = {expression->length - 1}};
  *expression = (Expression){steps, expression->length + 1};
  return OK;
}

void expression_free(Expression *expression) {
  free(expression->steps);
  *expression = (Expression){0};
}

Exactness expression_exactness(const Expression *expression) {
  Exactness worst = EXACT;
  for (int i = 0; i < expression->length; i++)
    if (type_is_real(expression->steps[i].type))
      worst = MAX(worst, operators[expression->steps[i].op].exactness);
  return worst;
}

static Scalar apply(const Step *steps, const Step *step, const Scalar *values) {
  Scalar operands[3];
  Type types[3];
  for (int k = 0; k < operators[step->op].arity; k++) {
    operands[k] = values[step->operands[k]];
    types[k] = steps[step->operands[k]].type;
  }
  return scalar_fit(step->type, operator_apply(step->op, step->type, types, operands));
}

// Takes the term into the total of the loop that ends at step `end`, and gives the step to go on
// after.
static int end_round(const Step *steps, int end, Scalar *values) {
  const Step *step = &steps[end];
  int term = step->operands[0], loop = step->operands[1];
  Step update = {step->op == LOOP_SUM ? ADD : MULTIPLY, step->type, .operands = {end, term}};
  values[end] = values[loop].whole ? apply(steps, &update, values) : values[term];
  return ++values[loop].whole < steps[loop].operands[1] ? loop : end;
}

static Scalar evaluate(const Expression *expression, int first, const Scalar *variables,
                       Scalar *values) {
  const Step *steps = expression->steps;
  for (int i = first; i < expression->length; i++) {
    const Step *step = &steps[i];
    if (step->op == CONSTANT || step->op == LOOP)
      values[i] = step->constant;
    else if (step->op == VARIABLE)
      values[i] = variables[step->operands[0]];
    else if (step->op == COORDINATE)
      values[i] =
          variables[type_is_real(steps[*step->operands].type) ? (int)values[*step->operands].real
                                                              : (int)values[*step->operands].whole];
    else if (step->op == LOOP_SUM || step->op == LOOP_PRODUCT)
      i = end_round(steps, i, values);
    else
      values[i] = apply(steps, step, values);
  }
  return values[expression->length - 1];
}

Scalar expression_evaluate(const Expression *expression, const Scalar *variables) {
  Scalar values[MOST_STEPS + 1];
  return evaluate(expression, 0, variables, values);
}

Scalar expression_evaluate_index(const Expression *expression, int first, int loop, unsigned i) {
  Scalar values[MOST_STEPS + 1];
  values[MAX(loop, 0)].whole = i;
  return evaluate(expression, first, values, values);
}

void scalar_print(Type type, Scalar value, Text *text) {
  text_printf(text, "%s(", type_name(type));
  if (!type_is_real(type))
    text_printf(text, "%sULL)", numeral_of_whole(value.whole).text);
  else if (isfinite(value.real))
    text_printf(text, "%s)", numeral_of_real(value.real).text);
  else
    text_printf(text, "bit_cast<f64>(%#llxULL))",
                (unsigned long long)real_to_bits(F64, value.real));
}

static void print_operation(const Step *step, Text *text) {
  for (const char *at = operators[step->op].cuda; *at; at++) {
    if (*at == '$')
      text_printf(text, "t%d", step->operands[*++at - '0']);
    else
      text_append(text, at, 1);
  }
}

static void print_loop(const Step *steps, int loop, Text *text) {
  int end = steps[loop].operands[0];
  bool innermost = true;
  for (int i = loop + 1; i < end; i++)
    innermost &= steps[i].op != LOOP;
  text_printf(text, "  %s t%d = %d; %s for (i64 t%d = 0; t%d < DIMENSIONS; t%d++) { \\\n",
              type_name(steps[end].type), end, steps[end].op == LOOP_PRODUCT,
              innermost ? "EACH_DIMENSION" : "", loop, loop, loop);
}

void expression_print(const Expression *expression, const char *macro, Text *text) {
  text_printf(text, "#define %s \\\n", macro);
  for (int i = 0; i < expression->length; i++) {
    const Step *step = &expression->steps[i];
    if (step->op == LOOP) {
      print_loop(expression->steps, i, text);
      continue;
    }
    if (step->op == LOOP_SUM || step->op == LOOP_PRODUCT) {
      text_printf(text, "  t%d = wrapping(t%d) %c t%d; } \\\n", i, i,
                  step->op == LOOP_SUM ? '+' : '*', step->operands[0]);
      continue;
    }
    text_printf(text, "  const %s t%d = ", type_name(step->type), i);
    if (step->op == CONSTANT)
      scalar_print(step->type, step->constant, text);
    else if (step->op == VARIABLE)
      text_printf(text, "v%d", step->operands[0]);
    else
      print_operation(step, text);
    text_printf(text, "; \\\n");
  }
  text_printf(text, "  return t%d\n", expression->length - 1);
}
