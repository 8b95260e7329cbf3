// [integrate]: integrals over Sobol points, with error bars from independent scrambles. Its parts
// are its options (integrate.c), its box (box.c), its sums on the CPU (reference.c), its kernel
// (launch.c), and its estimates (estimate.c).
#ifndef GPUPRIM_OPS_INTEGRATE_INTEGRATE_H
#define GPUPRIM_OPS_INTEGRATE_INTEGRATE_H

#include "host/config/source_file.h"
#include "host/engine/op.h"
#include "host/ops/sobol/sequence.h"

// Each integrand needs a lane of a warp.
enum { MOST_INTEGRAL_DIMENSIONS = 4096, MOST_INTEGRANDS = 32 };
// The fields of one integrand after another come first, then those of all.
enum { FIELD_ESTIMATE, FIELD_STD_ERROR, FIELD_INTERVAL, FIELDS_OF_INTEGRAND };
enum { FIELD_POINTS, FIELD_REPLICATES, FIELDS_OF_ALL };

typedef struct {
  const char *name; // for messages
  bool reads_point;
  Key fields[FIELDS_OF_INTEGRAND];
} Integrand;

// Its numbers have the precision of the points.
typedef struct {
  double lower, width;
} Side;

typedef struct {
  Side *sides; // NULL for the unit cube
  // The volume is fraction * 2^exponent, which in many dimensions no f64 may hold.
  double fraction;
  int exponent;
} Region;

typedef struct {
  Sequence sequence;
  Region box;
  Expression f; // has the steps of all
  unsigned count;
  int steps[MOST_INTEGRANDS];
  Integrand integrands[MOST_INTEGRANDS];
  SourceFile source;
  uint64_t max_points;
  double tolerance; // 0: none
} Integral;

// Reads `lower` and `upper`, once the sequence is prepared, and adds the box to the job's table.
Status integral_read_box(Job *job);
void integral_write_table(const Job *job, void *table);

Status integral_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                          uint64_t end);
void integral_merge(const Job *job, void *state, const void *other);

Status integral_specialise(const Job *job, Launcher *launcher);
size_t integral_scratch_bytes(const Job *job, const Launcher *launcher, uint64_t count);
Status integral_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream);

unsigned integral_finish(const Job *job, const Outputs *outputs);
void integral_annotate(const Job *job, const void *state, Result *result);
uint64_t integral_extend(const Job *job, const Result *result);

#endif
