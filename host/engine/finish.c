#include "host/engine/finish.h"

#include "host/engine/group_results.h"
#include "host/engine/op.h"
#include "host/engine/workspace.h"

#include <inttypes.h>
#include <stdlib.h>

// A state on the host, as ranks exchange it.
typedef struct {
  uint64_t count;
  _Alignas(max_align_t) char state[];
} Snapshot;

static void merge_snapshots(const void *context, void *into, const void *other) {
  const Job *job = context;
  ((Snapshot *)into)->count += ((const Snapshot *)other)->count;
  if (job->state_bytes)
    job->op->merge(job, ((Snapshot *)into)->state, ((const Snapshot *)other)->state);
}

// That of the whole team. Free it even if this fails.
static Status take_snapshot(const Accumulator *accumulator, const Team *team, CUstream stream,
                            Snapshot **snapshot) {
  size_t state_bytes = accumulator->job->state_bytes;
  if (!(*snapshot = calloc(1, sizeof **snapshot + state_bytes)))
    return OUT_OF_MEMORY();
  (*snapshot)->count = accumulator->count;
  // With `append`, the last rank's state has all the others in it.
  bool takes_part = !team || accumulator->job->op->merge || team->rank + 1 == team->ranks;
  if (state_bytes && !accumulator->fresh && takes_part && accumulator->axis.inner == 1)
    TRY(memory_fetch(accumulator_device(accumulator), (*snapshot)->state, accumulator->state,
                     state_bytes, stream));
  if (accumulator->job->op->append)
    return team_add(team, *snapshot, (sizeof **snapshot + state_bytes) / sizeof(uint64_t));
  return team_combine(team, *snapshot, sizeof **snapshot + state_bytes, merge_snapshots,
                      accumulator->job);
}

Status finish_pass(Accumulator *accumulator, const Team *team, CUstream stream) {
  if (!team)
    return OK;
  Snapshot *snapshot;
  Status status = take_snapshot(accumulator, team, stream, &snapshot);
  if (status == OK)
    status = memory_put(accumulator_device(accumulator), accumulator->state, snapshot->state,
                        accumulator->job->state_bytes, stream);
  free(snapshot);
  return status;
}

static Status check_count(const Job *job, uint64_t count) {
  if (job->channels && count % job->channels)
    return FAIL(
        INVALID,
        "%" PRIu64
        " elements do not divide into %u channels: check %s.channels, input.type and input.offset",
        count, job->channels, job->op->section.name);
  return OK;
}

// The last field becomes the member `exact` of the field that it belongs to, unless it is all null.
static void attach_exact(Result *result, const char *owner) {
  const gpuprim_field *last = &result->fields[--result->info.field_count];
  free((void *)last->axes);
  uint64_t nulls = 0;
  while (nulls < last->length && ((const Wide *)last->values)[nulls] == NULL_WHOLE)
    nulls++;
  if (nulls == last->length)
    free((void *)last->values);
  else
    ((gpuprim_field *)result_field(result, owner))->exact = last->values;
}

static bool is_shown(const Field *declared) { return declared->name && declared->use == SHOWN; }

static void attach_exact_fields(const Job *job, Result *result) {
  for (size_t slot = job->slot_count; slot--;)
    if (job->fields[slot].exact_of)
      attach_exact(result, job->fields[slot].exact_of);
}

static Status add_fields(const Job *job, Outputs outputs, Result *result) {
  for (size_t slot = 0; slot < job->slot_count; slot++)
    if (is_shown(&job->fields[slot]))
      TRY(result_add(result, job->fields[slot], &outputs.fields[slot]));
  unsigned nulls = job->op->finish ? job->op->finish(job, &outputs) : 0;
  gpuprim_field *field = result->fields;
  for (const Field *declared = job->fields; declared < job->fields + job->slot_count;
       declared++, nulls /= 2) {
    if (is_shown(declared) && nulls % 2)
      field->type = GPUPRIM_FIELD_NULL;
    field += is_shown(declared);
  }
  attach_exact_fields(job, result);
  return OK;
}

static Status start_result(const Job *job, uint64_t count, Result **result) {
  TRY(result_create(result));
  uint64_t elements = count * job->elements_per_item;
  (*result)->info = (gpuprim_result_info){
      sizeof(gpuprim_result_info),
      job->op->section.name,
      type_name(job_has_operands(job) ? job->input.variables.types[0] : job->type),
      elements,
      elements * job_element_bytes(job),
      .left_out = UINT64_MAX};
  warnings_add_all(&(*result)->warnings, &job->warnings);
  return OK;
}

