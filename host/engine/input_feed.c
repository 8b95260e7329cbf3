#include "host/array/offsets.h"
#include "host/engine/feeds.h"
#include "host/io/group_names.h"
#include "host/io/input_shape.h"
#include "host/io/meanings.h"

#include <stdlib.h>

// Text that is no longer is read twice if that tells its shape before any work.
enum { SMALL_TEXT_BYTES = 64 << 10 };
// Longer lists get memory only for the elements that there are.
enum { SHORT_LIST = 1 << 16 };

static Input *input_of(const Run *run) { return ((InputFeed *)run->feed)->input; }

static Status check_parts(const Job *job, const Input *input) {
  const Variables *wanted = &job->input.variables;
  Variables given;
  TRY(input_variables(input, &given));
  bool has_offsets = input->named && input->named->has_offsets;
  if (given.count != wanted->count || has_offsets != (job->grouping.kind == BY_OFFSETS))
    return FAIL(INVALID, "the input was opened for a config that uses other names");
  for (unsigned i = 0; i < given.count; i++)
    if (given.meanings[i] != wanted->meanings[i])
      return FAIL(INVALID, "%s is not of the kind that the plan is for: numbers, text or times",
                  given.names[i]);
    else if (given.types[i] != wanted->types[i] || strcmp(given.names[i], wanted->names[i]) != 0)
      return FAIL(INVALID, "the input%s%s holds %s, but the plan is for %s",
                  given.count > 1 ? " " : "", given.count > 1 ? given.names[i] : "",
                  type_name(given.types[i]), type_name(wanted->types[i]));
  return job->channels ? input_check_channels(input, job->channels) : OK;
}

Status input_feed_shape(const Job *job, const Input *input, Shape *shape) {
  Groups groups;
  if (job->arrays.along.setting) {
    TRY(input_shape(input, job->config, shape));
    return grouping_axis_layout(&job->arrays.along, shape, &(AxisLayout){0});
  }
  // Positions in one part are also told as indices.
  if (job->arrays.is_sparse && input->chosen.part_count == 1)
    return input_shape(input, job->config, shape);
  if (!job_has_axes(job))
    return job_has_operands(job) ? input_shape(input, job->config, shape)
                                 : input_shape_of_flat(input->chosen.count, job->config, shape);
  TRY(input_shape(input, job->config, shape));
  if (shape_is_open(shape) && !grouping_reduces_first_axis(&job->grouping, shape->rank))
    return FAIL(INVALID, "the length of the first axis is not known");
  return groups_of(&groups, &job->grouping, shape);
}

// Flat inputs can go side by side until one ends. Any other must know which are broadcast.
static bool broadcasts_blindly(const Job *job, const Input *input) {
  Shaped shapes[MOST_INPUTS];
  bool any_open = false, all_flat = true, any_small = false;
  if (!job_has_operands(job) || input_shapes(input, job->config, shapes) != OK)
    return false;
  for (unsigned i = 0; i < input->named->count; i++) {
    const Input *stream = input->named->items[i].stream;
    bool is_open = stream->chosen.count == UNKNOWN_COUNT;
    any_open |= is_open;
    all_flat &= shapes[i].shape.rank <= 1 && !(is_open && !shape_is_open(&shapes[i].shape));
    any_small |= is_open && source_file_size(stream->chosen.parts->source) <= SMALL_TEXT_BYTES;
  }
  return any_open &&
         (!all_flat || (any_small && input->named->stream_count - input->named->has_offsets > 1));
}

static bool shares_a_pipe(const Input *input) {
  for (unsigned i = 1; input_stream(input, i); i++)
    for (unsigned k = 0; k < i; k++) {
      const Part *a = input_stream(input, i)->chosen.parts,
                 *b = input_stream(input, k)->chosen.parts;
      if (part_is_piped(a) && a->source == b->source)
        return true;
    }
  return false;
}

// NULL if the job can start without knowing the input's length.
static const char *why_length_is_needed(const Job *job, const Input *input,
                                        const gpuprim_run_options *options) {
  Shape shape;
  if (broadcasts_blindly(job, input))
    return "broadcasting needs the lengths of the inputs";
  if (input->chosen.count != UNKNOWN_COUNT)
    return NULL;
  if (job_reads_axes(job) && input_feed_shape(job, input, &shape) != OK)
    return "the groups need the input's length, which input.shape can also give";
  return job_has_arrays(job) && !job->arrays.is_sparse && options->output && input->is_one_part
             ? "the output needs the length of each part"
             : NULL;
}

