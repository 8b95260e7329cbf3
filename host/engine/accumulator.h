// A job's running state on one backend: reset, update, finish.
#ifndef GPUPRIM_HOST_ENGINE_ACCUMULATOR_H
#define GPUPRIM_HOST_ENGINE_ACCUMULATOR_H

#include "host/array/result.h"
#include "host/engine/launcher.h"
#include "host/engine/team.h"

typedef struct {
  const Job *job;
  Launcher *launcher; // NULL on the CPU
  void *state;
  uint64_t count;
  uint64_t position;      // of the next element in the whole input
  const Team *team;       // whose states are merged with this one for a result
  void *answer, *emitted; // as in Batch, for the next update
  bool fresh;             // the next update empties the state, which saves a launch
} Accumulator;

static inline const Device *accumulator_device(const Accumulator *accumulator) {
  return accumulator->launcher ? accumulator->launcher->device : NULL;
}

Status accumulator_create(Accumulator *accumulator, const Job *job, Launcher *launcher);
void accumulator_reset(Accumulator *accumulator);
// Resets it to take a rank's share, which begins at `position`.
void accumulator_join(Accumulator *accumulator, const Team *team, uint64_t position);
typedef Status AccumulatorStep(Accumulator *accumulator, const void *data, uint64_t count,
                               CUstream stream);
// A job with a pre_pass_reason gives all its data to the first before any goes to the second.
AccumulatorStep accumulator_survey, accumulator_update;
// Between the two: gives every rank the findings of all.
Status accumulator_share_survey(Accumulator *accumulator, CUstream stream);
// Both, for data that comes in one piece.
AccumulatorStep accumulator_add_all;
Status accumulator_finish(const Accumulator *accumulator, CUstream stream, Result **result);
// Compares `result` with that of a CPU accumulator, and gives it the tolerances.
Status accumulator_verify(const Accumulator *reference, Result *result);
Status accumulator_destroy(Accumulator *accumulator, Status so_far);

#endif