static Status make_result(const Job *job, const Snapshot *snapshot, Result **result) {
  TRY(check_count(job, snapshot->count));
  TRY(start_result(job, snapshot->count, result));
  TRY(add_fields(job, (Outputs){snapshot->state, snapshot->count, {0}}, *result));
  if (job->op->annotate)
    job->op->annotate(job, snapshot->state, *result);
  return OK;
}

static bool counts_outside(const Job *job, size_t slot) {
  return job_has_cells(job) && (int)slot == job->totals.outside_slot;
}

static Status finish_shared_fields(const Job *job, Outputs *shared) {
  bool any = false;
  for (size_t slot = 0; slot < job->slot_count; slot++) {
    any |= job->fields[slot].is_shared && !counts_outside(job, slot);
    if (job->fields[slot].is_shared &&
        !(shared->fields[slot] = malloc(field_group_bytes(&job->fields[slot]))))
      return OUT_OF_MEMORY();
  }
  if (any)
    job->op->finish(job, shared);
  return OK;
}

// `outside` of the snapshot's elements belong to no group.
static Status make_result_of_range(const Job *job, const Snapshot *snapshot, uint64_t elements,
                                   uint64_t outside, GroupRange range, Outputs *fields,
                                   Result **result) {
  TRY(start_result(job, elements, result));
  Outputs shared = {snapshot->state, snapshot->count, {0}};
  Status status = finish_shared_fields(job, &shared);
  if (status == OK && job_has_cells(job) && job->totals.outside_slot >= 0)
    output_word(&shared, job->totals.outside_slot, 0, outside);
  if (status == OK)
    status = groups_fill_result(job, range, fields, &shared, *result);
  if (status == OK)
    attach_exact_fields(job, *result);
  if ((*result)->info.left_out != UINT64_MAX)
    (*result)->info.left_out -= outside;
  outputs_free(&shared);
  return status;
}

static Status make_result_of_array(const Grouped *grouped, size_t index, const Snapshot *snapshot,
                                   Outputs *fields, Result **result) {
  const GroupedArray *array = grouped_array(grouped, index);
  Groups groups;
  grouped_groups(grouped, array, &groups);
  return make_result_of_range(
      grouped->job, snapshot, grouped->is_open_ended ? snapshot->count : array->count, 0,
      (GroupRange){&groups.shape, array->first_group, grouped_array_count(grouped) == 1}, fields,
      result);
}

Status finish_check_one_result(const Accumulator *accumulator) {
  return finish_result_count(accumulator) > 1
             ? FAIL(INVALID,
                    "a call for several arrays keeps nothing of them: reset the plan first")
             : OK;
}

static Status check_groups(const Accumulator *accumulator, uint64_t count) {
  if (accumulator->grouped.is_callers)
    return FAIL(INVALID, "a compute call keeps nothing of its groups: use an update in its place");
  if (job_has_cells(accumulator->job) && !job_has_axes(accumulator->job))
    return check_count(accumulator->job, count);
  if (!accumulator_has_groups(accumulator))
    return FAIL(INVALID, "the shape of the groups is not known: update the plan first");
  return grouped_check_filled(&accumulator->grouped, count);
}

// `copy` is memory_fetch or memory_copy.
static Status inherit(const Accumulator *accumulator, uint64_t groups, const Outputs *outputs,
                      __typeof__(memory_copy) *copy, CUstream stream) {
  const Job *job = accumulator->job;
  const Inheritance *inherited = &accumulator->inherited;
  if (job->stage && groups != inherited->groups)
    return FAIL(INVALID, "the passes had different numbers of groups: give each the same data");
  for (size_t slot = 0; job->stage && groups && slot < job->slot_count; slot++)
    if (job->fields[slot].is_inherited && outputs->fields[slot] && inherited->outputs.fields[slot])
      TRY(copy(accumulator_device(accumulator), outputs->fields[slot],
               inherited->outputs.fields[slot], groups * field_group_bytes(&job->fields[slot]),
               stream));
  return OK;
}

static uint64_t group_count(const Accumulator *accumulator) {
  return job_has_cells(accumulator->job) ? accumulator->keyed.cells.groups
                                         : accumulator->grouped.groups;
}

