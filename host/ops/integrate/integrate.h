// [integrate]: the mean of f over Sobol points, with an error bar from independent scrambles. Its
// parts are its options and sums (integrate.c), its kernel (launch.c), and its estimate
// (estimate.c).
#ifndef GPUPRIM_OPS_INTEGRATE_INTEGRATE_H
#define GPUPRIM_OPS_INTEGRATE_INTEGRATE_H

#include "host/config/source_file.h"
#include "host/engine/op.h"
#include "host/ops/sobol/sequence.h"

enum { FIELD_ESTIMATE, FIELD_STD_ERROR, FIELD_INTERVAL, FIELD_POINTS, FIELD_REPLICATES };

typedef struct {
  Sequence sequence;
  Expression f;
  SourceFile source;
  uint64_t max_points;
  double tolerance; // 0: none
} Integral;

Status integral_specialise(const Job *job, Launcher *launcher);
size_t integral_scratch_bytes(const Job *job, const Launcher *launcher, uint64_t count);
Status integral_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream);

unsigned integral_finish(const Job *job, const Outputs *outputs);
void integral_annotate(const Job *job, const void *state, Result *result);
uint64_t integral_extend(const Job *job, const Result *result);

#endif
