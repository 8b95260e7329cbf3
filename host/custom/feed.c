// Feeds a custom kernel: reads its arguments, and gives it the same buffers at every launch.
#include "host/custom/outputs.h"
#include "host/engine/run.h"

typedef struct {
  Feed feed;
  Plan *plan;
  const Custom *custom;
  HostBuffers *host;
  Constants constants;
  Strings files;
  Warnings warnings;
  CustomLaunch launch;
  bool is_launched;                                          // in this pass
  void *buffers[MOST_ARGUMENTS], *originals[MOST_ARGUMENTS]; // on the device
} CustomFeed;

// Files come first, then the other buffers, so that their counts can be used by what follows.
static int stage_of(const Argument *argument) {
  return argument->file ? 0 : argument->is_buffer ? 1 : 2;
}

static Status load_arguments(CustomFeed *feed) {
  feed->constants = feed->custom->constants;
  for (int stage = 0; stage < 3; stage++)
    for (size_t i = 0; i < feed->custom->argument_count; i++) {
      const Argument *argument = &feed->custom->arguments[i];
      if (stage_of(argument) != stage)
        continue;
      TRY(argument_load(argument, &feed->constants, &feed->host->initial[i], &feed->files,
                        &feed->warnings));
      if (argument->is_buffer)
        constants_add(&feed->constants, argument->name, "_count", feed->host->initial[i].count);
    }
  return OK;
}

// Repeats restore a buffer from a copy on the device.
static Status allocate_buffers(CustomFeed *feed, bool repeats) {
  for (size_t i = 0; i < feed->custom->argument_count; i++) {
    const Values *initial = &feed->host->initial[i];
    size_t bytes = values_bytes(initial);
    if (!feed->custom->arguments[i].is_buffer)
      continue;
    TRY(memory_allocate(feed->plan->device, bytes, &feed->buffers[i]));
    if (!repeats || !initial->is_there || !bytes)
      continue;
    TRY(memory_allocate(feed->plan->device, bytes, &feed->originals[i]));
    TRY(CUDA(MemcpyHtoDAsync, device_address(feed->originals[i]), initial->elements.data, bytes,
             feed->plan->launcher.stream));
  }
  return OK;
}

static Status restore(const CustomFeed *feed, size_t index) {
  const Values *initial = &feed->host->initial[index];
  CUdeviceptr buffer = device_address(feed->buffers[index]);
  CUstream stream = feed->plan->launcher.stream;
  size_t bytes = values_bytes(initial);
  if (!buffer || !bytes)
    return OK;
  if (feed->originals[index])
    return CUDA(MemcpyDtoDAsync, buffer, device_address(feed->originals[index]), bytes, stream);
  return initial->is_there ? CUDA(MemcpyHtoDAsync, buffer, initial->elements.data, bytes, stream)
                           : CUDA(MemsetD8Async, buffer, 0, bytes, stream);
}

static Status open_arguments(Run *run) {
  CustomFeed *feed = (CustomFeed *)run->feed;
  run->items = (Share){0, 1};
  TRY(load_arguments(feed));
  TRY(custom_choose_grid(feed->plan, &feed->constants, feed->launch.grid, &feed->warnings));
  return allocate_buffers(feed, run->options.repeat);
}

static Status start(Run *run) {
  CustomFeed *feed = (CustomFeed *)run->feed;
  feed->is_launched = false;
  for (size_t i = 0; i < feed->custom->argument_count; i++) {
    TRY(restore(feed, i));
    feed->launch.arguments[i] =
        feed->buffers[i] ? (void *)&feed->buffers[i] : feed->host->initial[i].elements.data;
  }
  return OK;
}

static Status next(Run *run, Chunk *chunk, bool *has_chunk) {
  CustomFeed *feed = (CustomFeed *)run->feed;
  if (feed->is_launched && CUDA(StreamSynchronize, run->stream) != OK)
    return FAIL(FAILED, "kernel %s faulted: %s", feed->custom->name, error_message());
  *chunk = (Chunk){&feed->launch, .count = 1};
  *has_chunk = !feed->is_launched;
  feed->is_launched = true;
  return OK;
}

static Status fetch_buffers(const CustomFeed *feed) {
  for (size_t i = 0; i < feed->custom->argument_count; i++) {
    if (!buffer_is_fetched(feed->custom, i))
      continue;
    Values *final = &feed->host->final[i];
    *final = (Values){feed->host->initial[i].type, feed->host->initial[i].count, true,
                      .elements = final->elements};
    final->elements.size = 0;
    if (!text_extend(&final->elements, values_bytes(final)))
      return OUT_OF_MEMORY();
    if (final->count)
      TRY(CUDA(MemcpyDtoHAsync, final->elements.data, device_address(feed->buffers[i]),
               values_bytes(final), feed->plan->launcher.stream));
  }
  return CUDA(StreamSynchronize, feed->plan->launcher.stream);
}

// It counts the elements of all buffers, and has the type of the first. The bytes of an output that
// had data count twice: read, and written.
static Status describe(Run *run, size_t index, Result *result) {
  (void)index;
  CustomFeed *feed = (CustomFeed *)run->feed;
  TRY(fetch_buffers(feed));
  gpuprim_result_info *info = &result->info;
  info->elements = info->bytes = 0;
  for (size_t i = feed->custom->argument_count; i--;) {
    const Argument *argument = &feed->custom->arguments[i];
    if (!argument->is_buffer)
      continue;
    const Values *initial = &feed->host->initial[i];
    info->type = type_name(initial->type);
    info->elements += initial->count;
    info->bytes += values_bytes(initial) * (1 + (initial->is_there && argument->is_output));
  }
  warnings_add_all(&result->warnings, &feed->warnings);
  result->files = feed->files;
  feed->files = (Strings){0};
  return buffers_show(feed->custom, feed->host, result);
}

static Status close_arguments(Run *run, Status so_far) {
  CustomFeed *feed = (CustomFeed *)run->feed;
  const Device *device = feed->plan->device;
  for (size_t i = 0; i < feed->custom->argument_count; i++)
    so_far = memory_free(device, feed->originals[i], memory_free(device, feed->buffers[i], so_far));
  strings_free(&feed->files);
  warnings_free(&feed->warnings);
  return so_far;
}

Status custom_launch(Plan *plan, HostBuffers *host, unsigned repeat, Result **result) {
  CustomFeed feed = {{open_arguments, start, next, describe, .close = close_arguments},
                     plan,
                     plan->job.options,
                     .host = host};
  return run_plan(plan, &feed.feed, (gpuprim_run_options){.repeat = repeat}, result);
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
    status = buffers_verify(custom, &host);
  if (status == OK)
    status = buffers_save(custom, &host);
  buffers_free(&host);
  return result_keep_if_sound(result, status);
}