Status finish_write_others(Accumulator *accumulator, const Outputs *outputs, CUstream stream) {
  TRY(search_write(&accumulator->search, outputs, stream));
  return inherit(accumulator, group_count(accumulator), outputs, memory_copy, stream);
}

// Free them even if this fails.
static Status fetch_fields(Accumulator *accumulator, const Snapshot *snapshot, const Team *team,
                           CUstream stream, Outputs *fields, uint64_t *outside) {
  *fields = (Outputs){0};
  TRY(check_groups(accumulator, snapshot->count));
  TRY(job_has_cells(accumulator->job)
          ? keyed_fetch(&accumulator->keyed, team, snapshot->count, stream, fields, outside)
          : grouped_fetch(&accumulator->grouped, team, stream, fields));
  TRY(search_fetch(&accumulator->search, fields, stream));
  return inherit(accumulator, group_count(accumulator), fields, memory_fetch, stream);
}

static Status make_result_of_cells(Accumulator *accumulator, const Snapshot *snapshot,
                                   const Team *team, CUstream stream, Result **result) {
  Outputs fields;
  Shape shape;
  uint64_t outside = 0;
  Status status = fetch_fields(accumulator, snapshot, team, stream, &fields, &outside);
  if (status == OK)
    status = keyed_group_shape(&accumulator->keyed, &shape);
  if (status == OK)
    status = make_result_of_range(accumulator->job, snapshot, snapshot->count, outside,
                                  (GroupRange){&shape, 0, true}, &fields, result);
  outputs_free(&fields);
  return status;
}

// A job without axes has a result even if nothing has come.
static Status expect_nothing(Accumulator *accumulator) {
  if (!accumulator->job->has_only_boxes || job_has_axes(accumulator->job) ||
      accumulator_has_groups(accumulator))
    return OK;
  TRY(grouped_expect(&accumulator->grouped, &(Shape){1, .lengths = {OPEN_LENGTH}}));
  return grouped_place_fields(&accumulator->grouped, NULL);
}

Status finish_end_pass(Accumulator *accumulator, CUstream stream, bool *goes_on) {
  TRY(accumulator_check(accumulator));
  if (!search_is_used(&accumulator->search))
    return OK;
  TRY(expect_nothing(accumulator));
  TRY(check_groups(accumulator, accumulator->count));
  TRY(search_end_pass(&accumulator->search, stream, goes_on));
  accumulator->position = *goes_on ? 0 : accumulator->position;
  return OK;
}

static Status make_results_of_groups(Accumulator *accumulator, const Snapshot *snapshot,
                                     const Team *team, CUstream stream, Result **results) {
  Grouped *grouped = &accumulator->grouped;
  Outputs fields;
  Status status = fetch_fields(accumulator, snapshot, team, stream, &fields, NULL);
  for (size_t i = 0; status == OK && i < grouped_array_count(grouped); i++)
    if (!grouped_array(grouped, i)->is_skipped)
      status = make_result_of_array(grouped, i, snapshot, &fields, &results[i]);
  outputs_free(&fields);
  return status;
}

static bool is_by_groups(const Accumulator *accumulator) {
  return !job_is_flat(accumulator->job) || accumulator_has_groups(accumulator);
}

Status finish_keep_if_sound(Result **results, size_t count, Status so_far) {
  for (size_t i = 0; i < count; i++)
    result_keep_if_sound(&results[i], so_far);
  return so_far;
}

Status finish_to_result(Accumulator *accumulator, const Team *team, CUstream stream,
                        Result **result) {
  Snapshot *snapshot;
  for (size_t i = 0; i < finish_result_count(accumulator); i++)
    result[i] = NULL;
  TRY(accumulator_check(accumulator));
  TRY(expect_nothing(accumulator));
  Status status = take_snapshot(accumulator, team, stream, &snapshot);
  if (status == OK)
    status = job_has_cells(accumulator->job)
                 ? make_result_of_cells(accumulator, snapshot, team, stream, result)
             : is_by_groups(accumulator)
                 ? make_results_of_groups(accumulator, snapshot, team, stream, result)
                 : make_result(accumulator->job, snapshot, result);
  free(snapshot);
  return finish_keep_if_sound(result, finish_result_count(accumulator), status);
}

