// What each operator and function means on the CPU, and how it is written in CUDA.
#ifndef GPUPRIM_HOST_EXPRESSION_OPERATOR_H
#define GPUPRIM_HOST_EXPRESSION_OPERATOR_H

#include "host/base/types.h"

// clang-format off
typedef enum {
  CONSTANT, VARIABLE, COORDINATE, LOOP, LOOP_END,
  CONVERT, CHOOSE, NEGATE, NOT, AND, OR,
  ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, WHOLE_POWER, HALF_POWER,
  LESS, AT_MOST, GREATER, AT_LEAST, EQUAL, UNEQUAL,
  BIT_AND, BIT_OR, SHIFT_LEFT, SHIFT_RIGHT,
  // Those from here on are called by name.
  ABS, MINIMUM, MAXIMUM, FLOOR, CEIL, ROUND, TO_F32, TO_F64, ISNAN, ISINF, ISFINITE, XOR, SQRT,
  POWER, EXP, LOG, LOG2, LOG10, SIN, COS, TAN, TANH, ERF, NORMCDF,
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

// The same for `count` values at once, with the results cut to their type.
void operator_apply_to_lanes(Operator op, Type result, const Type *types,
                             const Lane *const *operands, size_t count, Lane *restrict out);

// The bits of a lane that are all 0 only if it is false.
static inline uint64_t truth_mask(Type type) { return UINT64_MAX >> type_is_real(type); }
static inline bool scalar_is_true(Type type, Scalar value) {
  return type_is_real(type) ? value.real != 0 : value.whole != 0;
}

#endif
