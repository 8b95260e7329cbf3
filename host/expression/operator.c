#include "host/expression/operator.h"

#include <math.h>

// The kernel chooses the type Precise.
#define LIBRARY(name)                                                                              \
  { #name, 1, REAL_TO_SAME, TRANSCENDENTAL, #name "(Precise($0))", name }
#define COMPARISON(symbol, cuda)                                                                   \
  { symbol, 2, COMPARE_TO_TRUTH, EXACT, cuda, NULL }

const OperatorInfo operators[OPERATOR_COUNT] = {
    [COORDINATE] = {"x[]", 1, .cuda = "x[i32($0)]"},
    [CONVERT] = {"", 1, .cuda = "$0"},
    [CHOOSE] = {"?", 3, ANY_TO_SAME, .cuda = "$0 != 0 ? $1 : $2"},
    [NEGATE] = {"-", 1, ANY_TO_SAME, .cuda = "-wrapping($0)"},
    [NOT] = {"!", 1, ANY_TO_TRUTH, .cuda = "$0 == 0"},
    [AND] = {"&&", 2, ANY_TO_TRUTH, .cuda = "($0 != 0) & ($1 != 0)"},
    [OR] = {"||", 2, ANY_TO_TRUTH, .cuda = "($0 != 0) | ($1 != 0)"},
    [ADD] = {"+", 2, ANY_TO_SAME, ROUNDED, .cuda = "wrapping($0) + $1"},
    [SUBTRACT] = {"-", 2, ANY_TO_SAME, ROUNDED, .cuda = "wrapping($0) - $1"},
    [MULTIPLY] = {"*", 2, ANY_TO_SAME, ROUNDED, .cuda = "wrapping($0) * $1"},
    [DIVIDE] = {"/", 2, REAL_TO_SAME, ROUNDED, .cuda = "$0 / $1"},
    [REMAINDER] = {"%", 2, ANY_TO_SAME, ROUNDED, .cuda = "floor_remainder($0, $1)"},
    [WHOLE_POWER] = {"^", 2, ANY_TO_SAME, ROUNDED, .cuda = "whole_power($0, $1)"},
    [LESS] = COMPARISON("<", "less($0, $1)"),
    [AT_MOST] = COMPARISON("<=", "at_most($0, $1)"),
    [GREATER] = COMPARISON(">", "less($1, $0)"),
    [AT_LEAST] = COMPARISON(">=", "at_most($1, $0)"),
    [EQUAL] = COMPARISON("==", "equal($0, $1)"),
    [UNEQUAL] = COMPARISON("!=", "!equal($0, $1)"),
    [BIT_AND] = {"&", 2, WHOLE_TO_SAME, .cuda = "$0 & $1"},
    [BIT_OR] = {"|", 2, WHOLE_TO_SAME, .cuda = "$0 | $1"},
    [SHIFT_LEFT] = {"<<", 2, WHOLE_TO_SAME, .cuda = "shift_left($0, $1)"},
    [SHIFT_RIGHT] = {">>", 2, WHOLE_TO_SAME, .cuda = "shift_right($0, $1)"},
    [ABS] = {"abs", 1, ANY_TO_SAME, EXACT, "magnitude($0)", fabs},
    [MINIMUM] = {"min", 2, ANY_TO_SAME, .cuda = "minimum($0, $1)"},
    [MAXIMUM] = {"max", 2, ANY_TO_SAME, .cuda = "maximum($0, $1)"},
    [FLOOR] = {"floor", 1, REAL_TO_SAME, EXACT, "floor($0)", floor},
    [CEIL] = {"ceil", 1, REAL_TO_SAME, EXACT, "ceil($0)", ceil},
    [ISNAN] = {"isnan", 1, REAL_TO_TRUTH, .cuda = "is_nan($0)"},
    [ISINF] = {"isinf", 1, REAL_TO_TRUTH, .cuda = "!is_finite($0) && !is_nan($0)"},
    [ISFINITE] = {"isfinite", 1, REAL_TO_TRUTH, .cuda = "is_finite($0)"},
    [XOR] = {"xor", 2, WHOLE_TO_SAME, .cuda = "$0 ^ $1"},
    [SQRT] = {"sqrt", 1, REAL_TO_SAME, ROUNDED, "sqrt($0)", sqrt},
    [POWER] = {"pow", 2, REAL_TO_SAME, TRANSCENDENTAL, .cuda = "pow(Precise($0), Precise($1))"},
    [EXP] = {"exp", 1, REAL_TO_SAME, TRANSCENDENTAL, "exponential(Precise($0))", exp},
    [LOG] = LIBRARY(log),
    [LOG2] = LIBRARY(log2),
    [LOG10] = LIBRARY(log10),
    [SIN] = LIBRARY(sin),
    [COS] = LIBRARY(cos),
    [TAN] = LIBRARY(tan),
    [TANH] = LIBRARY(tanh),
    [ERF] = LIBRARY(erf),
};

typedef unsigned __int128 Wrapping;

static Wide integer_power(Wide base, Wide exponent) {
  if (exponent < 0)
    return base == 1 || base == -1 ? (exponent % 2 ? base : 1) : 0;
  Wrapping power = 1;
  for (Wrapping square = (Wrapping)base; exponent; exponent /= 2, square *= square)
    power *= exponent % 2 ? square : 1;
  return (Wide)power;
}

static Wide apply_to_integers(Operator op, Wide a, Wide b) {
  bool shifts_out = b < 0 || b > 127;
  switch (op) {
  case NEGATE:
    return -a;
  case ABS:
    return a < 0 ? -a : a;
  case ADD:
    return a + b;
  case SUBTRACT:
    return a - b;
  case MULTIPLY:
    return (Wide)((Wrapping)a * (Wrapping)b);
  case REMAINDER:
    return b ? (a % b + b) % b : 0;
  case WHOLE_POWER:
    return integer_power(a, b);
  case MINIMUM:
    return a < b ? a : b;
  case MAXIMUM:
    return a > b ? a : b;
  case BIT_AND:
    return a & b;
  case BIT_OR:
    return a | b;
  case XOR:
    return a ^ b;
  case SHIFT_LEFT:
    return shifts_out ? 0 : (Wide)((Wrapping)a << b);
  default:
    return a >> (shifts_out ? 127 : b);
  }
}

// By squaring, in the order the GPU takes too.
static double real_power(double base, int exponent) {
  double power = 1;
  for (int left = exponent < 0 ? -exponent : exponent; left; left /= 2, base *= base)
    power *= left % 2 ? base : 1;
  return exponent < 0 ? 1 / power : power;
}

static double real_remainder(double a, double b) {
  double rest = fmod(a, b);
  return rest == 0 ? copysign(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

// An f32 operation done in f64 and then rounded gives the f32 result.
static double apply_to_reals(Operator op, double a, double b) {
  bool a_is_lower = a < b || (a == b && signbit(a));
  switch (op) {
  case NEGATE:
    return -a;
  case ADD:
    return a + b;
  case SUBTRACT:
    return a - b;
  case MULTIPLY:
    return a * b;
  case DIVIDE:
    return a / b;
  case REMAINDER:
    return real_remainder(a, b);
  case WHOLE_POWER:
    return real_power(a, (int)b);
  case POWER:
    return pow(a, b);
  case MINIMUM:
  case MAXIMUM:
    return isnan(a) || isnan(b) ? NAN : a_is_lower == (op == MINIMUM) ? a : b;
  default:
    return operators[op].function(a);
  }
}

static bool decide(Operator op, const Type *types, Scalar a, Scalar b) {
#define COMPARE(symbol) (type_is_real(*types) ? a.real symbol b.real : a.whole symbol b.whole)
  switch (op) {
  case NOT:
    return !scalar_is_true(types[0], a);
  case AND:
    return scalar_is_true(types[0], a) && scalar_is_true(types[1], b);
  case OR:
    return scalar_is_true(types[0], a) || scalar_is_true(types[1], b);
  case LESS:
    return COMPARE(<);
  case AT_MOST:
    return COMPARE(<=);
  case GREATER:
    return COMPARE(>);
  case AT_LEAST:
    return COMPARE(>=);
  case EQUAL:
    return COMPARE(==);
  case UNEQUAL:
    return COMPARE(!=);
  case ISNAN:
    return isnan(a.real);
  case ISINF:
    return isinf(a.real);
  default:
    return isfinite(a.real);
  }
}

Scalar operator_apply(Operator op, Type result, const Type *types, const Scalar *operands) {
  Scalar a = operands[0], b = operands[operators[op].arity > 1];
  if (op == CONVERT)
    return scalar_convert(types[0], result, a);
  if (op == CHOOSE)
    return scalar_is_true(types[0], a) ? b : operands[2];
  if (operators[op].typing >= REAL_TO_TRUTH)
    return (Scalar){.whole = decide(op, types, a, b)};
  return type_is_real(result) ? (Scalar){.real = apply_to_reals(op, a.real, b.real)}
                              : (Scalar){.whole = apply_to_integers(op, a.whole, b.whole)};
}

Scalar scalar_fit(Type type, Scalar value) {
  if (type_is_real(type))
    return (Scalar){.real = type == F32 ? (float)value.real : value.real};
  return (Scalar){.whole = type == I64 ? (int64_t)value.whole : (Wide)(uint64_t)value.whole};
}

Scalar scalar_convert(Type from, Type to, Scalar value) {
  if (type_is_real(to) && !type_is_real(from))
    return (Scalar){.real = to == F32 ? (float)value.whole : (double)value.whole};
  return scalar_fit(to, value);
}
