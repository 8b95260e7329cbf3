// From a state, or the merged states of a team, to the job's declared fields.
#ifndef GPUPRIM_ENGINE_FINISH_H
#define GPUPRIM_ENGINE_FINISH_H

#include "host/engine/accumulator.h"
#include "host/engine/team.h"

// One, or one for each array that its groups expect.
static inline size_t finish_result_count(const Accumulator *accumulator) {
  return MAX(grouped_array_count(&accumulator->grouped), 1);
}
// An error if the latest call took several arrays, each to a result of its own.
Status finish_check_one_result(const Accumulator *accumulator);
// Makes so many results, with NULL for an array that was skipped. Waits for `stream`. `team` may be
// NULL.
Status finish_to_result(Accumulator *accumulator, const Team *team, CUstream stream,
                        Result **result);
// For a stage that is not the last: all fields of its groups, in the host's memory. Free them even
// if this fails.
Status finish_to_fields(Accumulator *accumulator, const Team *team, CUstream stream,
                        Outputs *fields, uint64_t *groups);
// Adds the fields that its quantiles and any earlier stages give to those of the groups, in the
// backend's memory.
Status finish_write_others(Accumulator *accumulator, const Outputs *outputs, CUstream stream);
// That of the groups for which finish_in_place would write fields now.
Status finish_group_shape(Accumulator *accumulator, Shape *shape);
// Into the memory of the accumulator's backend, where `outputs` has places. On a GPU it is queued.
Status finish_in_place(Accumulator *accumulator, Outputs *outputs, CUstream stream);
// As result_keep_if_sound, for so many.
Status finish_keep_if_sound(Result **results, size_t count, Status so_far);
// As gpuprim_plan_end_pass.
Status finish_end_pass(Accumulator *accumulator, CUstream stream, bool *goes_on);
// Between two passes: gives every rank the merge of all their states.
Status finish_pass(Accumulator *accumulator, const Team *team, CUstream stream);

#endif
