#include "host/engine/feeds.h"
#include "host/io/input_shape.h"

static Input *input_of(const Run *run) { return ((InputFeed *)run->feed)->input; }

static Status check_parts(const Job *job, const Input *input) {
  Type type;
  TRY(input_type(input, &type));
  if (type != job->type)
    return FAIL(INVALID, "the input holds %s, but the plan is for %s", type_name(type),
                type_name(job->type));
  return job->channels ? input_check_channels(input, job->channels) : OK;
}

Status input_feed_shape(const Job *job, const Input *input, Shape *shape) {
  Groups groups;
  if (!job_has_groups(job))
    return input_shape_of_flat(input->chosen.count, job->config, shape);
  TRY(input_shape(input, job->config, shape));
  if (shape_is_open(shape) && !grouping_reduces_first_axis(&job->grouping, shape->rank))
    return FAIL(INVALID, "the length of the first axis is not known");
  return groups_of(&groups, &job->grouping, shape);
}

// NULL if the job can start without knowing the input's length.
static const char *why_length_is_needed(const Job *job, const Input *input,
                                        const gpuprim_run_options *options) {
  Shape shape;
  if (input->chosen.count != UNKNOWN_COUNT)
    return NULL;
  if (job_has_groups(job) && input_feed_shape(job, input, &shape) != OK)
    return "the groups need the input's length, which input.shape can also give";
  return job->array.name && options->output ? "the output needs the input's length" : NULL;
}

Status input_feed_measure(const Job *job, Input *input, const gpuprim_run_options *options) {
  uint64_t chunk_bytes = input->chunk_bytes ? input->chunk_bytes : FILE_CHUNK_BYTES;
  if (options->team && input_pipe(input))
    return FAIL(INVALID, "%s: a pipe cannot be shared among ranks: give a file that all can read",
                input_pipe(input));
  const char *length_reason = why_length_is_needed(job, input, options);
  const char *reason = job->passes > 1 ? job->passes_reason : length_reason;
  if (reason)
    TRY(input_hold_pipes(input, chunk_bytes));
  if (reason && input_pipe(input))
    return FAIL(INVALID,
                "%s: a pipe of over %s bytes cannot be read twice (raise input.chunk, or save it "
                "to a file): %s",
                input_pipe(input), numeral_of_whole(chunk_bytes).text, reason);
  return options->team || length_reason ? input_measure(input) : OK;
}

// Only groups can take elements in Fortran order, where the order matters.
static Status expect_chosen(Run *run, const Input *input, bool is_grouped) {
  const Job *job = &run->plan->job;
  Shape shape;
  TRY(input_feed_shape(job, input, &shape));
  if (!shape.is_fortran && (job->needs_order || job_has_groups(job)))
    input_put_in_order(input);
  return is_grouped ? grouped_expect(&run->plan->accumulator.grouped, &shape) : OK;
}

static size_t index_of(const Input *input, const Part *part) {
  return (size_t)(part - input->parts.items);
}

static Status expect_each(Run *run, Input *input) {
  Span span = input->chosen;
  Status status = OK;
  for (size_t i = 0; status == OK && i < span.part_count; i++) {
    input_select(input, index_of(input, span.parts) + i);
    if ((status = expect_chosen(run, input, true)) == INVALID)
      status = grouped_expect_skipped(&run->plan->accumulator.grouped, span.parts[i].count);
  }
  input_select_several(input, index_of(input, span.parts), span.part_count);
  return status;
}

static Status open_input(Run *run) {
  InputFeed *feed = (InputFeed *)run->feed;
  const Job *job = &run->plan->job;
  Input *input = feed->input;
  TRY(check_parts(job, input));
  TRY(input_feed_measure(job, input, &run->options));
  TRY(feed->is_each ? expect_each(run, input) : expect_chosen(run, input, job_has_groups(job)));
  feed->span = input->chosen;
  run->items = (Share){0, input->chosen.count};
  return team_check_same(run->options.team, run->items.count,
                         "the inputs of the ranks differ in length");
}

// The reference of an array or of groups must take the chunks as the backend does.
static bool is_observed(const Run *run) {
  return run->is_checked && !run->plan->job.array.name &&
         !accumulator_has_groups(&run->plan->accumulator);
}

static uint64_t end_with_a_slab(void *context, uint64_t first, uint64_t end) {
  return grouped_boundary(&((Run *)context)->plan->accumulator.grouped, end, first + 1);
}

static Status start(Run *run) {
  Staging *staging = &run->plan->staging;
  const Input *input = input_of(run);
  Span span = input->chosen;
  ((InputFeed *)run->feed)->position = span.first = run_share(run).first;
  span.count = run_share(run).count;
  if ((run->is_repeat || (run->pass && !is_observed(run))) && staging_replay(staging))
    return OK;
  return staging_start(
      staging,
      (Delivery){span, input->chunk_bytes,
                 grouped_least_chunk(&run->plan->accumulator.grouped, input->chunk_bytes),
                 run->options.repeat, is_observed(run) ? run_observe : NULL, end_with_a_slab, run});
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

static Status describe(Run *run, size_t index, Result *result) {
  const InputFeed *feed = (InputFeed *)run->feed;
  Shape shape;
  if (feed->is_each)
    input_select(feed->input, index_of(feed->input, feed->span.parts) + index);
  // Only now is the length of text or of a pipe known.
  if (feed->span.count == UNKNOWN_COUNT)
    TRY(input_shape_of_flat(result->info.elements, run->plan->job.config, &shape));
  result->info.generated = feed->input->generated;
  return input_describe(feed->input, &result->files, &result->warnings);
}

static Status close_input(Run *run, Status so_far) {
  return staging_stop(&run->plan->staging, so_far);
}

InputFeed input_feed(Input *input, bool is_each) {
  return (InputFeed){{open_input, start, next, describe, close_input}, input, .is_each = is_each};
}
