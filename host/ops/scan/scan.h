// [scan]: running totals, of a flat array or along an axis.
#ifndef GPUPRIM_HOST_OPS_SCAN_SCAN_H
#define GPUPRIM_HOST_OPS_SCAN_SCAN_H

#include "host/engine/op.h"
#include "host/expression/combine.h"
#include "kernels/common/scan.h"

typedef struct {
  Loader loader;
  Combine combine;
  int op; // SCAN_SUM or one of those after it
  bool is_exclusive;
  Type type;     // of the results
  Lane identity; // of that type
  double noise;  // relative: of a value, and for `combine` of a step
} Scan;

Status scan_specialise(const Job *job, Launcher *launcher);
Status scan_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream);

Status scan_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                      uint64_t end);
void scan_append(const Job *job, void *state, const void *later);
// As a result is rounded.
Lane scan_total(const Scan *scan, const ScanCarry *carry);
// How far another order of the operations may take that total of `count` values.
double scan_bound(const Scan *scan, const ScanCarry *carry, uint64_t count);

#endif
