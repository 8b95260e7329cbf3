#include "host/engine/plan.h"

#include "host/base/public.h"
#include "host/engine/op.h"
#include "host/io/input.h"

#include <inttypes.h>
#include <stdlib.h>

static Status prepare(Plan *plan, const Config *config) {
  if (!plan->device && plan->job.gpu_only_reason)
    return FAIL(NO_GPU, "%s", plan->job.gpu_only_reason);
  if (!plan->device)
    return accumulator_create(&plan->accumulator, &plan->job, NULL);
  TRY(device_enter(plan->device));
  plan->staging.launcher = &plan->launcher;
  Status status = launcher_create(&plan->launcher, plan->device, &plan->job, config);
  if (status == OK && plan->device->context)
    status = accumulator_create(&plan->accumulator, &plan->job, &plan->launcher);
  return device_leave(plan->device, status);
}

Status plan_destroy(Plan *plan, Status so_far) {
  if (!plan)
    return so_far;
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
  free(plan);
  return so_far;
}

Status gpuprim_plan_create(Plan **plan, const Config *config, Device *device, const Input *input) {
  REQUIRE(plan);
  *plan = NULL;
  REQUIRE(config);
  Plan *made = calloc(1, sizeof *made);
  if (!made)
    return OUT_OF_MEMORY();
  made->device = device;
  Status status = job_create(&made->job, config, input, device ? device->name : NULL);
  if (status == OK)
    status = prepare(made, config);
  if (status != OK)
    return plan_destroy(made, status);
  *plan = made;
  return OK;
}

Status gpuprim_plan_destroy(Plan *plan) { return plan_destroy(plan, OK); }

Status plan_enter(const Plan *plan) {
  if (plan->device && !plan->device->context)
    return FAIL(INVALID, "a plan for %s only compiles: open a device to run one",
                plan->device->name);
  return device_enter(plan->device);
}

Status plan_leave_with(const Plan *plan, Result **result, Status so_far) {
  so_far = device_leave(plan->device, so_far);
  if (so_far != OK && so_far != MISMATCH) {
    gpuprim_result_destroy(*result);
    *result = NULL;
  }
  return so_far;
}

Status gpuprim_plan_reset(Plan *plan) {
  REQUIRE(plan);
  accumulator_reset(&plan->accumulator);
  return OK;
}

static Status check_has_state(const Plan *plan) {
  const Op *primitive = plan->job.primitive;
  return primitive->launch
             ? OK
             : FAIL(INVALID, "[%s] has no state: call gpuprim_plan_%s", primitive->section.name,
                    primitive->generate ? "generate" : "run");
}

static Status check_alignment(const Job *job, const void *elements) {
  size_t size = type_size(job->type);
  return (uintptr_t)elements % size
             ? FAIL(INVALID, "%s elements must be aligned to %zu bytes", type_name(job->type), size)
             : OK;
}

Status plan_check_data(const Plan *plan, const void *data, uint64_t count) {
  TRY(check_has_state(plan));
  if (count && !plan->job.primitive->run)
    REQUIRE(data);
  size_t size = type_size(plan->job.type);
  TRY(check_alignment(&plan->job, data));
  if (count > UINT64_MAX / size - plan->accumulator.count ||
      count * size > UINTPTR_MAX - (uintptr_t)data)
    return FAIL(INVALID, "%" PRIu64 " elements are more than memory can hold", count);
  return OK;
}

static Status add_checked(Plan *plan, AccumulatorStep *step, const void *data, uint64_t count,
                          void *stream) {
  REQUIRE(plan);
  TRY(plan_check_data(plan, data, count));
  TRY(plan_enter(plan));
  return device_leave(plan->device, step(&plan->accumulator, data, count, stream));
}

Status gpuprim_plan_survey(Plan *plan, const void *data, uint64_t count, void *stream) {
  return add_checked(plan, accumulator_survey, data, count, stream);
}

Status gpuprim_plan_update(Plan *plan, const void *data, uint64_t count, void *stream) {
  return add_checked(plan, accumulator_update, data, count, stream);
}

Status gpuprim_plan_finish(Plan *plan, void *stream, Result **result) {
  REQUIRE(result);
  *result = NULL;
  REQUIRE(plan);
  TRY(check_has_state(plan));
  TRY(plan_enter(plan));
  return plan_leave_with(plan, result, accumulator_finish(&plan->accumulator, stream, result));
}

