// What each operator and function means on the CPU, and how it is written in CUDA.
#ifndef GPUPRIM_HOST_EXPRESSION_OPERATOR_H
#define GPUPRIM_HOST_EXPRESSION_OPERATOR_H

#include "host/base/types.h"

#include <float.h>

// clang-format off
typedef enum {
  CONSTANT, VARIABLE, COORDINATE, LOOP, LOOP_SUM, LOOP_PRODUCT,
  CONVERT, CHOOSE, NEGATE, NOT, AND, OR,
  ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, WHOLE_POWER,
  LESS, AT_MOST, GREATER, AT_LEAST, EQUAL, UNEQUAL,
  BIT_AND, BIT_OR, SHIFT_LEFT, SHIFT_RIGHT,
  // Those from here on are called by name.
  ABS, MINIMUM, MAXIMUM, FLOOR, CEIL, ISNAN, ISINF, ISFINITE, XOR, SQRT,
  POWER, EXP, LOG, LOG2, LOG10, SIN, COS, TAN, TANH, ERF,
  OPERATOR_COUNT,
  FIRST_FUNCTION = ABS
} Operator;
// clang-format on

typedef enum {
  ANY_TO_SAME,      // operands are brought to one type, which the result has
  WHOLE_TO_SAME,    // the same, but reals are refused
  REAL_TO_SAME,     // operands become reals
  REAL_TO_TRUTH,    // the result is 0 or 1
  COMPARE_TO_TRUTH, // integers of either sign are compared as they are
  ANY_TO_TRUTH,     // operands stay as they are
} Typing;

typedef enum {
  EXACT,
  ROUNDED,       // correctly, so alike on GPU and CPU
  TRANSCENDENTAL // the last bits may differ
} Exactness;

typedef struct {
  const char *name;
  int arity;
  Typing typing;
  Exactness exactness; // on reals
  const char *cuda;    // $0, $1 and $2 are the operands
  double (*function)(double);
} OperatorInfo;

extern const OperatorInfo operators[OPERATOR_COUNT];

// Integers are not cut to 64 bits, nor reals to f32: scalar_fit does that.
Scalar operator_apply(Operator op, Type result, const Type *types, const Scalar *operands);
Scalar scalar_fit(Type type, Scalar value);
Scalar scalar_convert(Type from, Type to, Scalar value);

// How far, relatively, a transcendental result on the GPU may be from the CPU's.
static inline double transcendental_noise(Type type) {
  return 16 * (type_real(type) == F32 ? FLT_EPSILON : DBL_EPSILON);
}

static inline bool scalar_is_true(Type type, Scalar value) {
  return type_is_real(type) ? value.real != 0 : value.whole != 0;
}

#endif
