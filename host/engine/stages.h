// An aggregate inside another needs a pass of its own. So a plan may have an earlier one, which
// reads the same input, and whose fields it inherits.
#ifndef GPUPRIM_HOST_ENGINE_STAGES_H
#define GPUPRIM_HOST_ENGINE_STAGES_H

#include "host/engine/plan.h"

// Gives the inheritance memory for so many groups. The earlier stage is to write its fields there.
Status stage_make_room(Plan *plan, uint64_t groups);
// From the earlier stage's state, without waiting.
Status stage_take_over(Plan *plan, CUstream stream);
// From fields in the host's memory. `reference` may be NULL.
Status stage_take_over_fields(Plan *plan, Accumulator *reference, uint64_t groups,
                              const Outputs *fields, Outputs *of_reference);
// The first of the plan and those before it that has not handed its fields on.
Plan *stage_current(Plan *plan);
// The one after it.
Plan *stage_after(Plan *plan, const Plan *earlier);

#endif
