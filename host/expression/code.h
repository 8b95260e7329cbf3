// What a job gives its kernels: macros, which shape their code, and numbers, which are arguments.
// Jobs with the same macros run on the same kernels.
#ifndef GPUPRIM_HOST_EXPRESSION_CODE_H
#define GPUPRIM_HOST_EXPRESSION_CODE_H

#include "host/expression/expression.h"
#include "kernels/common/batch.h"

// Start from {0}.
typedef struct {
  Text macros; // #define lines
  uint64_t numbers[MOST_NUMBERS];
  unsigned number_count;
  bool reads_inputs;
  Strings texts;          // the quoted ones that columns are compared with, by their numbers
  bool has_narrow_values; // of 16 bits at most, so integers that fit in 32 are passed as that
} Code;

// Adds "#define NAME VALUE"; `format` gives the value.
#define code_define(code, name, format, ...)                                                       \
  text_printf(&(code)->macros, "#define %s " format "\n", name, __VA_ARGS__)
// Adds a macro whose value is a function body, in which the variables are v0, v1 and so on. The
// function has a parameter `numbers`.
void code_define_expression(Code *code, const char *name, const Expression *expression);
// The same for a body that returns a Tuple of the values of these steps.
void code_define_tuple(Code *code, const char *name, const Expression *expression, const int *steps,
                       unsigned count);
// Adds a macro that reads this value from `numbers`.
void code_define_number(Code *code, const char *name, Type type, Scalar value);

#endif
