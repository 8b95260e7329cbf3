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

Scalar expression_evaluate(const Expression *expression, const Scalar *variables) {
  Scalar values[MOST_STEPS + 1], value = {0};
  for (int i = 0; i < expression->length; i++) {
    const Step *step = &expression->steps[i];
    Scalar operands[3];
    Type types[3];
    for (int k = 0; k < operators[step->op].arity; k++) {
      operands[k] = values[step->operands[k]];
      types[k] = expression->steps[step->operands[k]].type;
    }
    value = step->op == CONSTANT ? step->constant
            : step->op == VARIABLE
                ? variables[step->operands[0]]
                : scalar_fit(step->type, operator_apply(step->op, step->type, types, operands));
    values[i] = value;
  }
  return value;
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

void expression_print(const Expression *expression, const char *macro, Text *text) {
  text_printf(text, "#define %s \\\n", macro);
  for (int i = 0; i < expression->length; i++) {
    const Step *step = &expression->steps[i];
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
