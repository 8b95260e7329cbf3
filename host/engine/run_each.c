#include "host/engine/run_each.h"

#include "host/engine/op.h"
#include "host/io/pairing.h"

// The results of a run wait in memory until it ends.
enum { MOST_PARTS_A_RUN = 1024, MOST_BYTES_A_RUN = 1 << 30, MOST_RESULT_BYTES = 256 << 20 };

typedef struct {
  Plan *plan;
  Input *input;
  gpuprim_run_options options;
  gpuprim_receiver *receiver;
  void *context;
} Series;

// Each part needs a range of its own if there is a pass to find it, and a time of its own if it is
// repeated.
static bool can_run_together(const Series *series) {
  const Job *job = &series->plan->job;
  return job->op->groups && !job_takes_arrays_singly(job) && job->passes == 1 &&
         job->channels <= 1 && !series->options.repeat;
}

// What a part's result takes. One that lacks the axes is read in vain, so it counts by its own
// size.
static Wide result_bytes(const Series *series, size_t part) {
  const Job *job = &series->plan->job;
  Shape shape;
  Groups groups;
  input_select(series->input, part);
  if (input_feed_shape(job, series->input, &shape) != OK ||
      groups_of(&groups, &job->grouping, &shape) != OK)
    return (Wide)series->input->chosen.count * 64;
  Wide bytes = 0;
  for (const Field *field = job->fields; field < job->fields + job->slot_count; field++)
    bytes +=
        field->name ? (Wide)field_group_bytes(field) * (field->is_shared ? 1 : groups.count) : 0;
  return bytes;
}

// A text or a PNG has warnings that must stay with it, and a pipe may be too long to wait for.
static bool can_follow_others(const Part *part) {
  return part->seeks || (part->name && !part_is_piped(part));
}

// Then the parts of all streams can follow one another, side by side.
static bool has_even_partners(const Series *series, size_t part) {
  const NamedInputs *named = series->input->named;
  bool are_even = pairing_is_even(series->input, part);
  for (unsigned i = 0; are_even && named && i < named->count; i++)
    are_even = can_follow_others(&named->items[i].stream->parts.items[part]) &&
               !config_find(named->items[i].config, "input.shape");
  return are_even;
}

static size_t count_together(const Series *series, size_t first, size_t most) {
  Wide bytes = 0, results = 0;
  size_t count = 0;
  for (; can_run_together(series) && count < MIN(most, MOST_PARTS_A_RUN); count++) {
    const Part *part = &series->input->parts.items[first + count];
    if (!can_follow_others(part) || part->count == UNKNOWN_COUNT || part->unread ||
        !has_even_partners(series, first + count))
      break;
    bytes += (Wide)part->count * job_element_bytes(&series->plan->job);
    results += result_bytes(series, first + count);
    if (bytes > MOST_BYTES_A_RUN || results > MOST_RESULT_BYTES)
      break;
  }
  return MAX(count, 1);
}

// Without a result, the part lacks the axes.
static Status deliver(const Series *series, size_t part, const Result *result) {
  const Job *job = &series->plan->job;
  Output *output = series->options.output;
  input_select(series->input, part);
  if (!result) {
    Shape shape;
    (void)input_feed_shape(job, series->input, &shape);
    TRY(output_add_skipped(output, series->input, error_message()));
    return series->receiver(series->context, part, INVALID, NULL);
  }
  if (result->mismatch.size)
    return series->receiver(series->context, part, FAIL(MISMATCH, "%s", result->mismatch.data),
                            result);
  if (output && !job_has_arrays(job))
    TRY(output_add(output, result, series->input));
  return series->receiver(series->context, part, OK, result);
}

static Status run_parts(const Series *series, size_t first, size_t count, Result **results) {
  const Job *job = &series->plan->job;
  Shape shape;
  input_select_several(series->input, first, count);
  if (count == 1) {
    TRY(input_feed_measure(job, series->input, &series->options));
    if (input_feed_shape(job, series->input, &shape) != OK)
      return OK;
  }
  InputFeed feed = input_feed(series->input, count > 1);
  Status status = run_plan(series->plan, &feed.feed, series->options, results);
  if (status == MISMATCH && count == 1 && !(*results)->mismatch.size)
    text_printf(&(*results)->mismatch, "%s", error_message());
  return status != MISMATCH ? status : count == 1 ? text_check(&(*results)->mismatch) : OK;
}

Status run_each(Plan *plan, Input *input, size_t first, size_t count, gpuprim_run_options options,
                gpuprim_receiver *receiver, void *context) {
  Series series = {plan, input, options, receiver, context};
  for (size_t end = first + count; first < end; first += count) {
    Result *results[MOST_PARTS_A_RUN];
    count = count_together(&series, first, end - first);
    memset((void *)results, 0, count * sizeof(Result *));
    Status status = run_parts(&series, first, count, results);
    for (size_t i = 0; i < count; i++) {
      status = status == OK ? deliver(&series, first + i, results[i]) : status;
      result_destroy(results[i]);
    }
    TRY(status);
  }
  return OK;
}
