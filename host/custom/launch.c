// Runs a custom kernel: reads its arguments, and gives it the same buffers at every launch.
#include "host/custom/outputs.h"
#include "host/engine/stopwatch.h"

#include <inttypes.h>

typedef struct {
  Plan *plan;
  const Custom *custom;
  HostBuffers *host;
  Constants constants;
  Strings files;
  Warnings warnings;
  unsigned grid[3];
  void *buffers[MOST_ARGUMENTS], *originals[MOST_ARGUMENTS]; // on the device
  Stopwatch stopwatch;
} Run;

// Files come first, then the other buffers, so that their counts can be used by what follows.
static int stage_of(const Argument *argument) {
  return argument->file ? 0 : argument->is_buffer ? 1 : 2;
}

static Status load_arguments(Run *run) {
  run->constants = run->custom->constants;
  for (int stage = 0; stage < 3; stage++)
    for (size_t i = 0; i < run->custom->argument_count; i++) {
      const Argument *argument = &run->custom->arguments[i];
      if (stage_of(argument) != stage)
        continue;
      TRY(argument_load(argument, &run->constants, &run->host->initial[i], &run->files,
                        &run->warnings));
      if (argument->is_buffer)
        constants_add(&run->constants, argument->name, "_count", run->host->initial[i].count);
    }
  return OK;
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
  TRY(custom_grid(setting, &run->constants, grid));
  uint64_t rows = (uint64_t)grid[1] * grid[2], most = kernel_most_blocks(kernel);
  if (grid[0] * rows <= most)
    return OK;
  if (rows > 1)
    return REFUSE(setting, "that is %" PRIu64 " blocks, and %s allows %" PRIu64, grid[0] * rows,
                  most == kernel->max_blocks ? "kernel.max_blocks" : "a cooperative launch", most);
  if (most != kernel->max_blocks)
    warn(&run->warnings,
         "the grid is cut from %u to the %" PRIu64
         " blocks that can be resident, so the kernel must stride",
         grid[0], most);
  grid[0] = (unsigned)most;
  return OK;
}

// Repeats restore a buffer from a copy on the device.
static Status allocate_buffers(Run *run, bool repeats) {
  for (size_t i = 0; i < run->custom->argument_count; i++) {
    const Values *initial = &run->host->initial[i];
    size_t bytes = values_bytes(initial);
    if (!run->custom->arguments[i].is_buffer)
      continue;
    TRY(memory_allocate(run->plan->device, bytes, &run->buffers[i]));
    if (!repeats || !initial->is_there || !bytes)
      continue;
    TRY(memory_allocate(run->plan->device, bytes, &run->originals[i]));
    TRY(CUDA(MemcpyHtoDAsync, device_address(run->originals[i]), initial->elements.data, bytes,
             run->plan->launcher.stream));
  }
  return OK;
}

static Status restore(const Run *run, size_t index) {
  const Values *initial = &run->host->initial[index];
  CUdeviceptr buffer = device_address(run->buffers[index]);
  CUstream stream = run->plan->launcher.stream;
  size_t bytes = values_bytes(initial);
  if (!buffer || !bytes)
    return OK;
  if (run->originals[index])
    return CUDA(MemcpyDtoDAsync, buffer, device_address(run->originals[index]), bytes, stream);
  return initial->is_there ? CUDA(MemcpyHtoDAsync, buffer, initial->elements.data, bytes, stream)
                           : CUDA(MemsetD8Async, buffer, 0, bytes, stream);
}

static Status launch_once(void *context) {
  Run *run = context;
  Launcher *launcher = &run->plan->launcher;
  void *values[MOST_ARGUMENTS];
  for (size_t i = 0; i < run->custom->argument_count; i++) {
    TRY(restore(run, i));
    values[i] = run->buffers[i] ? (void *)&run->buffers[i] : run->host->initial[i].elements.data;
  }
  TRY(stopwatch_start(&run->stopwatch));
  TRY(kernel_launch_grid(launcher->kernels, run->grid, launcher->stream, values));
  TRY(stopwatch_stop(&run->stopwatch));
  if (CUDA(StreamSynchronize, launcher->stream) != OK)
    return FAIL(FAILED, "kernel %s faulted: %s", run->custom->name, error_message());
  return OK;
}

static Status fetch_outcomes(const Run *run) {
  for (size_t i = 0; i < run->custom->argument_count; i++) {
    if (!outcome_is_wanted(run->custom, i))
      continue;
    Values *outcome = &run->host->outcomes[i];
    *outcome = (Values){run->host->initial[i].type, run->host->initial[i].count, true,
                        .elements = outcome->elements};
    outcome->elements.size = 0;
    if (!text_extend(&outcome->elements, values_bytes(outcome)))
      return OUT_OF_MEMORY();
    if (outcome->count)
      TRY(CUDA(MemcpyDtoHAsync, outcome->elements.data, device_address(run->buffers[i]),
               values_bytes(outcome), run->plan->launcher.stream));
  }
  return CUDA(StreamSynchronize, run->plan->launcher.stream);
}

// It counts the elements of all buffers, and has the type of the first. The bytes of an output that
// had data count twice: read, and written.
static Status describe(Run *run, Result **result) {
  TRY(result_create(&run->plan->job, 0, result));
  gpuprim_result_info *info = &(*result)->info;
  for (size_t i = run->custom->argument_count; i--;) {
    const Argument *argument = &run->custom->arguments[i];
    if (!argument->is_buffer)
      continue;
    const Values *initial = &run->host->initial[i];
    info->type = type_name(initial->type);
    info->elements += initial->count;
    info->bytes += values_bytes(initial) * (1 + (initial->is_there && argument->is_output));
  }
  info->kernel_us = run->stopwatch.microseconds;
  warnings_add_all(&(*result)->warnings, &run->warnings);
  (*result)->files = run->files;
  run->files = (Strings){0};
  return outcomes_show(run->custom, run->host, *result);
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

Status custom_launch(Plan *plan, HostBuffers *host, unsigned repeat, Result **result) {
  Run run = {plan, plan->job.options, host, .stopwatch.plan = plan};
  Status status = stopwatch_close(&run.stopwatch, execute(&run, repeat, result));
  for (size_t i = 0; i < run.custom->argument_count; i++)
    status = memory_free(plan->device, run.originals[i],
                         memory_free(plan->device, run.buffers[i], status));
  strings_free(&run.files);
  warnings_free(&run.warnings);
  return status;
}

Status custom_run(Plan *plan, const gpuprim_run_options *options, Result **result) {
  const Custom *custom = plan->job.options;
  if (options->team || options->output)
    return FAIL(INVALID, "[custom] runs on one GPU, and writes only what save names");
  if (options->verify && !custom_has_expectations(custom->config))
    return REFUSE_SECTION(custom->config, "custom",
                          "there is nothing to verify against: give a buffer expect = FILE");
  HostBuffers host = {0};
  Status status = custom_launch(plan, &host, options->repeat, result);
  if (status == OK && options->verify)
    status = outcomes_verify(custom, &host);
  if (status == OK)
    status = outcomes_save(custom, &host);
  host_free(&host);
  return status;
}
