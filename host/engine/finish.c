#include "host/engine/finish.h"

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
  if (state_bytes && !accumulator->fresh)
    TRY(memory_fetch(accumulator_device(accumulator), (*snapshot)->state, accumulator->state,
                     state_bytes, stream));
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
  uint64_t nulls = 0;
  while (nulls < last->length && ((const Wide *)last->values)[nulls] == NULL_WHOLE)
    nulls++;
  if (nulls == last->length)
    free((void *)last->values);
  else
    ((gpuprim_field *)result_field(result, owner))->exact = last->values;
}

static Status add_fields(const Job *job, Outputs outputs, Result *result) {
  for (size_t slot = 0; slot < MOST_FIELDS; slot++)
    if (job->fields[slot].name)
      TRY(result_add(result, job->fields[slot], &outputs.fields[slot]));
  unsigned nulls = job->op->finish ? job->op->finish(job, &outputs) : 0;
  gpuprim_field *field = result->fields;
  for (const Field *declared = job->fields; declared < job->fields + MOST_FIELDS;
       declared++, nulls /= 2) {
    if (declared->name && nulls % 2)
      *field = (gpuprim_field){sizeof *field, field->name, GPUPRIM_FIELD_NULL, 1,
                               .values = field->values};
    if (declared->exact_of)
      attach_exact(result, declared->exact_of);
    field += declared->name != NULL;
  }
  return OK;
}

static Status make_result(const Job *job, const Snapshot *snapshot, Result **result) {
  TRY(check_count(job, snapshot->count));
  if (!(*result = calloc(1, sizeof **result)))
    return OUT_OF_MEMORY();
  uint64_t elements = snapshot->count * job->elements_per_item;
  (*result)->info = (gpuprim_result_info){
      sizeof(gpuprim_result_info),     job->op->section.name, type_name(job->type), elements,
      elements * type_size(job->type), .left_out = UINT64_MAX};
  warnings_add_all(&(*result)->warnings, &job->warnings);
  TRY(add_fields(job, (Outputs){snapshot->state, snapshot->count, {0}}, *result));
  if (job->op->annotate)
    job->op->annotate(job, snapshot->state, *result);
  return OK;
}

Status finish_to_result(const Accumulator *accumulator, const Team *team, CUstream stream,
                        Result **result) {
  Snapshot *snapshot;
  *result = NULL;
  TRY(accumulator_check(accumulator));
  Status status = take_snapshot(accumulator, team, stream, &snapshot);
  if (status == OK)
    status = make_result(accumulator->job, snapshot, result);
  free(snapshot);
  return result_keep_if_sound(result, status);
}

Status finish_in_place(Accumulator *accumulator, Outputs *outputs, CUstream stream) {
  const Job *job = accumulator->job;
  TRY(accumulator_check(accumulator));
  TRY(check_count(job, accumulator->count));
  // Only a batch empties a fresh state.
  if (accumulator->fresh)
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
