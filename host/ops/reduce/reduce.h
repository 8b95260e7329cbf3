// [reduce], between its options (reduce.c), its kernel (launch.c), its kernels for groups
// (groups.c), its arithmetic on the CPU (reference.c), and its tolerances (tolerance.c).
#ifndef GPUPRIM_HOST_OPS_REDUCE_REDUCE_H
#define GPUPRIM_HOST_OPS_REDUCE_REDUCE_H

#include "host/engine/op.h"
#include "host/expression/loader.h"

#include <math.h>

#include "kernels/common/reduce_fields.h"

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
  OP_COUNT = 1 << FIELD_COUNT,
  OP_ABSMAX = 1 << FIELD_ABSMAX,
  OP_NORM = 1 << FIELD_NORM,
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
  Scalar identity;               // of the type of `combine`
  Reduction reduction, of_group; // by the state of a whole array, and by a group's record
  unsigned part_members;         // that the threads of a group find
} Reduce;

static inline bool reduce_has(const Reduce *reduce, int member) {
  return reduce->reduction.members >> member & 1;
}

extern const char *const reduce_field_names[]; // of the ops

// Declares the state, the fields and the macros, once the ops, the loader and `combine` are read.
void reduce_declare(Job *job, bool is_fast);
void reduce_release(Job *job);

Status reduce_specialise(const Job *job, Launcher *launcher);
Status reduce_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream);
Status reduce_launch_finish(const Job *job, Launcher *launcher, Outputs outputs, CUstream stream);
Status reduce_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                        uint64_t end);
void reduce_merge(const Job *job, void *state, const void *other);
void reduce_annotate(const Job *job, const void *state, Result *result);

extern const GroupOp reduce_group_op;
void reduce_add_stretch(const Job *job, void *context, void *record, const Stretch *stretch);
void reduce_merge_records(const Job *job, void *record, const void *other);
Status reduce_annotate_groups(const Job *job, const Outputs *outputs, uint64_t groups,
                              Result *result);

#endif
