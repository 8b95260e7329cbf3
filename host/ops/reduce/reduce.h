// [reduce], between its options and launches (reduce.c), its arithmetic on the CPU
// (reduce_reference.c), and its result (reduce_result.c).
#ifndef GPUPRIM_HOST_OPS_REDUCE_REDUCE_H
#define GPUPRIM_HOST_OPS_REDUCE_REDUCE_H

#include "host/engine/op.h"
#include "host/expression/selection.h"

#include <math.h>

#include "kernels/common/reduce.h"

enum {
  OP_SUM = 1 << FIELD_SUM,
  OP_MEAN = 1 << FIELD_MEAN,
  OP_VAR = 1 << FIELD_VAR,
  OP_STD = 1 << FIELD_STD,
  OP_MIN = 1 << FIELD_MIN,
  OP_MAX = 1 << FIELD_MAX,
  OP_ARGMIN = 1 << FIELD_ARGMIN,
  OP_ARGMAX = 1 << FIELD_ARGMAX,
  OP_NAN_COUNT = 1 << FIELD_NAN_COUNT,
  NEEDS_SUM = OP_SUM | OP_MEAN,
  NEEDS_MOMENTS = OP_VAR | OP_STD,
  NEEDS_LEAST = OP_MIN | OP_ARGMIN,
  NEEDS_GREATEST = OP_MAX | OP_ARGMAX,
};

extern const char *const reduce_op_names[];

typedef struct {
  unsigned ops;
  bool fast, omit_nan;
  uint64_t ddof;
  Selection selection;
  Expression combine;
  Scalar identity; // of the type of `combine`
} Reduce;

Scalar value_from_bits(Type type, ValueBits bits);
Wide integer_sum_value(IntegerSum sum);

void reduce_reference(const Job *job, Batch chunk);
void reduce_merge(const Job *job, void *state, const void *other);
Status reduce_finish(const Job *job, const void *state, Result *result);
Status reduce_answer(const Job *job, Launcher *launcher, Answer answer, CUstream stream);

#endif
