// [sobol], between making points (sobol.c) and a whole run of them (sobol_run.c).
#ifndef GPUPRIM_HOST_OPS_SOBOL_SOBOL_H
#define GPUPRIM_HOST_OPS_SOBOL_SOBOL_H

#include "host/engine/op.h"
#include "host/ops/sobol/sequence.h"

typedef struct {
  Sequence sequence;
  uint64_t points, skip;
  bool point_major;
  uint64_t chunk_bytes;
} Sobol;

// Points `first` to `first + count` after the skip; on the CPU if `launcher` is NULL.
Status sobol_generate(const Job *job, Launcher *launcher, uint64_t first, uint64_t count, void *out,
                      CUstream stream);
Status sobol_run(gpuprim_plan *plan, const gpuprim_run_options *options, Result **result);

#endif
