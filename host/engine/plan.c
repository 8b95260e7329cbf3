#include "host/engine/plan.h"

#include <pthread.h>
#include <stdlib.h>

static Status prepare(Plan *plan, const Config *config, const gpuprim_input *input) {
  TRY(config_copy(config, &plan->config));
  TRY(job_create(&plan->job, plan->config, input, plan->device ? plan->device->name : NULL));
  if (!plan->device && plan->job.gpu_only_reason)
    return FAIL(NO_GPU, "%s", plan->job.gpu_only_reason);
  if (!plan->device)
    return accumulator_create(&plan->accumulator, &plan->job, NULL);
  TRY(device_enter(plan->device));
  plan->staging.launcher = &plan->launcher;
  Status status = launcher_create(&plan->launcher, plan->device, &plan->job);
  if (status == OK && plan->device->context)
    status = accumulator_create(&plan->accumulator, &plan->job, &plan->launcher);
  return device_leave(plan->device, status);
}

Status plan_create(Plan **plan, const Config *config, Device *device, const gpuprim_input *input) {
  Plan *made = calloc(1, sizeof *made);
  if (!made)
    return OUT_OF_MEMORY();
  made->device = device;
  Status status = prepare(made, config, input);
  if (status != OK)
    return plan_destroy(made, status);
  *plan = made;
  return OK;
}

static Status free_plan(Plan *plan, Status so_far) {
  // Without the context there is no way to free what is on the device.
  if (device_enter_finally(plan->launcher.device, &so_far)) {
    // Work may be queued on the caller's streams, and freeing memory is not bound to wait for it.
    if (plan->launcher.stream)
      so_far = driver_check(so_far, driver.CtxSynchronize(), "cuCtxSynchronize");
    so_far = accumulator_destroy(&plan->accumulator, staging_close(&plan->staging, so_far));
    so_far = device_leave(plan->launcher.device, launcher_unload(&plan->launcher, so_far));
  }
  staging_abandon(&plan->staging);
  launcher_free(&plan->launcher);
  job_free(&plan->job);
  config_destroy(plan->config);
  free(plan);
  return so_far;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Plan *destroyed;

Status plan_free_destroyed(const Device *device, bool *any_remains, Status so_far) {
  *any_remains = false;
  pthread_mutex_lock(&lock);
  for (Plan **link = &destroyed, *plan; (plan = *link);) {
    if (plan->device == device && !captures_are_alive(&plan->launcher.captures)) {
      *link = plan->next;
      so_far = free_plan(plan, so_far);
      continue;
    }
    *any_remains |= plan->device == device;
    link = &plan->next;
  }
  pthread_mutex_unlock(&lock);
  return so_far;
}

Status plan_destroy(Plan *plan, Status so_far) {
  if (!plan)
    return so_far;
  if (!captures_are_alive(&plan->launcher.captures)) {
    if (plan->launcher.stream)
      so_far = plan_free_destroyed(plan->device, &(bool){false}, so_far);
    return free_plan(plan, so_far);
  }
  pthread_mutex_lock(&lock);
  plan->next = destroyed;
  destroyed = plan;
  pthread_mutex_unlock(&lock);
  return so_far;
}

Status plan_enter(Plan *plan, CUstream stream) {
  if (!plan->device)
    return OK;
  if (!plan->device->context)
    return FAIL(INVALID, "a plan for %s only compiles: open a device to run one",
                plan->device->name);
  TRY(device_enter(plan->device));
  Status status = captures_look(&plan->launcher.captures, stream);
  return status == OK ? OK : device_leave(plan->device, status);
}
