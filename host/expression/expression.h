// The expression language: parsed once into steps, which are evaluated or printed as CUDA.
#ifndef GPUPRIM_HOST_EXPRESSION_EXPRESSION_H
#define GPUPRIM_HOST_EXPRESSION_EXPRESSION_H

#include "host/config/config.h"
#include "host/expression/operator.h"
#include "kernels/common/operands.h"
#include "runtime/text.h"

enum { LONGEST_EXPRESSION = 16384, MOST_STEPS = 2048, DEEPEST_NESTING = 64 };

typedef enum { ON_NOTHING, ON_INDEX, ON_DATA } Dependence;

// Types here are I64, U64, F32 and F64.
typedef struct {
  Operator op;
  Type type;
  int operands[3]; // earlier steps; for VARIABLE its number; see below for loops
  Dependence dependence;
  bool shapes_code; // it is an exponent, a shift, an integer divisor, an index or `d`, or part of
                    // one
  Scalar constant;
  uint64_t origin; // of a constant, as in Term
} Step;

// The steps between a LOOP, whose value is i, and its LOOP_END run for each dimension. The LOOP's
// operands are that last step and the count. The LOOP_END's are the term, the LOOP, and the
// operator that joins the terms.
typedef struct {
  Step *steps; // the last is the result. NULL: no expression
  int length;
} Expression;

// How many of its operands are steps whose values it takes.
static inline int step_arity(const Step *step) {
  return step->op == LOOP_END ? 1 : operators[step->op].arity;
}

typedef struct {
  Key name;
  uint64_t value;
} Constant;

// What an input's numbers stand for.
typedef enum {
  MEANS_NUMBER,
  MEANS_TIME, // nanoseconds since 1970
  MEANS_TEXT, // the number of the quoted text that the cell equals, or -1
  MEANS_KEY,  // the number of its group, for `by`
} Meaning;

// How a config uses a name. Each is a bit.
enum {
  USED_AS_VALUE = 1,
  USED_AS_KEY = 2,   // `by` is this name alone
  USED_AS_FIELD = 4, // it is that of a field too, which serves if there is no such input
  USED_WITH_QUOTED = 8,
  USED_AS_TIME = 16, // it meets a quoted time in a way that text cannot
};

// The names of the inputs that a config uses, each with a setting that does.
typedef struct {
  unsigned count; // past MOST_INPUTS if there are too many
  Key names[MOST_INPUTS];
  const Setting *users[MOST_INPUTS];
  unsigned char uses[MOST_INPUTS];
} InputNames;

// Gives its number.
unsigned input_names_note(InputNames *found, const char *name, size_t length, const Setting *user,
                          unsigned use);
static inline void input_names_add(InputNames *found, const char *name, size_t length,
                                   const Setting *user) {
  input_names_note(found, name, length, user, USED_AS_VALUE);
}

typedef struct Aggregates Aggregates;

typedef struct {
  const char *variables[MOST_INPUTS + 1]; // ends with NULL
  Type type;                              // of each variable
  Type real;                              // F32 or F64
  unsigned dimensions;       // if not 0, there are x[...], d and loops instead of variables
  const Constant *constants; // beside those of [define]
  size_t constant_count;
  const Type *types;       // if not NULL, each variable has its own
  InputNames *found;       // if not NULL, any unknown name is an input, and is noted here
  Aggregates *aggregates;  // if not NULL, the variables may stand only inside those
  const Meaning *meanings; // if not NULL, of each variable
  Strings *texts;          // that variables of text are compared with
} Scope;

enum { MOST_AGGREGATES = 128, MOST_GROUP_VALUES = 32, MOST_STAGES = 8 };

// What the expressions of [fields] have in common. Their variables are the aggregates.
struct Aggregates {
  const char *const *ops; // ends with NULL
  Expression *arguments;  // gets the steps of all
  unsigned count, field_count, group_value_count;
  struct {
    int op, argument;
    double fraction; // of a quantile
    uint64_t origin; // of that, as in Term
    unsigned stage;  // from 0: one more than that of any aggregate inside it
  } items[MOST_AGGREGATES];
  struct {
    const char *name;
    int step;
  } fields[MOST_AGGREGATES]; // so far
  // Formulas that stand inside an aggregate. In `arguments` they are the variables from MOST_INPUTS
  // on.
  struct {
    int step;
    unsigned stage; // the first that can use it
  } group_values[MOST_GROUP_VALUES];
};

// The setting's config supplies [define]. Free the expression even if this fails.
Status expression_parse(Expression *expression, const Setting *setting, Scope scope);
// Adds `text`, which stands for the setting, and gives the step of its value. A step that is there
// already is used again. Start from {0}.
Status expression_extend(Expression *expression, const Setting *setting, const char *text,
                         Scope scope, int *step);
// Turns a step into one with its value as F32 or F64.
Status expression_make_real(Expression *expression, Type type, int *step);
// Each of these adds a step, unless it is there already.
Status expression_add_variable(Expression *expression, int number, Type type, int *step);
// Whether a step's value is infinite. `real` is as in Scope.
Status expression_add_isinf(Expression *expression, Type real, int of, int *step);
// Adds the square of a step's value, as an f64.
Status expression_add_square(Expression *expression, int of, int *step);
// The value of one that has no variables. A plain number may be written in any of its forms.
Status expression_number(const Setting *setting, const Constant *constants, size_t count,
                         Number *number);
// 2.0 is a real, but 2.5e6 and 1.5K are counts.
static inline bool define_is_real(const Setting *define) {
  return define->value.stays_real || !define->value.number.is_whole ||
         (strchr(define->text, '.') &&
          (define->value.is_formula || !strpbrk(define->text, "eEkKmMgGtT")));
}
// Gives each formula of [define] its number. With `has_points`, one may be a part of an integrand
// instead.
Status defines_evaluate(Config *config, bool has_points);
// Makes the result have `type`.
Status expression_convert(Expression *expression, Type type);
void expression_free(Expression *expression);

static inline Type expression_type(const Expression *expression) {
  return expression->steps[expression->length - 1].type;
}
// How far, relatively, a result may be off through its steps on reals that are at least so inexact.
double expression_noise(const Expression *expression, Exactness least);

// The same for the value of one step.
double expression_noise_at(const Expression *expression, int step, Exactness least);

// Marks the variables that a step's value depends on, by their numbers.
void expression_find_variables(const Expression *expression, int step, bool *is_read);
// Drops the steps that none of these needs, and gives those their new numbers. It has no loops.
void expression_keep(Expression *expression, int *steps, unsigned count);

// Whether the value of a step depends on a coordinate.
bool expression_reads_point(const Expression *expression, int step);

// For `count` values at once, an operator at a time. `variables` has the lanes of each variable, or
// of each coordinate.
void expression_evaluate_lanes(const Expression *expression, const Lane *const *variables,
                               size_t count, Lane *results);
// The same for the values of several steps. Only a single result may take the place of a variable.
void expression_evaluate_steps(const Expression *expression, const Lane *const *variables,
                               size_t count, const int *steps, unsigned step_count,
                               Lane *const *results);
// For one value of an expression that has no loops.
Scalar expression_evaluate(const Expression *expression, const Scalar *variables);
// The value of step `last`, which does not depend on data, while the loop's counter is `i`. Its own
// steps begin at `first` or later.
Scalar expression_evaluate_index(const Expression *expression, int first, int last, unsigned i);

// Whether that step's value can be true, or can be false, as far as `i` decides.
bool expression_can_be(const Expression *expression, int first, int last, unsigned i, bool truth);

#endif