Status input_feed_measure(const Job *job, Input *input, const gpuprim_run_options *options) {
  uint64_t chunk_bytes = input->chunk_bytes ? input->chunk_bytes : FILE_CHUNK_BYTES;
  if (options->team && input_pipe(input))
    return FAIL(INVALID, "%s: a pipe cannot be shared among ranks: give a file that all can read",
                input_pipe(input));
  const char *length_reason = why_length_is_needed(job, input, options);
  const char *reason = job->passes > 1        ? job->passes_reason
                       : job->stages > 1      ? "an aggregate stands inside another"
                       : shares_a_pipe(input) ? "two inputs read it"
                                              : length_reason;
  if (reason || job_has_quantiles(job) || job->lists.most > SHORT_LIST)
    TRY(input_hold_pipes(input, chunk_bytes));
  if (reason && input_pipe(input))
    return FAIL(INVALID,
                "%s: a pipe of over %s bytes cannot be read twice (raise input.chunk, or save it "
                "to a file): %s",
                input_pipe(input), numeral_of_whole(chunk_bytes).text, reason);
  bool sizes_lists = job->lists.most > SHORT_LIST && !input_pipe(input);
  return options->team || length_reason || sizes_lists ? input_measure(input, options) : OK;
}

// Only the boxes of one input can take elements in Fortran order, where the order matters. Gives
// how many elements there are.
static Status expect_chosen(Run *run, const Input *input, bool is_grouped, uint64_t *count) {
  const Job *job = &run->plan->job;
  Shape shape;
  if (job_has_operands(job) || job_has_arrays(job) ||
      ((job_has_cells(job) || job->stages > 1) && job->needs_order))
    input_put_in_order(input);
  TRY(input_feed_shape(job, input, &shape));
  if (!shape.is_fortran && (job->needs_order || job_has_axes(job)))
    input_put_in_order(input);
  *count = job_has_operands(job) ? shape_count(&shape, 0) : input->chosen.count;
  if (job_has_arrays(job))
    run->shape = shape;
  if (job_has_arrays(job) && !job->arrays.is_sparse && !job->arrays.along.setting)
    shape_set(&run->shape, 1, count);
  return is_grouped ? plan_expect(run->plan, &shape) : OK;
}

static Status give_offsets(Run *run, Type type, const Text *given) {
  uint64_t count = given->size / type_size(type);
  // A column of a table may be shorter than the others.
  while (type == F64 && count && isnan(scalar_at(F64, given->data, count - 1).real))
    count--;
  int64_t *offsets;
  TRY(offsets_check(run->plan->job.grouping.setting, type, given->data, count, run->items.count));
  TRY(offsets_widen(type, given->data, count, &offsets));
  Status status = keyed_set_offsets(&run->plan->accumulator.keyed, offsets, count, OFFSETS_ON_HOST,
                                    run->stream);
  if (status == OK && run->is_checked)
    status = keyed_set_offsets(&run->reference.keyed, offsets, count, OFFSETS_ON_HOST, NULL);
  free(offsets);
  return status;
}

static Status load_offsets(Run *run, const Input *input) {
  const Input *stream = input->named->items[input->named->count].stream;
  Text given = {0};
  Type type;
  if (run->plan->job.input.offset_type != I64)
    return FAIL(INVALID, "offsets from a file need a plan that was made for that input");
  TRY(input_type(stream, &type));
  Status status = input_load(stream, UNKNOWN_COUNT, &given);
  if (status == OK)
    status = give_offsets(run, type, &given);
  text_free(&given);
  return status;
}

static size_t index_of(const Input *input, const Part *part) {
  return (size_t)(part - input->parts.items);
}

