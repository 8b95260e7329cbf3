// The passes and the rounds of a search, on either backend.
#include "host/engine/quantiles/boxes.h"
#include "host/engine/quantiles/search_steps.h"
#include "host/engine/workspace.h"

#include <inttypes.h>
#include <stdlib.h>

#define EACH_VALUE(value, search)                                                                  \
  for (__typeof__(&*(search)->values) value = (search)->values; /* NOLINT: it is a declaration */  \
       (value) < (search)->values + search_job(search)->quantiles.count; (value)++)

static unsigned bits_of(const ValueSearch *value) { return value->value->wanted.format.bits; }

// A chunk may outgrow its limit to hold a slab, if a search would take more memory still.
static bool can_hold_slabs(const QuantileSearch *search) {
  const Job *job = search_job(search);
  Wide bytes = (Wide)search->grouped->largest_slab * job_element_bytes(job);
  return search->outlook.is_at_hand ||
         (search->outlook.chooses_chunks &&
          bytes <= MAX((Wide)search_room(search) * job->quantiles.count,
                       search_least_bytes(job, search->grouped->groups)));
}

void search_expect(QuantileSearch *search, Outlook outlook) {
  const Job *job = search_job(search);
  Grouped *grouped = search->grouped;
  search->outlook = outlook;
  search->is_expected = true;
  if (!job_has_quantiles(job) || job_has_cells(job) || !grouped->elements || grouped->is_open_ended)
    return;
  Groups groups;
  grouped_groups(grouped, grouped_array(grouped, 0), &groups);
  grouped->takes_quantiles = quantiles_suit_boxes(job, &groups) && can_hold_slabs(search);
}

void search_forget_run(QuantileSearch *search) {
  search->outlook.team = NULL;
  search->outlook.pipe = NULL;
}

void search_reset(QuantileSearch *search) {
  search->is_begun = search->is_current = false;
  search->passes = 0;
  search->seen = 0;
}

static bool brings_all(const QuantileSearch *search, uint64_t count) {
  return search->is_expected && !search->outlook.team && !search->is_begun &&
         count == search->outlook.elements;
}

Status search_prepare(QuantileSearch *search, uint64_t count) {
  if (!search_is_used(search) || search->is_begun)
    return OK;
  const JobQuantiles *quantiles = &search_job(search)->quantiles;
  bool is_all = brings_all(search, count);
  for (const OrderedValue *each = quantiles->items; each < quantiles->items + quantiles->count;
       each++)
    TRY(search_build(search, each, !is_all, is_all && search_samples(search, each, count)));
  return OK;
}

typedef Status BatchStep(QuantileSearch *search, ValueSearch *value, Batch batch, CUstream stream);

static Status in_batches(QuantileSearch *search, ValueSearch *value, BatchStep *step, Batch batch,
                         uint64_t count, CUstream stream) {
  for (; count; count -= batch.count) {
    batch.count = (unsigned)MIN(count, BATCH_MAX_COUNT);
    TRY(step(search, value, batch, stream));
    batch.data = (const char *)batch.data + batch.count * type_size(search_job(search)->type);
    batch.first += batch.count;
  }
  return OK;
}

static Status read_keys(QuantileSearch *search, ValueSearch *value, Batch batch, CUstream stream) {
  if (value->stage == COUNTS_DIGIT && !value->radix.groups)
    return OK;
  return search_launcher(search) ? search_launch_read(search, value, batch, stream)
                                 : search_read_on_cpu(search, value, &batch);
}

static Status add_bins_of_team(QuantileSearch *search, ValueSearch *value, CUstream stream) {
  const Device *device = grouped_device(search->grouped);
  uint64_t words = search_bins_used(&value->radix);
  void *copy;
  TRY(memory_allocate(NULL, words * sizeof(uint64_t), &copy));
  Status status = memory_fetch(device, copy, value->radix.bins, words * sizeof(uint64_t), stream);
  if (status == OK)
    status = team_add(search->outlook.team, copy, words);
  if (status == OK)
    status = memory_put(device, value->radix.bins, copy, words * sizeof(uint64_t), stream);
  return memory_free(NULL, copy, status);
}

