// gpuprim_plan_run: a whole input through a plan, timed, and checked if asked.
#include "host/base/public.h"
#include "host/engine/array_output.h"
#include "host/engine/op.h"
#include "host/engine/stopwatch.h"
#include "host/io/input.h"
#include "host/io/output/matrix_file.h"

#include <stdio.h>

typedef struct {
  Plan *plan;
  gpuprim_run_options options;
  Input *input;
  Span span; // this rank's share
  CUstream stream;
  Accumulator judge;
  Stopwatch stopwatch;
  uint64_t bytes_read;

  // For a primitive that emits.
  Emission emission, judged;
  MatrixFile file;
  char mismatch[256]; // the first
} Run;

static void report_progress(Run *run, const Block *block) {
  const Job *job = &run->plan->job;
  uint64_t size = type_size(job->type), passes = job->pre_pass_reason ? 2 : 1, total;
  if (run->span.count == UNKNOWN_COUNT ||
      __builtin_mul_overflow(run->span.count, size * passes, &total))
    total = 0;
  run->bytes_read += block->count * size;
  if (run->options.progress)
    run->options.progress(run->options.progress_context, run->bytes_read, total);
}

// With `all`, the blocks after this one too.
static Status step_timed(Run *run, AccumulatorStep *step, const Block *block, bool all) {
  TRY(stopwatch_start(&run->stopwatch));
  for (; block; block = all ? block->next : NULL)
    TRY(step(&run->plan->accumulator, block->elements, block->count, run->stream));
  return stopwatch_stop(&run->stopwatch);
}

// The staging would judge in pieces of its own, so the judge gets the block back instead.
static Status judge_emitted(Run *run, const Block *block, uint64_t first) {
  size_t bytes = block->count * type_size(run->plan->job.type);
  void *elements = NULL;
  TRY(emission_reserve(&run->judged, block->count));
  TRY(memory_allocate(NULL, bytes, &elements));
  Status status = memory_fetch(run->plan->device, elements, block->elements, bytes, run->stream);
  if (status == OK)
    status = accumulator_update(&run->judge, elements, block->count, NULL);
  TRY(memory_free(NULL, elements, status));
  TRY(emission_fetch(&run->judged, block->count, NULL));
  if (!*run->mismatch && emission_compare(&run->emission, &run->judged.fetched, first) != OK)
    snprintf(run->mismatch, sizeof run->mismatch, "%s", error_message());
  return OK;
}

static Status deliver_emitted(Run *run, const Block *block) {
  uint64_t first = run->plan->accumulator.count - block->count;
  if (run->options.verify || run->file.output)
    TRY(emission_fetch(&run->emission, block->count, run->stream));
  if (run->options.verify)
    TRY(judge_emitted(run, block, first));
  return run->file.output
             ? matrix_file_write(&run->file, first, run->emission.fetched.data, block->count)
             : OK;
}

static Status stream_input(Run *run, AccumulatorStep *step) {
  Staging *staging = &run->plan->staging;
  bool emits = run->plan->job.primitive->emits;
  TRY(staging_start(staging, (Delivery){run->span, run->input->chunk_bytes, run->options.repeat,
                                        run->options.verify && !emits ? &run->judge : NULL, step}));
  while (!staging->ended) {
    const Block *block;
    TRY(staging_next(staging, &block));
    TRY(emission_reserve(&run->emission, block->count));
    TRY(step_timed(run, step, block, false));
    if (emits && block->count)
      TRY(deliver_emitted(run, block));
    report_progress(run, block);
  }
  return OK;
}

static Status make_passes(Run *run) {
  const Staging *staging = &run->plan->staging;
  if (!run->plan->job.pre_pass_reason)
    return stream_input(run, accumulator_update);
  TRY(stream_input(run, accumulator_survey));
  TRY(accumulator_share_survey(&run->plan->accumulator, run->stream));
  if (run->options.verify)
    TRY(accumulator_share_survey(&run->judge, NULL));
  bool still_here = run->options.repeat || staging->done <= staging->capacity;
  return still_here && !run->options.verify
             ? step_timed(run, accumulator_update, staging->blocks, run->options.repeat)
             : stream_input(run, accumulator_update);
}

static Status repeat_once(void *context) {
  Run *run = context;
  Plan *plan = run->plan;
  accumulator_join(&plan->accumulator, run->options.team, run->span.first);
  if (plan->job.pre_pass_reason) {
    TRY(step_timed(run, accumulator_survey, plan->staging.blocks, true));
    TRY(accumulator_share_survey(&plan->accumulator, run->stream));
  }
  return step_timed(run, accumulator_update, plan->staging.blocks, true);
}

