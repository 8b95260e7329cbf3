#include "host/engine/feeds.h"

static Input *input_of(const Run *run) { return ((InputFeed *)run->feed)->input; }

static Status check_parts(const Job *job, const Input *input) {
  Type type;
  TRY(input_type(input, &type));
  if (type != job->type)
    return FAIL(INVALID, "the input holds %s, but the plan is for %s", type_name(type),
                type_name(job->type));
  if (job->channels)
    TRY(input_check_channels(input, job->channels));
  return job->needs_order ? input_check_order(input) : OK;
}

static Status deal_with_pipes(const Run *run, Input *input) {
  const Job *job = &run->plan->job;
  uint64_t chunk_bytes = input->chunk_bytes ? input->chunk_bytes : FILE_CHUNK_BYTES;
  if (run->options.team && input_pipe(input))
    return FAIL(INVALID, "%s: a pipe cannot be shared among ranks: give a file that all can read",
                input_pipe(input));
  bool needs_length =
      job->array.name && run->options.output && input->chosen.count == UNKNOWN_COUNT;
  if (job->passes == 1 && !needs_length)
    return OK;
  TRY(input_hold_pipes(input, chunk_bytes));
  if (input_pipe(input))
    return FAIL(INVALID,
                "%s: a pipe of over %s bytes cannot be read twice (raise input.chunk, or save it "
                "to a file): %s",
                input_pipe(input), numeral_of_whole(chunk_bytes).text,
                job->passes > 1 ? job->passes_reason : "the output needs the input's length");
  return OK;
}

static Status open_input(Run *run) {
  Input *input = input_of(run);
  TRY(check_parts(&run->plan->job, input));
  TRY(deal_with_pipes(run, input));
  if (run->options.team || (run->plan->job.array.name && run->options.output))
    TRY(input_measure(input));
  run->items = (Share){0, input->chosen.count};
  return team_check_same(run->options.team, run->items.count,
                         "the inputs of the ranks differ in length");
}

// The reference of an array must take the chunks as the backend does.
static bool is_observed(const Run *run) { return run->is_checked && !run->plan->job.array.name; }

static Status start(Run *run) {
  Staging *staging = &run->plan->staging;
  Span span = input_of(run)->chosen;
  ((InputFeed *)run->feed)->position = span.first = run_share(run).first;
  span.count = run_share(run).count;
  if ((run->is_repeat || (run->pass && !is_observed(run))) && staging_replay(staging))
    return OK;
  return staging_start(staging, (Delivery){span, input_of(run)->chunk_bytes, run->options.repeat,
                                           is_observed(run) ? run_observe : NULL, run});
}

static Status next(Run *run, Chunk *chunk, bool *has_chunk) {
  InputFeed *feed = (InputFeed *)run->feed;
  const Block *block;
  TRY(staging_next(&run->plan->staging, &block));
  if (!(*has_chunk = block != NULL))
    return OK;
  *chunk = (Chunk){block->elements, feed->position, block->count, is_observed(run)};
  feed->position += block->count;
  return OK;
}

static Status describe(Run *run, Result *result) {
  result->info.generated = input_of(run)->generated;
  return input_describe(input_of(run), &result->files, &result->warnings);
}

static Status close_input(Run *run, Status so_far) {
  return staging_stop(&run->plan->staging, so_far);
}

InputFeed input_feed(Input *input) {
  return (InputFeed){{open_input, start, next, describe, close_input}, input, 0};
}
