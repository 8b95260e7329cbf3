#include "host/engine/run.h"

#include "host/base/interrupt.h"
#include "host/engine/carry.h"
#include "host/engine/checks.h"
#include "host/engine/finish.h"
#include "host/engine/group_results.h"
#include "host/engine/op.h"
#include "host/engine/stages.h"

#include <stdlib.h>

// What the run of one stage leaves for the next, in the host's memory.
struct Handover {
  uint64_t groups;
  Outputs fields, of_reference;
  double kernel_us;
};

Share run_share(const Run *run) {
  const Team *team = run->options.team;
  Share share = run->finds_carry ? carry_share(&run->plan->accumulator, team, run->items.count)
                                 : grouped_share(&run->plan->accumulator.grouped, team,
                                                 team ? team->rank : 0, run->items.count);
  return (Share){run->items.first + share.first, share.count};
}

// In two uneven parts, so that on the CPU backend too it works differently from what it checks,
// unless it needs the chunk whole.
Status run_observe(void *context, const void *data, uint64_t count) {
  Run *run = context;
  uint64_t head =
      run->plan->job.arrays.is_by_column || run->reference.grouped.takes_quantiles ? 0 : count / 3;
  TRY(accumulator_add(&run->reference, run->pass, data, head, NULL));
  const char *rest = data ? (const char *)data + head * type_size(run->plan->job.type) : NULL;
  return accumulator_add(&run->reference, run->pass, rest, count - head, NULL);
}

static Status observe_chunk(Run *run, Chunk chunk) {
  size_t bytes = chunk.count * type_size(run->plan->job.type);
  accumulator_aim(&run->reference, chunk.host_operands);
  if (chunk.operands)
    return run_observe(run, chunk.data, chunk.count);
  if (!chunk.data || !bytes)
    return run_observe(run, NULL, chunk.count);
  void *copy;
  TRY(memory_allocate(NULL, bytes, &copy));
  Status status = memory_fetch(run->plan->device, copy, chunk.data, bytes, run->stream);
  return memory_free(NULL, copy, status == OK ? run_observe(run, copy, chunk.count) : status);
}

static unsigned expected_passes(const Run *run) {
  return run->plan->job.stages - 1 +
         MAX(run->plan->job.passes,
             run->pass + 1 + search_needs_another_pass(&run->plan->accumulator.search));
}

void run_report_reading(void *context, uint64_t file_bytes) {
  const Run *run = context;
  if (run->file_bytes && run->options.progress && !run->is_repeat)
    run->options.progress(run->options.progress_context,
                          (run->plan->job.stage + run->pass) * run->file_bytes +
                              MIN(file_bytes, run->file_bytes),
                          expected_passes(run) * run->file_bytes);
}

static void report_progress(Run *run, uint64_t count) {
  const Job *job = &run->plan->job;
  uint64_t size = job->op->reads == READS_INPUT ? job_element_bytes(job)
                                                : arrays_row_bytes(&job->arrays),
           total;
  if (run->items.count == UNKNOWN_COUNT ||
      __builtin_mul_overflow(run_share(run).count, size * expected_passes(run), &total))
    total = 0;
  run->bytes_done += count * size;
  if (size && run->options.progress && !run->file_bytes)
    run->options.progress(run->options.progress_context,
                          run->bytes_done + total / expected_passes(run) * job->stage, total);
}

static Status take_slice(Run *run, Chunk chunk) {
  Accumulator *accumulator = &run->plan->accumulator;
  bool is_last_pass = run->pass + 1 == run->plan->job.passes;
  accumulator->position = chunk.first;
  accumulator_aim(accumulator, chunk.operands);
  if (!run->finds_carry)
    TRY(array_output_aim(&run->array, chunk.count, &run->reference));
  // Getting ready is no part of the kernels' time.
  if (run->plan->device && !run->is_repeat && is_last_pass)
    TRY(accumulator_prepare(accumulator, chunk.data, chunk.count));
  TRY(stopwatch_start(&run->stopwatch));
  TRY(accumulator_add(accumulator, run->pass, chunk.data, chunk.count, run->stream));
  TRY(stopwatch_stop(&run->stopwatch));
  if (run->is_repeat)
    return OK;
  if (run->is_checked && !chunk.is_observed)
    TRY(observe_chunk(run, chunk));
  if (run->finds_carry)
    return OK;
  if (is_last_pass)
    TRY(array_output_deliver(&run->array, (Share){chunk.first, chunk.count}, &run->reference));
  report_progress(run, chunk.count);
  return OK;
}

// The rows of a chunk may take more room than the chunk.
static Status take_chunk(Run *run, Chunk rest) {
  do {
    Chunk slice = rest;
    TRY(interrupt_check());
    slice.count = MIN(rest.count, run->array.most_items);
    TRY(take_slice(run, slice));
    if (rest.data)
      rest.data = (const char *)rest.data + slice.count * type_size(run->plan->job.type);
    rest.first += slice.count;
    rest.count -= slice.count;
  } while (rest.count);
  return OK;
}

