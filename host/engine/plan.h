// What stands behind a gpuprim_plan.
#ifndef GPUPRIM_ENGINE_PLAN_H
#define GPUPRIM_ENGINE_PLAN_H

#include "host/engine/accumulator.h"
#include "host/engine/staging.h"

typedef struct gpuprim_plan {
  Device *device; // NULL on the CPU
  Config *config;
  Job job;
  Launcher launcher;
  Accumulator accumulator;
  Staging stagings[MOST_INPUTS]; // one for each stream of a run
  Strings warnings;              // that its jobs have had, since callers may still hold them
  uint64_t described_axes[MOST_FIELD_RANK]; // of the field that was last described for an array
  double patience_us;           // if not 0, timed runs stop early once they have taken this long
  cuuint64_t reset_in;          // the capture that has its latest reset, or 0
  struct gpuprim_plan *next;    // among the destroyed plans that graphs still use
  struct gpuprim_plan *earlier; // that of the stage before; see stages.h
} Plan;

// As the public calls of these names, with sound arguments.
Status plan_create(Plan **plan, const Config *config, Device *device, const gpuprim_input *input);
Status plan_set(Plan *plan, const char *const *names, const char *const *values, size_t count);
// `plan` may be NULL. One that a graph uses is freed by a later call, once the graph is gone.
Status plan_destroy(Plan *plan, Status so_far);
// Frees those whose graphs are gone, and tells whether any of `device` remains.
Status plan_free_destroyed(const Device *device, bool *any_remains, Status so_far);

// The job's warnings, in a string that lives as long as the plan.
const char *plan_warning(const Plan *plan);
// Keeps them for that.
Status plan_keep_warning(Plan *plan, const Job *job);

// device_enter, for work on `stream`; an error if the plan only compiles.
Status plan_enter(Plan *plan, CUstream stream);

// Empties the states of all stages.
void plan_clear(Plan *plan);

// These follow plan_enter. Under kernel.replays, a graph may not have an update without its reset,
// unless its launches add up.
void plan_note_reset(Plan *plan);
Status plan_check_replays(const Plan *plan);

// As grouped_expect for the plan's accumulator, and fits the job's lists to the shape.
Status plan_expect(Plan *plan, const Shape *shape);

#endif
