// From a state, or the merged states of a team, to the job's declared fields.
#ifndef GPUPRIM_ENGINE_FINISH_H
#define GPUPRIM_ENGINE_FINISH_H

#include "host/engine/accumulator.h"
#include "host/engine/team.h"

// Waits for `stream`. `team` may be NULL.
Status finish_to_result(const Accumulator *accumulator, const Team *team, CUstream stream,
                        Result **result);
// Into the memory of the accumulator's backend, where `outputs` has places. On a GPU it is queued.
Status finish_in_place(Accumulator *accumulator, Outputs *outputs, CUstream stream);
// Between two passes: gives every rank the merge of all their states.
Status finish_pass(Accumulator *accumulator, const Team *team, CUstream stream);

#endif
