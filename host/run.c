// gpuprim_plan_run: a whole input through a plan, timed, and checked if asked.
#include "host/api.h"
#include "host/io/feed.h"
#include "host/primitives/primitive.h"
#include "host/stopwatch.h"

#include <stdlib.h>

enum {
  CPU_CHUNK_BYTES = 16 << 20,
  FILE_CHUNK_BYTES = 128 << 20,
  GENERATED_CHUNK_BYTES = 1 << 30,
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
  Stopwatch stopwatch;
  Block *blocks; // one that is reused, or with `repeat` the whole input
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

static Status step_timed(Run *run, TallyStep *step, const Block *blocks) {
  TRY(stopwatch_start(&run->stopwatch));
  for (; blocks; blocks = blocks->next)
    TRY(step(&run->plan->tally, blocks->elements, blocks->count, run->stream));
  return stopwatch_stop(&run->stopwatch);
}

static Status stream_input(Run *run, TallyStep *step, const Input *input) {
  uint64_t capacity = chunk_capacity(run, input), done = 0;
  TRY(feed_start(&run->feed, step));
  for (Block **link = &run->blocks;;) {
    if (!*link)
      TRY(add_block(run, link, capacity * type_size(input->type)));
    Block *block = *link;
    TRY(feed_fill(&run->feed, block->elements, capacity, &block->count));
    TRY(step_timed(run, step, &(Block){NULL, block->elements, block->count}));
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
  return still_here && !run->options.verify ? step_timed(run, tally_update, run->blocks)
                                            : stream_input(run, tally_update, input);
}

static Status repeat_once(void *context) {
  Run *run = context;
  tally_reset(&run->plan->tally);
  if (run->plan->job.survey_reason)
    TRY(step_timed(run, tally_survey, run->blocks));
  return step_timed(run, tally_update, run->blocks);
}

static Status execute(Run *run, Input *input, Result **result) {
  Plan *plan = run->plan;
  tally_reset(&plan->tally);
  if (run->options.verify)
    TRY(tally_create(&run->judge, &plan->job, NULL));
  TRY(stopwatch_open(&run->stopwatch, plan));
  TRY(feed_open(&run->feed, input, plan->tally.launcher, run->options.verify ? &run->judge : NULL));
  TRY(make_passes(run, input));
  TRY(stopwatch_repeat(&run->stopwatch, run->options.repeat, repeat_once, run));
  TRY(tally_finish(&plan->tally, run->stream, result));
  (*result)->info.kernel_us = run->stopwatch.microseconds;
  return run->options.verify ? tally_verify(&run->judge, *result) : OK;
}

static Status release(Run *run, Status so_far) {
  so_far = feed_close(&run->feed, so_far);
  for (Block *block = run->blocks, *next; block; block = next) {
    next = block->next;
    so_far = memory_free(run->plan->device, block->elements, so_far);
    free(block);
  }
  return tally_destroy(&run->judge, stopwatch_close(&run->stopwatch, so_far));
}

Status gpuprim_plan_run(Plan *plan, Input *input, const gpuprim_run_options *options,
                        Result **result) {
  REQUIRE(result);
  *result = NULL;
  REQUIRE(plan);
  Run run = {plan, {.size = sizeof run.options}, .stream = plan->launcher.stream};
  if (options)
    TRY(copy_sized(&run.options, options));
  const Primitive *primitive = plan->job.primitive;
  if (run.options.output && !primitive->generate)
    return FAIL(INVALID, "only [sobol] writes a file: for [%s], save the output of --json",
                primitive->section.name);
  if (primitive->run) {
    TRY(plan_enter(plan));
    return plan_leave_with(plan, result, primitive->run(plan, &run.options, result));
  }
  REQUIRE(input);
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
