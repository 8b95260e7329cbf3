#include "host/expression/operator.h"

#include <math.h>

// In f64 alone, the argument's rounding would cost the far tail hundreds of last places.
static double normcdf(double x) { return (double)(erfcl(-x / sqrtl(2)) / 2); }

// The kernel chooses what precise() converts to.
#define LIBRARY(name)                                                                              \
  { #name, 1, REAL_TO_SAME, TRANSCENDENTAL, #name "(precise($0))", name }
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
    [HALF_POWER] = {"^", 2, REAL_TO_SAME, TRANSCENDENTAL,
                    .cuda = "half_power(precise($0), precise($1))"},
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
    [ABS] = {"abs", 1, ANY_TO_SAME, EXACT, .cuda = "magnitude($0)"},
    [MINIMUM] = {"min", 2, ANY_TO_SAME, .cuda = "minimum($0, $1)"},
    [MAXIMUM] = {"max", 2, ANY_TO_SAME, .cuda = "maximum($0, $1)"},
    [FLOOR] = {"floor", 1, REAL_TO_SAME, EXACT, "floor($0)", floor},
    [CEIL] = {"ceil", 1, REAL_TO_SAME, EXACT, "ceil($0)", ceil},
    [ROUND] = {"round", 1, REAL_TO_SAME, EXACT, "rint($0)", rint},
    [TO_F32] = {"f32", 1, REAL_TO_SAME, .exactness = ROUNDED},
    [TO_F64] = {"f64", 1, REAL_TO_SAME, .exactness = ROUNDED},
    [ISNAN] = {"isnan", 1, REAL_TO_TRUTH, .cuda = "is_nan($0)"},
    [ISINF] = {"isinf", 1, REAL_TO_TRUTH, .cuda = "!is_finite($0) && !is_nan($0)"},
    [ISFINITE] = {"isfinite", 1, REAL_TO_TRUTH, .cuda = "is_finite($0)"},
    [XOR] = {"xor", 2, WHOLE_TO_SAME, .cuda = "$0 ^ $1"},
    [SQRT] = {"sqrt", 1, REAL_TO_SAME, ROUNDED, "sqrt($0)", sqrt},
    [POWER] = {"pow", 2, REAL_TO_SAME, TRANSCENDENTAL, .cuda = "pow(precise($0), precise($1))"},
    [EXP] = {"exp", 1, REAL_TO_SAME, TRANSCENDENTAL, "exponential(precise($0))", exp},
    [LOG] = LIBRARY(log),
    [LOG2] = LIBRARY(log2),
    [LOG10] = LIBRARY(log10),
    [SIN] = LIBRARY(sin),
    [COS] = LIBRARY(cos),
    [TAN] = LIBRARY(tan),
    [TANH] = LIBRARY(tanh),
    [ERF] = LIBRARY(erf),
    [NORMCDF] = LIBRARY(normcdf),
};

typedef unsigned __int128 Wrapping;

// So that a loop over lanes is compiled for its one operator.
#define INLINE __attribute__((always_inline)) static inline

static Wide integer_power(Wide base, Wide exponent) {
  if (exponent < 0)
    return base == 1 || base == -1 ? (exponent % 2 ? base : 1) : 0;
  Wrapping power = 1;
  for (Wrapping square = (Wrapping)base; exponent; exponent /= 2, square *= square)
    power *= exponent % 2 ? square : 1;
  return (Wide)power;
}

