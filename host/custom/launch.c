// Runs a custom kernel: reads its arguments, and gives it the same buffers at every launch.
#include "host/custom/outcome.h"
#include "host/stopwatch.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
  Plan *plan;
  Custom *custom;
  Constants constants;
  Text warning;
  unsigned grid[3];
  void *buffers[MOST_ARGUMENTS], *originals[MOST_ARGUMENTS]; // on the device
  Stopwatch stopwatch;
} Run;

// Files come first, then the other buffers, so that their counts can be used by what follows.
static int stage_of(const Argument *argument) {
  return argument->file ? 0 : argument->is_buffer ? 1 : 2;
}

static Status load_arguments(Run *run) {
  Argument *end = run->custom->arguments + run->custom->argument_count;
  run->constants = run->custom->constants;
  for (int stage = 0; stage < 3; stage++)
    for (Argument *argument = run->custom->arguments; argument < end; argument++) {
      if (stage_of(argument) != stage)
        continue;
      TRY(argument_load(argument, &run->constants, &run->warning));
      if (argument->is_buffer)
        constants_add(&run->constants, argument->name, "_count", argument->count);
    }
  return text_check(&run->warning);
}

static Status choose_grid(Run *run) {
  const Kernel *kernel = run->plan->launcher.kernels;
  const Setting *setting = config_find(run->custom->config, "custom.grid");
  unsigned *grid = run->grid;
  grid[0] = kernel->grid_limit;
  grid[1] = grid[2] = 1;
  if (!setting)
    return OK;
  constants_add(&run->constants, "RESIDENT_BLOCKS", "", kernel->grid_limit);
  TRY(custom_shape(setting, &run->constants, (unsigned[]){INT32_MAX, UINT16_MAX, UINT16_MAX},
                   grid));
  uint64_t rows = (uint64_t)grid[1] * grid[2],
           most = kernel->cooperative ? kernel->grid_limit : kernel->max_blocks;
  if (!most || grid[0] * rows <= most)
    return OK;
  if (rows > 1)
    return REFUSE(setting, "that is %" PRIu64 " blocks, and %s allows %" PRIu64, grid[0] * rows,
                  most == kernel->max_blocks ? "kernel.max_blocks" : "a cooperative launch", most);
  if (most != kernel->max_blocks)
    text_printf(&run->warning,
                "the grid is cut from %u to the %" PRIu64
                " blocks that can be resident, so the kernel must stride. ",
                grid[0], most);
  grid[0] = (unsigned)most;
  return OK;
}

// Repeats restore a buffer from a copy on the device.
static Status allocate_buffers(Run *run, bool repeats) {
  for (size_t i = 0; i < run->custom->argument_count; i++) {
    const Argument *argument = &run->custom->arguments[i];
    size_t bytes = argument_bytes(argument);
    if (!argument->is_buffer)
      continue;
    TRY(memory_allocate(run->plan->device, bytes, &run->buffers[i]));
    if (!repeats || !argument->input || !bytes)
      continue;
    TRY(memory_allocate(run->plan->device, bytes, &run->originals[i]));
    TRY(CUDA(MemcpyHtoDAsync, device_address(run->originals[i]), argument->elements.data, bytes,
             run->plan->launcher.stream));
  }
  return OK;
}

static Status restore(const Run *run, size_t index) {
  const Argument *argument = &run->custom->arguments[index];
  CUdeviceptr buffer = device_address(run->buffers[index]);
  CUstream stream = run->plan->launcher.stream;
  size_t bytes = argument_bytes(argument);
  if (!buffer || !bytes)
    return OK;
  if (run->originals[index])
    return CUDA(MemcpyDtoDAsync, buffer, device_address(run->originals[index]), bytes, stream);
  return argument->input ? CUDA(MemcpyHtoDAsync, buffer, argument->elements.data, bytes, stream)
                         : CUDA(MemsetD8Async, buffer, 0, bytes, stream);
}

