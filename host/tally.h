// A job's running state on one backend: reset, update, finish.
#ifndef GPUPRIM_HOST_TALLY_H
#define GPUPRIM_HOST_TALLY_H

#include "host/launcher.h"
#include "host/result.h"

typedef struct {
  const Job *job;
  Launcher *launcher; // NULL on the CPU
  void *state;
  uint64_t count;
  bool fresh; // the next update empties the state, which saves a launch
} Tally;

static inline const Device *tally_device(const Tally *tally) {
  return tally->launcher ? tally->launcher->device : NULL;
}

Status tally_create(Tally *tally, const Job *job, Launcher *launcher);
void tally_reset(Tally *tally);
typedef Status TallyStep(Tally *tally, const void *data, uint64_t count, CUstream stream);
// A job with a survey_reason gives all its data to the first before any goes to the second.
TallyStep tally_survey, tally_update;
Status tally_finish(const Tally *tally, CUstream stream, Result **result);
// Compares `result` with that of a CPU tally, and gives it the tolerances.
Status tally_verify(const Tally *judge, Result *result);
Status tally_destroy(Tally *tally, Status so_far);

#endif
