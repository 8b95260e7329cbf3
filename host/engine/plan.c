#include "host/engine/plan.h"

#include "host/engine/op.h"
#include "host/io/input_shape.h"
#include "runtime/compile.h"

#include <pthread.h>
#include <stdlib.h>

Status plan_keep_warning(Plan *plan, const Job *job) {
  const char *lines = text_string(&job->warnings.lines);
  if (*lines && !strings_have(&plan->warnings, lines))
    strings_add(&plan->warnings, "%s", lines);
  return strings_check(&plan->warnings);
}

const char *plan_warning(const Plan *plan) {
  for (size_t i = 0; i < plan->warnings.count; i++)
    if (strcmp(plan->warnings.items[i], text_string(&plan->job.warnings.lines)) == 0)
      return plan->warnings.items[i];
  return "";
}

Status plan_expect(Plan *plan, const Shape *shape) {
  Job *job = &plan->job;
  if (job->lists.most) {
    Groups groups;
    TRY(groups_of(&groups, &job->grouping, shape));
    job_set_list_length(job, *job_field_for(job, 0, &groups).shape);
  }
  return grouped_expect(&plan->accumulator.grouped, shape);
}

// A plan that only compiles never meets any data, so it builds the kernels for the shape, if that
// is known.
static Status build_for_shape(Plan *plan, const Input *input) {
  enum { USUAL_COUNT = 1 << 24 };
  static _Alignas(256) const char aligned[1];
  Grouped *grouped = &plan->accumulator.grouped;
  Shape shape;
  uint64_t count = plan->job.input.count != UNKNOWN_COUNT ? plan->job.input.count : USUAL_COUNT;
  if (job_has_cells(&plan->job))
    return accumulator_prepare(&plan->accumulator, NULL, count);
  if (!job_has_axes(&plan->job))
    input = NULL;
  Status status =
      input ? input_shape(input, plan->config, &shape)
            : input_shape_of_flat(job_has_axes(&plan->job) ? plan->job.input.count : count,
                                  plan->config, &shape);
  if (status == OK && !shape_is_open(&shape) && plan_expect(plan, &shape) == OK) {
    search_expect(&plan->accumulator.search, (Outlook){grouped->elements, .is_at_hand = true});
    status = accumulator_prepare(&plan->accumulator, aligned, grouped->elements);
  } else {
    status = OK; // A run says what is wrong with the shape.
  }
  accumulator_clear(&plan->accumulator);
  return status;
}

static Status note_compiler_warnings(Plan *plan) {
  Strings lines = {0};
  compile_warnings(&plan->launcher.kernels->binary, &lines);
  for (size_t i = 0; i < lines.count; i++)
    warn(&plan->job.warnings, "%s", lines.items[i]);
  Status status = strings_check(&lines);
  strings_free(&lines);
  return status == OK ? plan_keep_warning(plan, &plan->job) : status;
}

// The first update may be captured, and must not empty the state at every launch.
static Status empty_state(Plan *plan) {
  TRY(accumulator_clear_now(&plan->accumulator, plan->launcher.stream));
  return CUDA(StreamSynchronize, plan->launcher.stream);
}

static Status prepare(Plan *plan, const Config *config, const gpuprim_input *input,
                      unsigned stage) {
  TRY(config_copy(config, &plan->config));
  TRY(job_create(&plan->job, plan->config, input, plan->device ? plan->device->name : NULL, stage));
  TRY(plan_keep_warning(plan, &plan->job));
  if (!plan->device && plan->job.gpu_only_reason)
    return FAIL(NO_GPU, "%s", plan->job.gpu_only_reason);
  if (!plan->device)
    return accumulator_create(&plan->accumulator, &plan->job, NULL);
  TRY(device_enter(plan->device));
  for (size_t i = 0; i < MOST_INPUTS; i++)
    plan->stagings[i].launcher = &plan->launcher;
  Status status = launcher_create(&plan->launcher, plan->device, &plan->job);
  if (status == OK && plan->job.op->reads == READS_ARGUMENTS)
    status = note_compiler_warnings(plan);
  if (status == OK)
    status = accumulator_create(&plan->accumulator, &plan->job, &plan->launcher);
  if (status == OK && plan->job.has_replays && plan->device->context)
    status = empty_state(plan);
  if (status == OK && !job_is_flat(&plan->job) && !plan->device->context)
    status = build_for_shape(plan, input);
  return device_leave(plan->device, status);
}

Status plan_create(Plan **plan, const Config *config, Device *device, const gpuprim_input *input) {
  Plan *last = NULL;
  Status status = OK;
  unsigned stage = LAST_STAGE;
  for (Plan **made = &last; status == OK; made = &(*made)->earlier) {
    if (!(*made = calloc(1, sizeof **made)))
      return plan_destroy(last, OUT_OF_MEMORY());
    (*made)->device = device;
    if ((status = prepare(*made, config, input, stage)) == OK && !(*made)->job.stage) {
      *plan = last;
      return OK;
    }
    stage = (*made)->job.stage - 1;
  }
  return plan_destroy(last, status);
}

void plan_clear(Plan *plan) {
  for (; plan; plan = plan->earlier)
    accumulator_clear(&plan->accumulator);
}

static Status free_plan(Plan *plan, Status so_far) {
  // Without the context there is no way to free what is on the device.
  if (device_enter_finally(plan->launcher.device, &so_far)) {
    // Work may be queued on the caller's streams, and freeing memory is not bound to wait for it.
    if (plan->launcher.stream)
      so_far = driver_check(so_far, driver.CtxSynchronize(), "cuCtxSynchronize");
    for (size_t i = 0; i < MOST_INPUTS; i++)
      so_far = staging_close(&plan->stagings[i], so_far);
    so_far = accumulator_destroy(&plan->accumulator, so_far);
    so_far = device_leave(plan->launcher.device, launcher_unload(&plan->launcher, so_far));
  }
  for (size_t i = 0; i < MOST_INPUTS; i++)
    staging_abandon(&plan->stagings[i]);
  grouped_abandon(&plan->accumulator.grouped);
  launcher_free(&plan->launcher);
  job_free(&plan->job);
  strings_free(&plan->warnings);
  config_destroy(plan->config);
  Plan *earlier = plan->earlier;
  free(plan);
  return earlier ? free_plan(earlier, so_far) : so_far;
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
  // A forked child may have inherited the lock as held.
  if (plan->device && plan->device->context && driver_check_process() != OK)
    return free_plan(plan, so_far);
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
  Status status = OK;
  for (Plan *each = plan; each && status == OK; each = each->earlier)
    status = captures_look(&each->launcher.captures, stream);
  return status == OK ? OK : device_leave(plan->device, status);
}

static cuuint64_t current_capture(const Plan *plan) {
  return plan->launcher.captures.is_capturing ? plan->launcher.captures.latest : 0;
}

void plan_note_reset(Plan *plan) { plan->reset_in = current_capture(plan); }

Status plan_check_replays(const Plan *plan) {
  if (!plan->job.has_replays || job_adds_up_replays(&plan->job) || !current_capture(plan) ||
      current_capture(plan) == plan->reset_in)
    return OK;
  return FAIL(INVALID,
              "launches of a graph cannot add up for this config, as they can for counts, sums, "
              "moments and extremes of whole arrays or by keys: reset the plan inside the capture");
}
