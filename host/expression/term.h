// Typing and constant folding: turns operators on terms into an expression's steps.
#ifndef GPUPRIM_HOST_EXPRESSION_TERM_H
#define GPUPRIM_HOST_EXPRESSION_TERM_H

#include "host/expression/expression.h"

// A constant is a Python number, I64 of any size or F64, until it meets a variable.
typedef struct {
  bool is_constant;
  Type type;
  Scalar value; // if constant
  int step;     // if not
  bool shapes_code;
  // A hash of how a constant was written. Numbers that are equal now are sure to stay so, when
  // [define] changes, only if this is equal too.
  uint64_t origin;
  // Neither of these is a number yet, so no operator takes it as it is.
  bool is_text;       // a variable that means text
  const char *quoted; // in the source, at the opening quote
} Term;

typedef struct {
  Expression *expression; // with room for MOST_STEPS
  Type real;
  bool shares_steps, shares_numbers; // one that is there already is not added again
} Builder;

Term term_of_number(Number number, bool as_real);
Status term_of_variable(Builder *builder, int number, Type type, Term *term);
// `result` may be one of the operands. Errors do not yet say where.
Status term_apply(Builder *builder, Operator op, const Term *operands, Term *result);
// `i` is the loop's counter. Ending it turns `term` into its values for all i, joined by `op`.
Status term_begin_loop(Builder *builder, unsigned count, Term *i);
Status term_end_loop(Builder *builder, Operator op, Term i, Term *term);

// A condition without which the value that is being parsed is not used, as in i > 0 ? x[i - 1] : 0.
typedef struct Guard {
  const struct Guard *outer;
  Term condition;
  bool truth;
  int loop; // the step of its i, or -1
} Guard;

// Turns an index, whose steps start at `first`, into that coordinate. `loop` is the step of i, or
// -1. `guard` is the innermost, or NULL.
Status term_coordinate(Builder *builder, unsigned dimensions, int first, int loop,
                       const Guard *guard, Term *term);
// Gives a constant a step, as other terms have.
Status term_settle(Builder *builder, Term *term);
// Makes the term the expression's last step.
Status term_finish(Builder *builder, Term term);

#endif
