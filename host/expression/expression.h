// The expression language: parsed once into steps, which are evaluated or printed as CUDA.
#ifndef GPUPRIM_HOST_EXPRESSION_EXPRESSION_H
#define GPUPRIM_HOST_EXPRESSION_EXPRESSION_H

#include "host/config/config.h"
#include "host/expression/operator.h"
#include "runtime/text.h"

enum { LONGEST_EXPRESSION = 16384, MOST_STEPS = 2048, DEEPEST_NESTING = 64 };

// Types here are I64, U64, F32 and F64.
typedef struct {
  Operator op;
  Type type;
  int operands[3]; // earlier steps; for VARIABLE, its number
  Scalar constant;
} Step;

typedef struct {
  Step *steps; // the last is the result. NULL: no expression
  int length;
} Expression;

typedef struct {
  const char *variables[3]; // ends with NULL
  Type type;                // of each variable
  Type real;                // F32 or F64
} Scope;

// The setting's config supplies [define]. Free the expression even if this fails.
Status expression_parse(Expression *expression, const Setting *setting, Scope scope);
// Makes the result have `type`.
Status expression_convert(Expression *expression, Type type);
void expression_free(Expression *expression);

static inline Type expression_type(const Expression *expression) {
  return expression->steps[expression->length - 1].type;
}
// The worst of its steps on reals.
Exactness expression_exactness(const Expression *expression);

Scalar expression_evaluate(const Expression *expression, const Scalar *variables);
// Appends a macro whose value is a function body, in which the variables are v0, v1.
void expression_print(const Expression *expression, const char *macro, Text *text);
void scalar_print(Type type, Scalar value, Text *text);

#endif
