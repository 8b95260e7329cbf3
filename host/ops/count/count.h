// For any op whose state begins with its number of matches, and whose one field is FIELD_COUNT.
#ifndef GPUPRIM_HOST_OPS_COUNT_COUNT_H
#define GPUPRIM_HOST_OPS_COUNT_COUNT_H

#include "host/engine/op.h"
#include "kernels/common/reduce_fields.h"

void count_merge(const Job *job, void *state, const void *other);
unsigned count_finish(const Job *job, const Outputs *outputs);
Status count_launch_finish(const Job *job, Launcher *launcher, Outputs outputs, CUstream stream);
void count_annotate(const Job *job, const void *state, Result *result);

#endif