static Status end_round(QuantileSearch *search, ValueSearch *value, CUstream stream) {
  if (search->outlook.team && value->radix.groups)
    TRY(add_bins_of_team(search, value, stream));
  if (!search_launcher(search))
    search_narrow_on_cpu(value);
  else if (value->radix.groups)
    TRY(search_launch_narrow(search, value, stream));
  value->radix.known += value->radix.digit;
  value->ranks = RANKS_ARE_SET;
  return OK;
}

static Status count_list(QuantileSearch *search, ValueSearch *value, CUstream stream) {
  value->stage = COUNTS_DIGIT;
  value->from = FROM_LIST;
  Status status = read_keys(search, value, (Batch){0}, stream);
  value->from = FROM_INPUT;
  return status;
}

// All rounds that are left.
static Status search_list(QuantileSearch *search, ValueSearch *value, CUstream stream) {
  value->active = UINT64_MAX;
  while (value->radix.known < bits_of(value)) {
    search_choose_digit(search, value, true);
    TRY(count_list(search, value, stream));
    TRY(end_round(search, value, stream));
  }
  return OK;
}

static Status start_counting(QuantileSearch *search, ValueSearch *value, CUstream stream) {
  value->stage = COUNTS_DIGIT;
  return search_lay_out(search, value, false, stream);
}

// On the CPU alone, two passes by all threads are quicker than keeping.
static bool can_keep_all(const QuantileSearch *search, const ValueSearch *value) {
  const Outlook *outlook = &search->outlook;
  return outlook->elements == UNKNOWN_COUNT ||
         (!outlook->is_at_hand && (search_launcher(search) || outlook->team) &&
          outlook->elements / team_ranks(outlook->team) <=
              search_room(search) / search_item_bytes(search, value));
}

static Status begin(QuantileSearch *search, bool has_all_keys, CUstream stream) {
  const Job *job = search_job(search);
  if (search->is_begun)
    return OK;
  if (!search->is_expected)
    search_expect(search, (Outlook){.elements = UNKNOWN_COUNT});
  EACH_VALUE(value, search) {
    value->value = &job->quantiles.items[value - search->values];
    value->from = FROM_INPUT;
    value->list = (KeyList){0};

    value->stage = can_keep_all(search, value) ? KEEPS_ALL : WAITS;
    if (value->stage == KEEPS_ALL)
      TRY(search_reserve_list(search, value, 0, 0, stream));
    else if (has_all_keys || !job_finds_groups(job))
      TRY(start_counting(search, value, stream));
  }
  search->is_begun = true;
  return OK;
}

static Status stop_keeping(QuantileSearch *search, ValueSearch *value, CUstream stream) {
  value->stage = WAITS;
  value->active = UINT64_MAX;
  if (!job_finds_groups(search_job(search))) {
    TRY(start_counting(search, value, stream));
    TRY(count_list(search, value, stream));
  }
  if (search->outlook.pipe && (value->stage == WAITS || value->radix.digit < bits_of(value)))
    return FAIL(INVALID,
                "%s: a pipe cannot be read twice, and exact quantiles would have to keep over "
                "%" PRIu64 " bytes of it: raise input.chunk, or save it to a file",
                search->outlook.pipe, search_room(search));
  return OK;
}

// Doubling bounds the copies.
static Status make_room(QuantileSearch *search, ValueSearch *value, uint64_t count,
                        CUstream stream) {
  const Job *job = search_job(search);
  const Outlook *outlook = &search->outlook;
  bool is_open = outlook->elements == UNKNOWN_COUNT;
  uint64_t needed = search->seen + count,
           most = search_room(search) / search_item_bytes(search, value),
           doubled = 2 * value->list.capacity,
           likely = is_open ? MIN(doubled, most)
                            : MAX(doubled, outlook->elements / team_ranks(outlook->team) + 1);
  if (is_open && needed > most)
    return stop_keeping(search, value, stream);
  if (needed > value->list.capacity)
    TRY(search_reserve_list(search, value, MAX(needed, likely), search->seen, stream));
  // The list may have been searched since the last chunk.

  value->radix =
      (RadixSearch){.groups = job_has_cells(job) ? search->keyed->cells.groups : MOST_CELLS};
  return job_has_axes(job) ? keyed_find_tiles(search->keyed) : OK;
}