static Status execute(Run *run, Result **result) {
  Plan *plan = run->plan;
  accumulator_join(&plan->accumulator, run->options.team, run->span.first);
  if (run->options.verify) {
    TRY(accumulator_create(&run->judge, &plan->job, NULL));
    accumulator_join(&run->judge, run->options.team, run->span.first);
  }
  TRY(stopwatch_open(&run->stopwatch, plan));
  TRY(make_passes(run));
  TRY(stopwatch_finish(&run->stopwatch, run->options.repeat, repeat_once, run));
  TRY(accumulator_finish(&plan->accumulator, run->stream, result));
  (*result)->info.kernel_us = run->stopwatch.microseconds;
  (*result)->info.generated = run->input->generated;
  TRY(input_describe(run->input, &(*result)->files, &(*result)->warnings));
  if (run->options.verify)
    TRY(accumulator_verify(&run->judge, *result));
  return *run->mismatch ? FAIL(MISMATCH, "%s", run->mismatch) : OK;
}

static Status check_input(const Job *job, const Input *input) {
  Type type;
  TRY(input_type(input, &type));
  if (type != job->type)
    return FAIL(INVALID, "the input holds %s, but the plan is for %s", type_name(type),
                type_name(job->type));
  if (job->channels)
    TRY(input_check_channels(input, job->channels));
  if (job->needs_order)
    TRY(input_check_order(input));
  if (job->pre_pass_reason && input_pipe(input))
    return FAIL(INVALID, "%s: a pipe cannot be read twice: %s", input_pipe(input),
                job->pre_pass_reason);
  return OK;
}

static Status find_share(Run *run) {
  const Team *team = run->options.team;
  if (team && input_pipe(run->input))
    return FAIL(INVALID, "%s: a pipe cannot be shared among ranks: give a file that all can read",
                input_pipe(run->input));
  if (team)
    TRY(input_measure(run->input));
  run->span = run->input->chosen;
  TRY(team_check_same(team, run->span.count, "the inputs of the ranks differ in length"));
  Share share = team_share(team, run->span.count);
  run->span.first = share.first;
  run->span.count = share.count;
  return OK;
}

static Status prepare_to_emit(Run *run) {
  const Job *job = &run->plan->job;
  if (run->options.team)
    return FAIL(INVALID, "[%s] works in order, so ranks cannot share it",
                job->primitive->section.name);
  if (!run->options.output)
    return OK;
  if (run->input->chosen.count == UNKNOWN_COUNT && input_pipe(run->input))
    return FAIL(INVALID, "%s: the output needs the input's length: save it to a file",
                input_pipe(run->input));
  TRY(input_measure(run->input));
  run->file = (MatrixFile){run->options.output, job->emitted_type, run->input->chosen.count, 1,
                           .is_vector = true};
  return matrix_file_open(&run->file);
}

static Status run_input(Run *run, Result **result) {
  run->emission.accumulator = &run->plan->accumulator;
  run->judged.accumulator = &run->judge;
  TRY(check_input(&run->plan->job, run->input));
  Status status = run->plan->job.primitive->emits ? prepare_to_emit(run) : OK;
  if (status == OK)
    status = find_share(run);
  if (status == OK)
    status = execute(run, result);
  status = stopwatch_close(&run->stopwatch, staging_stop(&run->plan->staging, status));
  status = emission_close(&run->emission, emission_close(&run->judged, status));
  return matrix_file_close(&run->file, accumulator_destroy(&run->judge, status));
}

Status gpuprim_plan_run(Plan *plan, Input *input, const gpuprim_run_options *options,
                        Result **result) {
  REQUIRE(result);
  *result = NULL;
  REQUIRE(plan);
  Run run = {plan, {.size = sizeof run.options}, input, .stream = plan->launcher.stream};
  if (options)
    TRY(copy_sized(&run.options, options));
  if (run.options.team)
    TRY(team_check(run.options.team));
  if (team_ranks(run.options.team) == 1)
    run.options.team = NULL;
  const Op *primitive = plan->job.primitive;
  if (!primitive->run)
    REQUIRE(input);
  TRY(plan_enter(plan));
  Status status =
      primitive->run ? primitive->run(plan, &run.options, result) : run_input(&run, result);
  plan->accumulator.team = NULL;
  if (status == OK && run.options.output && primitive->finish && !primitive->emits)
    status = output_add(run.options.output, *result, input);
  return plan_leave_with(plan, result, status);
}