static Status launch_once(void *context) {
  Run *run = context;
  Launcher *launcher = &run->plan->launcher;
  void *values[MOST_ARGUMENTS];
  for (size_t i = 0; i < run->custom->argument_count; i++) {
    TRY(restore(run, i));
    values[i] = run->buffers[i] ? (void *)&run->buffers[i] : &run->custom->arguments[i].bits;
  }
  TRY(stopwatch_start(&run->stopwatch));
  TRY(kernel_launch_grid(launcher->kernels, run->grid, launcher->stream, values));
  TRY(stopwatch_stop(&run->stopwatch));
  if (CUDA(StreamSynchronize, launcher->stream) != OK)
    return FAIL(FAILED, "kernel %s faulted: %s", run->custom->name, error_message());
  return OK;
}

static Status fetch_outcomes(const Run *run) {
  Custom *custom = run->custom;
  for (size_t i = 0; i < custom->argument_count; i++) {
    size_t bytes = argument_bytes(&custom->arguments[i]);
    text_free(&custom->outcomes[i]);
    if (!outcome_is_wanted(custom, i) || !bytes)
      continue;
    if (!text_extend(&custom->outcomes[i], bytes))
      return OUT_OF_MEMORY();
    TRY(CUDA(MemcpyDtoHAsync, custom->outcomes[i].data, device_address(run->buffers[i]), bytes,
             run->plan->launcher.stream));
  }
  return CUDA(StreamSynchronize, run->plan->launcher.stream);
}

// It counts the elements of all buffers, and has the type of the first. The bytes of an output that
// had data count twice: read, and written.
static Status describe(const Run *run, Result **result) {
  TRY(result_create(&run->plan->job, 0, result));
  gpuprim_result_info *info = &(*result)->info;
  for (size_t i = run->custom->argument_count; i--;) {
    const Argument *argument = &run->custom->arguments[i];
    if (!argument->is_buffer)
      continue;
    info->type = type_name(argument->type);
    info->elements += argument->count;
    info->bytes += argument_bytes(argument) * (1 + (argument->input && argument->is_output));
  }
  info->kernel_us = run->stopwatch.microseconds;
  snprintf((*result)->warning, sizeof(*result)->warning, "%.*s",
           (int)(MAX(run->warning.size, 2) - 2), text_string(&run->warning));
  return outcomes_show(run->custom, *result);
}

static Status execute(Run *run, unsigned repeat, Result **result) {
  TRY(load_arguments(run));
  TRY(choose_grid(run));
  TRY(allocate_buffers(run, repeat));
  TRY(stopwatch_open(&run->stopwatch, run->plan));
  TRY(launch_once(run));
  TRY(stopwatch_finish(&run->stopwatch, repeat, launch_once, run));
  TRY(fetch_outcomes(run));
  return describe(run, result);
}

static Status run_unchecked(Plan *plan, unsigned repeat, Result **result) {
  Run run = {plan, .custom = plan->job.options, .stopwatch.plan = plan};
  Status status = stopwatch_close(&run.stopwatch, execute(&run, repeat, result));
  for (size_t i = 0; i < run.custom->argument_count; i++) {
    status = memory_free(plan->device, run.originals[i],
                         memory_free(plan->device, run.buffers[i], status));
    argument_unload(&run.custom->arguments[i]);
  }
  text_free(&run.warning);
  return status;
}

Status custom_run(Plan *plan, const gpuprim_run_options *options, Result **result) {
  const Custom *custom = plan->job.options;
  if (options->team || options->output)
    return FAIL(INVALID, "[custom] runs on one GPU, and writes only what save names");
  if (options->verify && !custom_has_expectations(custom))
    return REFUSE_SECTION(custom->config, "custom",
                          "there is nothing to verify against: give a buffer expect = FILE");
  TRY(run_unchecked(plan, options->repeat, result));
  if (options->verify)
    TRY(outcomes_verify(custom));
  return outcomes_save(custom);
}

Status custom_rehearse(Plan *plan, const Plan *model, unsigned repeat, Result **result) {
  const Custom *custom = plan->job.options;
  TRY(run_unchecked(plan, repeat, result));
  return model ? outcomes_compare(custom, model->job.options) : outcomes_verify(custom);
}
