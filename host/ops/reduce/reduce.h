// [reduce], between its options (reduce.c), its kernel (launch.c), its arithmetic on the CPU
// (reference.c), and its tolerances (tolerance.c).
#ifndef GPUPRIM_HOST_OPS_REDUCE_REDUCE_H
#define GPUPRIM_HOST_OPS_REDUCE_REDUCE_H

#include "host/engine/op.h"
#include "host/expression/loader.h"

#include <math.h>

#include "kernels/common/reduce.h"

enum { SINGLE_PASS, MULTI_PASS };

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

typedef struct {
  unsigned ops;
  bool omit_nan;
  Loader loader;
  Expression combine;
  Scalar identity; // of the type of `combine`
  Reduction reduction;
} Reduce;

static inline bool reduce_has(const Reduce *reduce, int member) {
  return reduce->reduction.members >> member & 1;
}

Status reduce_specialise(const Job *job, Launcher *launcher);
Status reduce_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream);
Status reduce_launch_finish(const Job *job, Launcher *launcher, Outputs outputs, CUstream stream);
Status reduce_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                        uint64_t end);
void reduce_merge(const Job *job, void *state, const void *other);
void reduce_annotate(const Job *job, const void *state, Result *result);

#endif