INLINE Wide apply_to_integers(Operator op, Wide a, Wide b) {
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
INLINE double apply_to_reals(Operator op, double a, double b) {
  bool a_is_lower = a < b || (a == b && signbit(a));
  switch (op) {
  case NEGATE:
    return -a;
  case ABS:
    return fabs(a);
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
    return b == 2 ? a * a : real_power(a, (int)b);
  case POWER:
  case HALF_POWER:
    return pow(a, b);
  case MINIMUM:
  case MAXIMUM:
    return isnan(a) || isnan(b) ? NAN : a_is_lower == (op == MINIMUM) ? a : b;
  default:
    return operators[op].function(a);
  }
}

INLINE bool decide(Operator op, const Type *types, Scalar a, Scalar b) {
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

// For operands that are all reals or all integers.
INLINE void apply_to_each(Operator op, const Type *types, const Lane *a, const Lane *b,
                          size_t count, Lane *restrict out) {
  const Type first = types[0], second = types[operators[op].arity > 1];
  bool is_decision = operators[op].typing >= REAL_TO_TRUTH;
  for (size_t i = 0; type_is_real(first) && i < count; i++)
    if (is_decision)
      out[i].whole =
          decide(op, (Type[]){F64, F64}, (Scalar){.real = a[i].real}, (Scalar){.real = b[i].real});
    else
      out[i].real = apply_to_reals(op, a[i].real, b[i].real);
  for (size_t i = 0; !type_is_real(first) && i < count; i++) {
    Wide x = first == U64 ? (Wide)a[i].bits : a[i].whole,
         y = second == U64 ? (Wide)b[i].bits : b[i].whole;
    out[i].bits = is_decision
                      ? decide(op, (Type[]){I64, I64}, (Scalar){.whole = x}, (Scalar){.whole = y})
                      : (uint64_t)apply_to_integers(op, x, y);
  }
}

static void convert_each(Type from, Type to, const Lane *a, size_t count, Lane *restrict out) {
  if (type_is_real(from) || !type_is_real(to)) {
    memcpy(out, a, count * sizeof *a);
    return;
  }
  for (size_t i = 0; i < count; i++)
    if (to == F32)
      out[i].real = from == U64 ? (float)a[i].bits : (float)a[i].whole;
    else
      out[i].real = from == U64 ? (double)a[i].bits : (double)a[i].whole;
}

static void apply_logic(Operator op, const Type *types, const Lane *const *operands, size_t count,
                        Lane *restrict out) {
  const Lane *a = operands[0], *b = operands[op != NOT];
  uint64_t a_mask = truth_mask(types[0]), b_mask = truth_mask(types[op != NOT]);
  for (size_t i = 0; i < count; i++) {
    bool first = a[i].bits & a_mask, second = b[i].bits & b_mask;
    out[i].bits = op == CHOOSE ? operands[2 - first][i].bits
                  : op == AND  ? first & second
                  : op == OR   ? first | second
                               : !first;
  }
}

void operator_apply_to_lanes(Operator op, Type result, const Type *types,
                             const Lane *const *operands, size_t count, Lane *restrict out) {
  const Lane *a = operands[0], *b = operands[operators[op].arity > 1];
  // Those that take less time than choosing among them get a loop each.
#define OWN_LOOP(known)                                                                            \
  case known:                                                                                      \
    apply_to_each(known, types, a, b, count, out);                                                 \
    break;
  switch (op) {
    // clang-format off
    OWN_LOOP(NEGATE) OWN_LOOP(ABS) OWN_LOOP(ADD) OWN_LOOP(SUBTRACT) OWN_LOOP(MULTIPLY)
    OWN_LOOP(DIVIDE) OWN_LOOP(WHOLE_POWER) OWN_LOOP(MINIMUM) OWN_LOOP(MAXIMUM) OWN_LOOP(BIT_AND)
    OWN_LOOP(LESS) OWN_LOOP(AT_MOST) OWN_LOOP(GREATER) OWN_LOOP(AT_LEAST) OWN_LOOP(EQUAL)
    OWN_LOOP(UNEQUAL) OWN_LOOP(ISNAN) OWN_LOOP(ISFINITE)
        // clang-format on
        case CONVERT : convert_each(types[0], result, a, count, out);
    break;
  case CHOOSE:
  case NOT:
  case AND:
  case OR:
    apply_logic(op, types, operands, count, out);
    return;
  default:
    apply_to_each(op, types, a, b, count, out);
  }
  for (size_t i = 0; result == F32 && i < count; i++)
    out[i].real = (float)out[i].real;
}
