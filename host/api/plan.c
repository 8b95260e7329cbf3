// The public calls that make, change, run and describe a plan.
#include "host/api/api.h"
#include "host/api/caller_inputs.h"
#include "host/custom/custom.h"
#include "host/engine/feeds.h"
#include "host/engine/op.h"
#include "host/engine/run_each.h"
#include "host/engine/workspace.h"

Status gpuprim_plan_create(Plan **plan, const Config *config, Device *device, const Input *input) {
  REQUIRE(plan);
  *plan = NULL;
  REQUIRE(config);
  return plan_create(plan, config, device, input);
}

Status gpuprim_plan_destroy(Plan *plan) { return plan_destroy(plan, OK); }

Status gpuprim_plan_set_many(Plan *plan, const char *const *names, const char *const *values,
                             size_t count) {
  REQUIRE(plan);
  REQUIRE(names);
  REQUIRE(values);
  for (size_t i = 0; i < count; i++) {
    REQUIRE(names[i]);
    REQUIRE(values[i]);
  }
  return plan_set(plan, names, values, count);
}

Status gpuprim_plan_set(Plan *plan, const char *name, const char *value) {
  REQUIRE(plan);
  REQUIRE(name);
  REQUIRE(value);
  return plan_set(plan, &name, &value, 1);
}

static Status run_built_in(Plan *plan, Input *input, gpuprim_run_options options, Result **result) {
  InputFeed elements = input_feed(input, false);
  RangeFeed indices = range_feed(NULL, plan->job.index_count, NULL);
  TRY(run_plan(plan, plan->job.op->reads == READS_INPUT ? &elements.feed : &indices.feed, options,
               result));
  return options.output && !job_has_arrays(&plan->job)
             ? result_keep_if_sound(result, output_add(options.output, *result, input))
             : OK;
}

static Status read_options(const gpuprim_run_options *options, gpuprim_run_options *own) {
  *own = (gpuprim_run_options){.size = sizeof *own};
  if (options)
    TRY(copy_sized(own, options));
  if (own->team)
    TRY(team_check(own->team));
  if (team_ranks(own->team) == 1)
    own->team = NULL;
  return OK;
}

Status gpuprim_plan_run(Plan *plan, Input *input, const gpuprim_run_options *options,
                        Result **result) {
  REQUIRE(result);
  *result = NULL;
  REQUIRE(plan);
  gpuprim_run_options own;
  TRY(read_options(options, &own));
  if (plan->job.op->reads == READS_INPUT)
    REQUIRE(input);
  return plan->job.op->reads == READS_ARGUMENTS ? custom_run(plan, &own, result)
                                                : run_built_in(plan, input, own, result);
}

Status gpuprim_plan_run_each(Plan *plan, Input *input, size_t first, size_t count,
                             const gpuprim_run_options *options, gpuprim_receiver *receiver,
                             void *context) {
  REQUIRE(plan);
  REQUIRE(input);
  REQUIRE(receiver);
  gpuprim_run_options own;
  TRY(read_options(options, &own));
  if (plan->job.op->reads != READS_INPUT)
    return FAIL(INVALID, "[%s] reads no input", plan->job.op->section.name);
  if (first > input->parts.count || count > input->parts.count - first)
    return FAIL(INVALID, "no %zu parts from number %zu on: the input has %zu", count, first,
                input->parts.count);
  return run_each(plan, input, first, count, own, receiver, context);
}

Status gpuprim_plan_get_info(const Plan *plan, gpuprim_plan_info *info) {
  REQUIRE(plan);
  REQUIRE(info);
  const Job *job = &plan->job;
  return copy_sized(info, &(gpuprim_plan_info){
                              sizeof *info, job_is_flat(job) && !job_has_arrays(job),
                              job->passes > 1, job_has_quantiles(job), job_finds_groups(job),
                              job->arrays.is_sparse ? job->arrays.limit : UINT64_MAX, job->stages});
}

Status gpuprim_plan_launch(Plan *plan, const gpuprim_inputs *inputs, void *stream) {
  REQUIRE(plan);
  TRY(caller_check_inputs(inputs));
  if (plan->job.op->reads != READS_ARGUMENTS)
    return FAIL(INVALID, "[%s] is no kernel of your own: use an update or a compute call",
                plan->job.op->section.name);
  TRY(plan_enter(plan, stream));
  return device_leave(plan->device, custom_launch_on(plan, inputs, stream));
}

int gpuprim_plan_has_groups(const Plan *plan) { return plan && job_has_groups(&plan->job); }

// Those of the earlier stages come first. Takes the kernels that it passes off `*index`.
static const Kernel *kernel_at(const Plan *plan, size_t *index, bool *is_helper) {
  const Kernel *kernel = plan->earlier ? kernel_at(plan->earlier, index, is_helper) : NULL;
  for (size_t i = 0; !kernel && launcher_kernel(&plan->launcher, i, is_helper); i++)
    kernel = (*index)-- ? NULL : launcher_kernel(&plan->launcher, i, is_helper);
  return kernel;
}

size_t gpuprim_plan_kernel_count(const Plan *plan) {
  size_t index = SIZE_MAX;
  if (plan)
    kernel_at(plan, &index, &(bool){false});
  return SIZE_MAX - index;
}

const char *gpuprim_plan_warning(const Plan *plan) { return plan ? plan_warning(plan) : ""; }

uint64_t gpuprim_plan_workspace_bytes(const Plan *plan) {
  return plan && plan->device && job_is_flat(&plan->job)
             ? plan->launcher.mailbox_bytes +
                   workspace_scratch_bytes(&plan->launcher, &plan->job, plan->job.input.count)
             : 0;
}

static const char *cached_path(const Kernel *kernel, Artifact part) {
  return kernel->cache == CACHE_OFF ? NULL : kernel->entry.paths[part].data;
}

Status gpuprim_plan_get_kernel(const Plan *plan, size_t index, gpuprim_kernel_info *info) {
  REQUIRE(plan);
  REQUIRE(info);
  bool is_helper;
  const Kernel *kernel = kernel_at(plan, &(size_t){index}, &is_helper);
  if (!kernel)
    return FAIL(INVALID, "no kernel %zu: the plan has %zu", index, gpuprim_plan_kernel_count(plan));
  static const char *const outcomes[] = {
      [CACHE_HIT] = "hit", [CACHE_MISS] = "miss", [CACHE_OFF] = "off"};
  const Binary *binary = &kernel->binary;
  return copy_sized(info, &(gpuprim_kernel_info){
                              .size = sizeof *info,
                              .name = kernel->name,
                              .helper = is_helper,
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
  bool is_helper;
  const Kernel *first = launcher_kernel(&plan->launcher, 0, &is_helper);
  // The kernels of groups wait for a shape.
  Tuning used =
      first && !is_helper
          ? (Tuning){MAX(job->tuning.algorithm, 0), (int)first->block_threads,
                     (int)first->items_per_thread, job->tuning.max_blocks, first->cooperative}
          : job->tuning;
  gpuprim_setting_info found = {sizeof found, kernel_section.options[index].name,
                                .origin = job->origins[index]};
  Numeral value = job_tuning_text(job, index, tuning_at(&used, index));
  memcpy(found.value, value.text, strlen(value.text) + 1);
  return copy_sized(info, &found);
}
