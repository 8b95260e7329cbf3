// From the groups of an accumulator, or of a team's accumulators, to a result for each array.
#ifndef GPUPRIM_HOST_ENGINE_GROUP_RESULTS_H
#define GPUPRIM_HOST_ENGINE_GROUP_RESULTS_H

#include "host/engine/grouped.h"
#include "host/engine/team.h"

// A rank's share of so many elements. It begins and ends with a slab, if slabs are small beside it.
Share grouped_share(const Grouped *grouped, const Team *team, unsigned rank, uint64_t count);
// An error unless so many elements fill the shapes.
Status grouped_check_filled(const Grouped *grouped, uint64_t count);

// The fields of all groups, in the host's memory, merged over the team. Waits for `stream`. Free
// them even if this fails.
Status grouped_fetch(Grouped *grouped, const Team *team, CUstream stream, Outputs *fields);
// Gives each of the groups' fields zeros in the host's memory. Free them even if this fails.
Status outputs_allocate(const Job *job, uint64_t groups, Outputs *fields);

// Some neighbours among the groups of `fields`.
typedef struct {
  const Shape *shape;
  uint64_t first;
  bool are_all; // so their memory can be taken
} GroupRange;

// Adds their fields to a result. `shared` has those that are not the groups' own, whose memory it
// takes.
Status groups_fill_result(const Job *job, GroupRange range, Outputs *fields, Outputs *shared,
                          Result *result);

void outputs_free(Outputs *fields);

#endif
