// [topk], between its options and results (topk.c), its kernels (launch.c) and its heap on the CPU
// (reference.c).
#ifndef GPUPRIM_HOST_OPS_TOPK_TOPK_H
#define GPUPRIM_HOST_OPS_TOPK_TOPK_H

#include "host/engine/op.h"
#include "kernels/common/topk.h"

typedef struct {
  Loader loader;
  KeyFormat format;
  bool is_descending, omits_nan;
} TopK;

static inline TopOrder top_order(const Job *job) {
  const TopK *top = job->options;
  Type type = *top->loader.values;
  return (TopOrder){type_is_real(type) ? KIND_REAL
                    : type == U64      ? KIND_UNSIGNED
                                       : KIND_SIGNED,
                    top->is_descending, (unsigned)job->lists.length};
}

Status topk_launch_box(const Job *job, Launcher *launcher, const Box *box, const Targets *targets,
                       bool only_builds, CUstream stream);
Status topk_launch_finish(const Job *job, Launcher *launcher, Outputs outputs, const void *records,
                          Slab slab, CUstream stream);

void topk_add(const Job *job, void *context, void *record, const Stretch *stretch);
void topk_merge(const Job *job, void *record, const void *other);
void topk_finish(const Job *job, const Outputs *outputs, const void *record, uint64_t group);

#endif