static Status expect_each(Run *run, Input *input) {
  Span span = input->chosen;
  Status status = OK;
  for (size_t i = 0; status == OK && i < span.part_count; i++) {
    input_select(input, index_of(input, span.parts) + i);
    if ((status = expect_chosen(run, input, true, &(uint64_t){0})) == INVALID)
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
  if (!job->stage)
    TRY(input_start_dictionaries(input, &job->code.texts));
  TRY(input_feed_measure(job, input, &run->options));
  run->items = (Share){0, input->chosen.count};
  run->chunk_bytes = input->chunk_bytes;
  run->pipe = input_pipe(input);
  run->input = input;
  TRY(feed->is_each ? expect_each(run, input)
                    : expect_chosen(run, input, job_needs_shape(job), &run->items.count));
  feed->span = input->chosen;
  run->file_bytes = input->chosen.count == UNKNOWN_COUNT ? input_file_bytes(input) : 0;
  if (job->grouping.kind == BY_OFFSETS)
    TRY(load_offsets(run, input));
  if (job_has_operands(job))
    TRY(streams_open(&feed->streams, run, input, feed->is_each));
  return team_check_same(run->options.team, run->items.count,
                         "the inputs of the ranks differ in length");
}

// The reference of an array or of groups must take the chunks as the backend does.
static bool is_observed(const Run *run) {
  return run->is_checked && !job_has_arrays(&run->plan->job) &&
         !accumulator_has_groups(&run->plan->accumulator);
}

static uint64_t end_with_a_slab(void *context, uint64_t first, uint64_t end) {
  return grouped_boundary(&((Run *)context)->plan->accumulator.grouped, end, first + 1);
}

static Status start(Run *run) {
  if (((InputFeed *)run->feed)->streams)
    return streams_start(((InputFeed *)run->feed)->streams);
  Staging *staging = run->plan->stagings;
  const Input *input = input_of(run);
  Span span = input->chosen;
  ((InputFeed *)run->feed)->position = span.first = run_share(run).first;
  span.count = run_share(run).count;
  if ((run->is_repeat || (run->pass && !is_observed(run))) && staging_replay(staging))
    return OK;
  return staging_start(
      staging, (Delivery){span, input->chunk_bytes,
                          grouped_least_chunk(&run->plan->accumulator.grouped, input->chunk_bytes),
                          run->options.repeat, is_observed(run) ? run_observe : NULL,
                          end_with_a_slab, run_report_reading, run, 0});
}

static Status next_chunk(Run *run, Chunk *chunk, bool *has_chunk) {
  InputFeed *feed = (InputFeed *)run->feed;
  if (feed->streams)
    return streams_next(feed->streams, chunk, has_chunk);
  const Block *block;
  TRY(staging_next(run->plan->stagings, &block));
  if (!(*has_chunk = block != NULL))
    return OK;
  *chunk = (Chunk){block->elements, feed->position, block->count, .is_observed = is_observed(run)};
  feed->position += block->count;
  return OK;
}

// A key has a group even if `where` has left out all its rows.
static Status give_every_key_a_group(Accumulator *accumulator, uint64_t keys, CUstream stream) {
  TRY(keyed_begin(&accumulator->keyed, stream));
  return keyed_grow(&accumulator->keyed, (uint64_t[SURVEY_WORDS]){keys}, stream);
}

static Status next(Run *run, Chunk *chunk, bool *has_chunk) {
  TRY(next_chunk(run, chunk, has_chunk));
  if (*has_chunk || run->pass || !job_names_groups(&run->plan->job))
    return OK;
  uint64_t keys = dictionary_count(&input_of(run)->named->keys);
  TRY(give_every_key_a_group(&run->plan->accumulator, keys, run->stream));
  return run->is_checked ? give_every_key_a_group(&run->reference, keys, NULL) : OK;
}

static Status name_groups(Run *run, Result *result) {
  const NamedInputs *named = input_of(run)->named;
  return groups_name(result, &named->keys, named->every);
}

static Status describe(Run *run, size_t index, Result *result) {
  const InputFeed *feed = (InputFeed *)run->feed;
  Shape shape;
  if (feed->is_each)
    input_select(feed->input, index_of(feed->input, feed->span.parts) + index);
  // Only now is the length of text or of a pipe known.
  if (feed->span.count == UNKNOWN_COUNT && !feed->streams)
    TRY(input_shape_of_flat(result->info.elements, run->plan->job.config, &shape));
  result->info.generated = feed->input->generated;
  input_warn_of_lone_stack(feed->input, run->plan->job.config, &result->warnings);
  return input_describe(feed->input, &result->files, &result->warnings);
}

static Status close_input(Run *run, Status so_far) {
  Streams *streams = ((InputFeed *)run->feed)->streams;
  ((InputFeed *)run->feed)->streams = NULL;
  return streams ? streams_close(streams, so_far) : staging_stop(run->plan->stagings, so_far);
}

InputFeed input_feed(Input *input, bool is_each) {
  return (InputFeed){
      {open_input, start, next, describe, close_input, name_groups}, input, .is_each = is_each};
}
