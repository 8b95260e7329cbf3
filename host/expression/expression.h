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
  int operands[3]; // earlier steps; for VARIABLE its number; see below for loops
  Scalar constant;
} Step;

// The steps between a LOOP, whose value is i, and its LOOP_SUM or LOOP_PRODUCT run for each
// dimension. The LOOP's operands are that last step and the count; the last's, the term and the
// LOOP.
typedef struct {
  Step *steps; // the last is the result. NULL: no expression
  int length;
} Expression;

typedef struct {
  Key name;
  uint64_t value;
} Constant;

typedef struct {
  const char *variables[3];  // ends with NULL
  Type type;                 // of each variable
  Type real;                 // F32 or F64
  unsigned dimensions;       // if not 0, there are x[...], d, sum() and prod() instead of variables
  const Constant *constants; // beside those of [define]
  size_t constant_count;
} Scope;

// The setting's config supplies [define]. Free the expression even if this fails.
Status expression_parse(Expression *expression, const Setting *setting, Scope scope);
// The value of one that has no variables. A plain number may be written in any of its forms.
Status expression_number(const Setting *setting, const Constant *constants, size_t count,
                         Number *number);
// 2.0 is a real, but 2.5e6 and 1.5K are counts.
static inline bool define_is_real(const Setting *define) {
  return !define->value.number.is_whole ||
         (strchr(define->text, '.') && !strpbrk(define->text, "eEkKmMgGtT"));
}
// Makes the result have `type`.
Status expression_convert(Expression *expression, Type type);
void expression_free(Expression *expression);

static inline Type expression_type(const Expression *expression) {
  return expression->steps[expression->length - 1].type;
}
// The worst of its steps on reals.
Exactness expression_exactness(const Expression *expression);

Scalar expression_evaluate(const Expression *expression, const Scalar *variables);
// The steps from `first` on, which have no loops or coordinates, while step `loop` is `i`.
Scalar expression_evaluate_index(const Expression *expression, int first, int loop, unsigned i);
// Appends a macro whose value is a function body, in which the variables are v0, v1.
void expression_print(const Expression *expression, const char *macro, Text *text);
void scalar_print(Type type, Scalar value, Text *text);

#endif