Status gpuprim_plan_generate(Plan *plan, uint64_t first, uint64_t count, void *out, void *stream) {
  REQUIRE(plan);
  REQUIRE(out);
  const Job *job = &plan->job;
  if (!job->primitive->generate)
    return FAIL(INVALID, "[%s] generates nothing", job->primitive->section.name);
  TRY(check_alignment(job, out));
  TRY(plan_enter(plan));
  return device_leave(plan->device, job->primitive->generate(job, plan->accumulator.launcher, first,
                                                             count, out, stream));
}

size_t gpuprim_plan_kernel_count(const Plan *plan) {
  return plan ? plan->launcher.kernel_count : 0;
}

const char *gpuprim_plan_warning(const Plan *plan) {
  return plan ? text_string(&plan->job.warnings.lines) : "";
}

uint64_t gpuprim_plan_workspace_bytes(const Plan *plan) {
  return plan ? plan->launcher.scratch_bytes : 0;
}

static const char *cached_path(const Kernel *kernel, Artifact part) {
  return kernel->cache == CACHE_OFF ? NULL : kernel->entry.paths[part].data;
}

Status gpuprim_plan_get_kernel(const Plan *plan, size_t index, gpuprim_kernel_info *info) {
  REQUIRE(plan);
  REQUIRE(info);
  if (index >= plan->launcher.kernel_count)
    return FAIL(INVALID, "no kernel %zu: the plan has %zu", index, plan->launcher.kernel_count);
  static const char *const outcomes[] = {
      [CACHE_HIT] = "hit", [CACHE_MISS] = "miss", [CACHE_OFF] = "off"};
  const Kernel *kernel = &plan->launcher.kernels[index];
  const Binary *binary = &kernel->binary;
  return copy_sized(info, &(gpuprim_kernel_info){
                              .size = sizeof *info,
                              .name = kernel->name,
                              .helper = index >= plan->launcher.own_count,
                              .cache = outcomes[kernel->cache],
                              .warning = kernel->cache_warning.data,
                              .compile_ms = kernel->compile_ms,
                              .architecture = binary->architecture,
                              .cooperative = kernel->cooperative,
                              .grid = kernel->largest_grid,
                              .block = kernel->block_threads,
                              .registers = binary->resources.registers,
                              .stack_bytes = binary->resources.stack_bytes,
                              .spill_store_bytes = binary->resources.spill_store_bytes,
                              .spill_load_bytes = binary->resources.spill_load_bytes,
                              .static_shared_bytes = binary->resources.static_shared_bytes,
                              .dynamic_shared_bytes = kernel->shared_bytes,
                              .macros = text_string(&kernel->macros),
                              .source = text_string(&binary->artifacts[ARTIFACT_SOURCE]),
                              .ptx = text_string(&binary->artifacts[ARTIFACT_PTX]),
                              .cubin = binary->artifacts[ARTIFACT_CUBIN].data,
                              .cubin_bytes = binary->artifacts[ARTIFACT_CUBIN].size,
                              .source_path = cached_path(kernel, ARTIFACT_SOURCE),
                              .ptx_path = cached_path(kernel, ARTIFACT_PTX),
                              .cubin_path = cached_path(kernel, ARTIFACT_CUBIN),
                              .headers = (const char *const *)binary->headers.items,
                              .header_count = binary->headers.count,
                          });
}

size_t gpuprim_plan_setting_count(const Plan *plan) {
  return plan && plan->device ? TUNING_KEYS : 0;
}

Status gpuprim_plan_get_setting(const Plan *plan, size_t index, gpuprim_setting_info *info) {
  REQUIRE(info);
  if (index >= gpuprim_plan_setting_count(plan))
    return FAIL(INVALID, "no setting %zu: the plan has %zu", index,
                gpuprim_plan_setting_count(plan));
  const Job *job = &plan->job;
  const Kernel *first = plan->launcher.kernels;
  Tuning used = {MAX(job->tuning.algorithm, 0), (int)first->block_threads,
                 (int)first->items_per_thread, job->tuning.max_blocks, first->cooperative};
  gpuprim_setting_info found = {sizeof found, kernel_section.options[index].name,
                                .origin = job->origins[index]};
  Numeral value = job_tuning_text(job, index, tuning_at(&used, index));
  memcpy(found.value, value.text, strlen(value.text) + 1);
  return copy_sized(info, &found);
}
