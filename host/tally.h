// A job's running state on one backend: reset, update, finish.
#ifndef GPUPRIM_HOST_TALLY_H
#define GPUPRIM_HOST_TALLY_H

#include "host/launcher.h"
#include "host/result.h"
#include "host/team.h"

typedef struct {
  const Job *job;
  Launcher *launcher; // NULL on the CPU
  void *state;
  uint64_t count;
  uint64_t position;      // of the next element in the whole input
  const Team *team;       // whose states are merged with this one for a result
  void *answer, *emitted; // as in Chunk, for the next update
  bool fresh;             // the next update empties the state, which saves a launch
} Tally;

static inline const Device *tally_device(const Tally *tally) {
  return tally->launcher ? tally->launcher->device : NULL;
}

Status tally_create(Tally *tally, const Job *job, Launcher *launcher);
void tally_reset(Tally *tally);
// Resets it to take a rank's share, which begins at `position`.
void tally_join(Tally *tally, const Team *team, uint64_t position);
typedef Status TallyStep(Tally *tally, const void *data, uint64_t count, CUstream stream);
// A job with a survey_reason gives all its data to the first before any goes to the second.
TallyStep tally_survey, tally_update;
// Between the two: gives every rank the findings of all.
Status tally_share_survey(Tally *tally, CUstream stream);
// Both, for data that comes in one piece.
TallyStep tally_add_all;
Status tally_finish(const Tally *tally, CUstream stream, Result **result);
// Compares `result` with that of a CPU tally, and gives it the tolerances.
Status tally_verify(const Tally *judge, Result *result);
Status tally_destroy(Tally *tally, Status so_far);

#endif