Status finish_to_fields(Accumulator *accumulator, const Team *team, CUstream stream,
                        Outputs *fields, uint64_t *groups) {
  const Job *job = accumulator->job;
  Snapshot *snapshot;
  *fields = (Outputs){0};
  TRY(expect_nothing(accumulator));
  Status status = take_snapshot(accumulator, team, stream, &snapshot);
  if (status == OK)
    status = fetch_fields(accumulator, snapshot, team, stream, fields, &(uint64_t){0});
  free(snapshot);
  TRY(status);
  return job->op->groups->derive(job, NULL, fields, *groups = group_count(accumulator), NULL);
}

static Status copy_group_fields(Accumulator *accumulator, const Outputs *outputs, CUstream stream) {
  Grouped *grouped = &accumulator->grouped;
  const Job *job = accumulator->job;
  TRY(grouped_settle(grouped, stream));
  TRY(finish_write_others(accumulator, &grouped->outputs, stream));
  TRY(grouped_derive(grouped, stream));
  for (size_t slot = 0; slot < job->slot_count; slot++)
    if (outputs->fields[slot] && !job->fields[slot].is_shared)
      TRY(memory_copy(grouped_device(grouped), outputs->fields[slot], grouped->outputs.fields[slot],
                      grouped->groups * field_group_bytes(&job->fields[slot]), stream));
  return OK;
}

static Status write_cell_fields(Accumulator *accumulator, Outputs outputs, CUstream stream) {
  const Job *job = accumulator->job;
  Keyed *keyed = &accumulator->keyed;
  TRY(keyed_write(keyed, &outputs, stream));
  TRY(finish_write_others(accumulator, &outputs, stream));
  return job->op->groups->derive
             ? job->op->groups->derive(job, keyed->launcher, &outputs, keyed->cells.groups, stream)
             : OK;
}

// Leaves only the fields that come from the state of the whole array in `outputs`.
static Status write_group_fields(Accumulator *accumulator, Outputs *outputs, CUstream stream) {
  const Job *job = accumulator->job;
  bool any = false;
  for (size_t slot = 0; slot < job->slot_count; slot++)
    any |= outputs->fields[slot] && (!job->fields[slot].is_shared || counts_outside(job, slot));
  if (!any)
    return OK;
  TRY(finish_check_one_result(accumulator));
  TRY(expect_nothing(accumulator));
  TRY(check_groups(accumulator, accumulator->count));
  TRY(job_has_cells(job) ? write_cell_fields(accumulator, *outputs, stream)
                         : copy_group_fields(accumulator, outputs, stream));
  for (size_t slot = 0; slot < job->slot_count; slot++)
    if (!job->fields[slot].is_shared || counts_outside(job, slot))
      outputs->fields[slot] = NULL;
  return OK;
}

Status finish_group_shape(Accumulator *accumulator, Shape *shape) {
  shape->rank = 0;
  if (!is_by_groups(accumulator))
    return OK;
  TRY(finish_check_one_result(accumulator));
  TRY(expect_nothing(accumulator));
  TRY(check_groups(accumulator, accumulator->count));
  if (job_has_cells(accumulator->job))
    return keyed_group_shape(&accumulator->keyed, shape);
  Groups groups;
  grouped_groups(&accumulator->grouped, grouped_array(&accumulator->grouped, 0), &groups);
  *shape = groups.shape;
  return OK;
}

static bool wants_any(const Job *job, const Outputs *outputs) {
  bool any = false;
  for (size_t slot = 0; slot < job->slot_count; slot++)
    any |= outputs->fields[slot] != NULL;
  return any;
}

Status finish_in_place(Accumulator *accumulator, Outputs *outputs, CUstream stream) {
  const Job *job = accumulator->job;
  TRY(accumulator_check(accumulator));
  TRY(is_by_groups(accumulator) ? write_group_fields(accumulator, outputs, stream)
                                : check_count(job, accumulator->count));
  if (!wants_any(job, outputs))
    return OK;
  // Only a batch empties a fresh state. Beside groups, only an earlier pass uses it.
  if (accumulator->fresh && (job->passes > 1 || !is_by_groups(accumulator)))
    TRY(accumulator_add(accumulator, 0, NULL, 0, stream));
  outputs->state = accumulator->state;
  outputs->count = accumulator->count;
  if (!accumulator->launcher) {
    job->op->finish(job, outputs);
    return OK;
  }
  TRY(workspace_update_table(accumulator->launcher, job, stream));
  return job->op->launch_finish(job, accumulator->launcher, *outputs, stream);
}
