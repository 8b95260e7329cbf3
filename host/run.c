// gpuprim_plan_run: a whole input through a plan, timed, and checked if asked.
#include "host/api.h"
#include "host/io/feed.h"
#include "host/plan.h"
#include "runtime/timer.h"

#include <stdlib.h>

enum {
  CPU_CHUNK_BYTES = 16 << 20,
  FILE_CHUNK_BYTES = 128 << 20,
  GENERATED_CHUNK_BYTES = 1 << 30,
  L2_SIZES_TO_EVICT = 4,
};

typedef struct Block {
  struct Block *next;
  void *elements;
  uint64_t count;
} Block;

typedef struct {
  Plan *plan;
  gpuprim_run_options options;
  CUstream stream;
  Feed feed;
  Tally judge;
  Timer timer;
  Block *blocks; // one that is reused, or with `repeat` the whole input
  void *zeros;   // what the evicting kernel reads
  double kernel_us;
} Run;

static uint64_t chunk_capacity(const Run *run, const Input *input) {
  uint64_t bytes = !run->plan->device ? CPU_CHUNK_BYTES
                   : input->segments  ? FILE_CHUNK_BYTES
                                      : GENERATED_CHUNK_BYTES;
  if (run->options.repeat && input->count != UNKNOWN_COUNT)
    bytes = UINT64_MAX;
  if (input->chunk_bytes)
    bytes = input->chunk_bytes;
  return MAX(MIN(bytes / type_size(input->type), input->count), 1);
}

static Status add_block(Run *run, Block **link, uint64_t bytes) {
  if (!(*link = calloc(1, sizeof **link)))
    return OUT_OF_MEMORY();
  if (memory_allocate(run->plan->device, bytes, &(*link)->elements) == OK)
    return OK;
  return FAIL(FAILED, "%s; %s", error_message(),
              run->options.repeat ? "repeating holds the whole input at once"
                                  : "lower input.chunk");
}

// Adds the time to `microseconds`.
static Status step_timed(Run *run, TallyStep *step, const Block *blocks, double *microseconds) {
  double taken;
  TRY(timer_start(&run->timer));
  for (; blocks; blocks = blocks->next)
    TRY(step(&run->plan->tally, blocks->elements, blocks->count, run->stream));
  TRY(timer_stop(&run->timer, &taken));
  *microseconds += taken;
  return OK;
}

static Status stream_input(Run *run, TallyStep *step, const Input *input) {
  uint64_t capacity = chunk_capacity(run, input), done = 0;
  TRY(feed_start(&run->feed, step));
  for (Block **link = &run->blocks;;) {
    if (!*link)
      TRY(add_block(run, link, capacity * type_size(input->type)));
    Block *block = *link;
    TRY(feed_fill(&run->feed, block->elements, capacity, &block->count));
    TRY(step_timed(run, step, &(Block){NULL, block->elements, block->count}, &run->kernel_us));
    done += block->count;
    if (block->count < capacity || done == input->count)
      return OK;
    if (run->options.repeat)
      link = &block->next;
  }
}

static Status make_passes(Run *run, const Input *input) {
  if (!run->plan->job.survey_reason)
    return stream_input(run, tally_update, input);
  TRY(stream_input(run, tally_survey, input));
  bool still_here = run->options.repeat || run->blocks->count == input->count;
  return still_here && !run->options.verify
             ? step_timed(run, tally_update, run->blocks, &run->kernel_us)
             : stream_input(run, tally_update, input);
}

// The evicting kernel also keeps the GPU busy while the timed work is queued, so that the host's
// latency stays out of the time.
static Status evict_l2(Run *run) {
  const Device *device = run->plan->device;
  size_t bytes = (size_t)L2_SIZES_TO_EVICT * (size_t)device->l2_bytes;
  unsigned vectors = (unsigned)(bytes / 16);
  Kernel *evict;
  TRY(launcher_helper(&run->plan->launcher, "evict", U8, &evict));
  if (!run->zeros) {
    TRY(memory_allocate(device, bytes, &run->zeros));
    TRY(CUDA(MemsetD8Async, device_address(run->zeros), 0, bytes, run->stream));
  }
  return kernel_launch(evict, vectors / evict->block_threads, run->stream,
                       (void *[]){&run->zeros, &vectors});
}

static Status repeat_step(Run *run, TallyStep *step, double *microseconds) {
  if (run->plan->device)
    TRY(evict_l2(run));
  return step_timed(run, step, run->blocks, microseconds);
}

static Status time_repeats(Run *run) {
  double *times = calloc(run->options.repeat, sizeof *times);
  Status status = times ? OK : OUT_OF_MEMORY();
  for (unsigned i = 0; status == OK && i < run->options.repeat; i++) {
    tally_reset(&run->plan->tally);
    if (run->plan->job.survey_reason)
      status = repeat_step(run, tally_survey, &times[i]);
    if (status == OK)
      status = repeat_step(run, tally_update, &times[i]);
  }
  if (status == OK)
    run->kernel_us = median(times, run->options.repeat);
  free(times);
  return status;
}

static Status execute(Run *run, Input *input, Result **result) {
  Plan *plan = run->plan;
  tally_reset(&plan->tally);
  if (run->options.verify)
    TRY(tally_create(&run->judge, &plan->job, NULL));
  TRY(timer_open(&run->timer, plan->device, run->stream));
  TRY(feed_open(&run->feed, input, plan->tally.launcher, run->options.verify ? &run->judge : NULL));
  TRY(make_passes(run, input));
  if (run->options.repeat)
    TRY(time_repeats(run));
  TRY(tally_finish(&plan->tally, run->stream, result));
  (*result)->info.kernel_us = run->kernel_us;
  if (!run->options.verify)
    return OK;
  Result *reference;
  TRY(tally_finish(&run->judge, NULL, &reference));
  Status status = gpuprim_result_compare(*result, reference);
  for (size_t i = 0; i < reference->info.field_count; i++)
    (*result)->fields[i].tolerance = reference->fields[i].tolerance;
  gpuprim_result_destroy(reference);
  return status;
}

static Status release(Run *run, Status so_far) {
  so_far = feed_close(&run->feed, so_far);
  for (Block *block = run->blocks, *next; block; block = next) {
    next = block->next;
    so_far = memory_free(run->plan->device, block->elements, so_far);
    free(block);
  }
  so_far = memory_free(run->plan->device, run->zeros, so_far);
  return tally_destroy(&run->judge, timer_close(&run->timer, so_far));
}

Status gpuprim_plan_run(Plan *plan, Input *input, const gpuprim_run_options *options,
                        Result **result) {
  REQUIRE(result);
  *result = NULL;
  REQUIRE(plan);
  REQUIRE(input);
  Run run = {plan, {.size = sizeof run.options}, .stream = plan->launcher.stream};
  if (options)
    TRY(copy_sized(&run.options, options));
  if (input->type != plan->job.type)
    return FAIL(INVALID, "the input holds %s, but the plan is for %s", type_name(input->type),
                type_name(plan->job.type));
  if (plan->job.needs_order)
    TRY(input_check_order(input));
  if (plan->job.survey_reason && input_check_rereadable(input) != OK)
    return FAIL(INVALID, "%s: %s", error_message(), plan->job.survey_reason);
  TRY(plan_enter(plan));
  return plan_leave_with(plan, result, release(&run, execute(&run, input, result)));
}