// Then the rounds read the keys inside the brackets, or the input if those have missed.
static Status guide_by_sample(QuantileSearch *search, ValueSearch *value, Batch batch,
                              uint64_t count, CUstream stream) {
  Sampling sampling;
  TRY(workspace_borrow(search_launcher(search), &value->keys,
                       search_place_sampling(value->value, count, NULL, &sampling), stream));
  search_place_sampling(value->value, count, value->keys.memory, &sampling);
  TRY(search_launch_sample(search, value, batch.data, sampling, stream));
  value->list = sampling.sample;
  value->ranks = RANKS_OF_BRACKETS;
  TRY(search_list(search, value, stream));
  value->list = sampling.inside;
  value->list.stored = &value->radix.header->stored;
  TRY(in_batches(search, value, search_launch_bracket, batch, count, stream));
  TRY(search_launch_check(search, value, stream));
  value->radix.known = 0;
  value->from = FROM_LIST_IF_HIT;
  search_choose_digit(search, value, false);
  return OK;
}

static Status return_scratch(ValueSearch *value, CUstream stream, Status so_far) {
  so_far = workspace_return(&value->keys, stream, workspace_return(&value->bins, stream, so_far));
  value->keys.memory = value->bins.memory = NULL;
  return so_far;
}

static Status add_to_values(QuantileSearch *search, Batch batch, uint64_t count, CUstream stream) {
  EACH_VALUE(value, search) {
    if (value->stage == KEEPS_ALL)
      TRY(make_room(search, value, count, stream));
    if (value->stage != WAITS && value->stage != IS_FOUND)
      TRY(in_batches(search, value, read_keys, batch, count, stream));
  }
  search->seen += count;
  search->is_current = false;
  return OK;
}

static Status add_all(QuantileSearch *search, Batch batch, uint64_t count, CUstream stream) {
  TRY(begin(search, true, stream));
  EACH_VALUE(value, search) {
    if (search_samples(search, value->value, count))
      TRY(guide_by_sample(search, value, batch, count, stream));
  }
  for (bool goes_on = true; goes_on;) {
    TRY(add_to_values(search, batch, count, stream));
    TRY(search_end_pass(search, stream, &goes_on));
  }
  return OK;
}

static Status give_up_on_failure(QuantileSearch *search, CUstream stream, Status status) {
  EACH_VALUE(value, search) {
    if (status != OK)
      status = return_scratch(value, stream, status);
  }
  return status;
}

Status search_add(QuantileSearch *search, Batch batch, uint64_t count, CUstream stream) {
  if (!search_is_used(search) || search_is_over(search))
    return OK;
  const Launcher *launcher = search_launcher(search);
  if (brings_all(search, count)) {
    search->outlook.is_at_hand = true;
    return give_up_on_failure(search, stream, add_all(search, batch, count, stream));
  }
  if (launcher && launcher->captures.is_capturing && !search->outlook.is_at_hand)
    return FAIL(INVALID, "a graph cannot keep the values of updates for their quantiles: capture "
                         "a compute call");
  Status status = begin(search, false, stream);
  return give_up_on_failure(search, stream,
                            status == OK ? add_to_values(search, batch, count, stream) : status);
}

// Keeping is worth a wait only if a pass is dear.
static Status choose_next_stage(QuantileSearch *search, ValueSearch *value, CUstream stream) {
  search_choose_digit(search, value, false);
  if (search_launcher(search) && search->outlook.is_at_hand)
    return OK;
  uint64_t before = value->matches;
  TRY(memory_fetch(grouped_device(search->grouped), &value->matches, &value->radix.header->matches,
                   sizeof value->matches, stream));
  uint64_t matches = value->matches - before;
  if (value->radix.known + value->radix.digit == bits_of(value) ||
      matches > search_room(search) / search_item_bytes(search, value))
    return OK;
  value->stage = KEEPS_MATCHES;
  return search_reserve_list(search, value, matches, 0, stream);
}