static Status make_pass(Run *run) {
  run->reference.position = run_share(run).first;
  TRY(run->feed->start(run));
  for (;;) {
    Chunk chunk;
    bool has_chunk = false;
    TRY(run->feed->next(run, &chunk, &has_chunk));
    if (!has_chunk)
      return OK;
    TRY(take_chunk(run, chunk));
  }
}

// The reference may need more passes than what it checks, or fewer.
static Status end_search_pass(Run *run, bool *goes_on) {
  bool reference_goes_on = false;
  TRY(stopwatch_start(&run->stopwatch));
  TRY(search_end_pass(&run->plan->accumulator.search, run->stream, goes_on));
  TRY(stopwatch_stop(&run->stopwatch));
  if (run->is_checked && !run->is_repeat)
    TRY(search_end_pass(&run->reference.search, NULL, &reference_goes_on));
  *goes_on |= reference_goes_on;
  return OK;
}

static Status make_passes(Run *run) {
  const Job *job = &run->plan->job;
  for (run->pass = 0; run->pass + 1 < job->passes; run->pass++) {
    TRY(make_pass(run));
    TRY(finish_pass(&run->plan->accumulator, run->options.team, run->stream));
    if (run->is_checked && !run->is_repeat)
      TRY(finish_pass(&run->reference, run->options.team, NULL));
  }
  for (bool goes_on = true; goes_on; run->pass++) {
    TRY(make_pass(run));
    goes_on = search_is_used(&run->plan->accumulator.search);
    if (goes_on)
      TRY(end_search_pass(run, &goes_on));
  }
  return OK;
}

static Status find_carry(Run *run) {
  const Team *team = run->options.team;
  TRY(carry_resume(&run->plan->accumulator, NULL, run->stream));
  if (run->is_checked)
    TRY(carry_resume(&run->reference, NULL, NULL));
  run->finds_carry = true;
  TRY(make_pass(run));
  run->finds_carry = false;
  TRY(carry_exchange(&run->plan->accumulator, team, run->items.count, run->stream, &run->carry));
  if (!run->is_checked)
    return OK;
  void *states = NULL;
  Status status = carry_exchange(&run->reference, team, run->items.count, NULL, &states);
  return memory_free(NULL, states,
                     status == OK ? carry_resume(&run->reference, states, NULL) : status);
}

// Leaves run->items as all that were taken.
static Status take_items(Run *run) {
  const Job *job = &run->plan->job;
  accumulator_reset(&run->plan->accumulator);
  if (run->carry)
    TRY(carry_resume(&run->plan->accumulator, run->carry, run->stream));
  TRY(make_passes(run));
  while (job->is_adaptive && !run->is_repeat && run->items.count) {
    Result *so_far;
    TRY(finish_to_result(&run->plan->accumulator, run->options.team, run->stream, &so_far));
    run->items = (Share){run->items.first + run->items.count, job->op->extend(job, so_far)};
    result_destroy(so_far);
    if (run->items.count)
      TRY(make_passes(run));
  }
  run->items = (Share){0, run->items.first + run->items.count};
  return OK;
}

static Status repeat(void *context) {
  Run *run = context;
  run->is_repeat = true;
  return take_items(run);
}

// The result also gets the reference's tolerances.
static Status compare(Result *result, const Result *expected) {
  Status status = result_compare(result, expected);
  if (status == MISMATCH)
    text_printf(&result->mismatch, "%s", error_message());
  for (size_t i = 0; i < expected->info.field_count; i++)
    result->fields[i].tolerance = expected->fields[i].tolerance;
  return result->mismatch.failed ? OUT_OF_MEMORY() : status;
}

static Status compare_with_reference(Run *run, Result **results, size_t count) {
  Result **expected = calloc(count, sizeof(Result *));
  Status status = expected ? finish_to_result(&run->reference, run->options.team, NULL, expected)
                           : OUT_OF_MEMORY();
  for (size_t i = 0; expected && i < count; i++) {
    Status own = expected[i] && status <= MISMATCH ? compare(results[i], expected[i]) : OK;
    status = MAX(status, own);
    result_destroy(expected[i]);
  }
  free(expected);
  return status;
}

// Arrays that ran together share the time by their sizes.
static Status describe(Run *run, Result **results) {
  Plan *plan = run->plan;
  size_t count = finish_result_count(&plan->accumulator);
  for (size_t i = 0; i < count; i++) {
    if (!results[i])
      continue;
    double share =
        count > 1 ? (double)results[i]->info.elements / (double)MAX(run->items.count, 1) : 1;
    results[i]->info.kernel_us = share * (run->stopwatch.microseconds + run->handover->kernel_us);
    if (run->feed->describe)
      TRY(run->feed->describe(run, i, results[i]));
  }
  Status verdict = run->is_checked ? compare_with_reference(run, results, count) : OK;
  if (verdict > MISMATCH)
    return verdict;
  if (run->feed->name_groups && job_names_groups(&plan->job))
    TRY(run->feed->name_groups(run, *results));
  if (!verdict || job_has_arrays(&plan->job)) {
    if (plan->job.op->describe)
      TRY(plan->job.op->describe(&plan->accumulator, run->stream, *results));
    TRY(array_output_describe(&run->array, *results));
  }
  for (size_t i = 0; i < count; i++)
    if (results[i])
      TRY(checks_judge(&plan->job, results[i]));
  return verdict && count == 1 ? FAIL(MISMATCH, "%s", text_string(&(*results)->mismatch)) : verdict;
}

