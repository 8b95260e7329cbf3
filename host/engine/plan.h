// What stands behind a gpuprim_plan.
#ifndef GPUPRIM_HOST_ENGINE_PLAN_H
#define GPUPRIM_HOST_ENGINE_PLAN_H

#include "host/engine/staging.h"

typedef struct gpuprim_plan {
  const Device *device; // NULL on the CPU
  Job job;
  Launcher launcher;
  Accumulator accumulator;
  Staging staging;
  double patience_us; // if not 0, timed runs stop early once they have taken this long
} Plan;

// `plan` may be NULL.
Status plan_destroy(Plan *plan, Status so_far);
Status plan_check_data(const Plan *plan, const void *data, uint64_t count);
// device_enter, or an error if the plan only compiles.
Status plan_enter(const Plan *plan);
// device_leave; on any failure but a mismatch it also takes back `*result`.
Status plan_leave_with(const Plan *plan, Result **result, Status so_far);

#endif