static Status end_pass_of(QuantileSearch *search, ValueSearch *value, bool keeps_on,
                          CUstream stream) {
  if (value->stage == WAITS)
    return start_counting(search, value, stream);
  if (value->stage == KEEPS_ALL)
    TRY(search_lay_out(search, value, true, stream));
  TRY(value->stage == COUNTS_DIGIT ? end_round(search, value, stream)
                                   : search_list(search, value, stream));
  if (value->radix.known < bits_of(value))
    return choose_next_stage(search, value, stream);
  value->stage = keeps_on ? KEEPS_ALL : IS_FOUND;
  return return_scratch(value, stream, OK);
}

static bool all_are_at(const QuantileSearch *search, SearchStage stage) {
  bool all = search->is_begun;
  EACH_VALUE(value, search) { all = all && value->stage == stage; }
  return all;
}

bool search_is_over(const QuantileSearch *search) { return all_are_at(search, IS_FOUND); }

// While all keys are kept, more elements may follow a result.
static Status end_pass(QuantileSearch *search, CUstream stream, bool *goes_on) {
  TRY(begin(search, true, stream));
  bool keeps_on = all_are_at(search, KEEPS_ALL);
  if (search->passes && search->seen != search->length)
    return FAIL(INVALID,
                "the quantiles need the same elements in every pass, but the first had "
                "%" PRIu64 " and the latest %" PRIu64,
                search->length, search->seen);
  EACH_VALUE(value, search) {
    if (value->stage != IS_FOUND)
      TRY(end_pass_of(search, value, keeps_on, stream));
  }
  search->is_current = keeps_on || search_is_over(search);
  *goes_on = !search->is_current;
  search->length = search->seen;
  search->passes += !keeps_on;
  search->seen = keeps_on ? search->seen : 0;
  return OK;
}

Status search_end_pass(QuantileSearch *search, CUstream stream, bool *goes_on) {
  *goes_on = false;
  return search_is_used(search) && !search->is_current
             ? give_up_on_failure(search, stream, end_pass(search, stream, goes_on))
             : OK;
}

bool search_needs_another_pass(const QuantileSearch *search) {
  bool any = false;
  EACH_VALUE(value, search) {
    any = any || (search->is_begun && (value->stage == WAITS ||
                                       (value->stage == COUNTS_DIGIT &&
                                        value->radix.known + value->radix.digit < bits_of(value))));
  }
  return any;
}

static Status settle(QuantileSearch *search, CUstream stream) {
  if (search_needs_another_pass(search) || (search->passes && !search->is_current))
    return FAIL(INVALID, "the quantiles have more values than they may keep: raise input.chunk, or "
                         "give the updates again for as long as gpuprim_plan_end_pass asks");
  return search_end_pass(search, stream, &(bool){false});
}

static void finish_on_host(const RadixSearch *radix, const Quantiles *wanted,
                           const Outputs *outputs) {
  for (unsigned group = 0; group < radix->groups; group++)
    for (unsigned i = 0; i < wanted->count; i++)
      search_finish(outputs, wanted, radix, group, i);
}

Status search_write(QuantileSearch *search, const Outputs *outputs, CUstream stream) {
  if (!search_is_used(search))
    return OK;
  TRY(settle(search, stream));
  EACH_VALUE(value, search) {
    if (!search_launcher(search))
      finish_on_host(&value->radix, &value->value->wanted, outputs);
    else if (value->radix.groups)
      TRY(search_launch_finish(search, value, outputs, stream));
  }
  return OK;
}

Status search_fetch(QuantileSearch *search, const Outputs *fields, CUstream stream) {
  if (!search_is_used(search) || !search_launcher(search))
    return search_write(search, fields, stream);
  TRY(settle(search, stream));
  EACH_VALUE(value, search) {
    RadixSearch radix = value->radix;
    size_t bytes = search_place_targets(&radix, NULL);
    void *copy;
    TRY(memory_allocate(NULL, bytes, &copy));
    Status status =
        memory_fetch(grouped_device(search->grouped), copy, radix.header, bytes, stream);
    search_place_targets(&radix, copy);
    if (status == OK)
      finish_on_host(&radix, &value->value->wanted, fields);
    TRY(memory_free(NULL, copy, status));
  }
  return OK;
}