static Status hand_over(Run *run) {
  Handover *handover = run->handover;
  handover->kernel_us += run->stopwatch.microseconds;
  outputs_free(&handover->fields);
  outputs_free(&handover->of_reference);
  handover->of_reference = (Outputs){0};
  TRY(finish_to_fields(&run->plan->accumulator, run->options.team, run->stream, &handover->fields,
                       &handover->groups));
  return run->is_checked ? finish_to_fields(&run->reference, run->options.team, NULL,
                                            &handover->of_reference, &handover->groups)
                         : OK;
}

static Status open_accumulators(Run *run) {
  Grouped *grouped = &run->plan->accumulator.grouped;
  if (job_has_arrays(&run->plan->job))
    TRY(accumulator_set_shape(&run->plan->accumulator, &run->shape));
  run->reference.axis = run->plan->accumulator.axis;
  if (!accumulator_has_groups(&run->plan->accumulator))
    return OK;
  grouped->is_shared_by_ranks = run->options.team;
  TRY(grouped_place_fields(grouped, NULL));
  if (!run->is_checked)
    return OK;
  TRY(grouped_expect_like(&run->reference.grouped, grouped));
  return grouped_place_fields(&run->reference.grouped, NULL);
}

static void open_searches(Run *run) {
  Outlook outlook = {run->items.count, .most_bytes = run->chunk_bytes, .pipe = run->pipe,
                     .team = run->options.team, .chooses_chunks = true};
  search_expect(&run->plan->accumulator.search, outlook);
  if (run->is_checked)
    search_expect(&run->reference.search, outlook);
}

static Status execute(Run *run, Result **result) {
  Plan *plan = run->plan;
  if (run->options.team && plan->job.state_bytes && !plan->job.op->merge && !plan->job.op->append)
    return FAIL(INVALID, "[%s] works in order, so ranks cannot share it",
                plan->job.op->section.name);
  if (run->is_checked)
    TRY(accumulator_create(&run->reference, &plan->job, NULL));
  if (plan->earlier)
    TRY(stage_take_over_fields(plan, run->is_checked ? &run->reference : NULL,
                               run->handover->groups, &run->handover->fields,
                               &run->handover->of_reference));
  TRY(run->feed->open(run));
  TRY(open_accumulators(run));
  open_searches(run);
  TRY(array_output_open(&run->array, plan, &run->options, &run->shape, run->input));
  TRY(stopwatch_open(&run->stopwatch, plan));
  if (run->options.team && plan->job.op->append)
    TRY(find_carry(run));
  TRY(take_items(run));
  TRY(array_output_drain(&run->array));
  TRY(stopwatch_finish(&run->stopwatch, run->options.repeat, repeat, run));
  if (!result)
    return hand_over(run);
  TRY(finish_to_result(&plan->accumulator, run->options.team, run->stream, result));
  return describe(run, result);
}

// `result` is NULL unless it is the last.
static Status run_stage(Plan *plan, Feed *feed, gpuprim_run_options options, Handover *handover,
                        Result **result) {
  Run run = {plan,
             feed,
             options,
             plan->launcher.stream,
             .is_checked = options.verify && (plan->job.op->reference || plan->job.op->groups),
             .handover = handover};
  if (plan->earlier)
    TRY(run_stage(plan->earlier, feed, options, handover, NULL));
  TRY(plan_enter(plan, NULL));
  accumulator_clear(&plan->accumulator);
  Status status = execute(&run, result);
  plan->accumulator.places = (Places){0};
  free(run.carry);
  accumulator_aim(&plan->accumulator, NULL);
  search_forget_run(&plan->accumulator.search);
  status = stopwatch_close(&run.stopwatch, feed->close ? feed->close(&run, status) : status);
  status = array_output_close(&run.array, accumulator_destroy(&run.reference, status));
  // The reference's copy is gone.
  if (plan->earlier && run.is_checked)
    plan->accumulator.is_stale = true;
  return finish_keep_if_sound(result, result ? finish_result_count(&plan->accumulator) : 0,
                              device_leave(plan->device, status));
}

Status run_plan(Plan *plan, Feed *feed, gpuprim_run_options options, Result **result) {
  Handover handover = {0};
  *result = NULL;
  Status status = run_stage(plan, feed, options, &handover, result);
  if (plan->earlier) {
    outputs_free(&handover.fields);
    outputs_free(&handover.of_reference);
  }
  return status;
}
