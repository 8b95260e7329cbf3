#include "host/tally.h"

#include "host/parallel.h"
#include "host/primitives/primitive.h"

#include <stdlib.h>
#include <string.h>

enum { ELEMENTS_WORTH_A_THREAD = 1 << 16 };

Status tally_create(Tally *tally, const Job *job, Launcher *launcher) {
  *tally = (Tally){job, launcher, .fresh = true};
  if (!launcher && job->gpu_only_reason)
    return FAIL(INVALID, "%s", job->gpu_only_reason);
  return memory_allocate(tally_device(tally), job->state_bytes, &tally->state);
}

void tally_reset(Tally *tally) { tally_join(tally, NULL, 0); }

void tally_join(Tally *tally, const Team *team, uint64_t position) {
  tally->count = 0;
  tally->position = position;
  tally->team = team;
  tally->fresh = true;
}

static void *element_at(Type type, const void *data, uint64_t i) {
  return data ? (char *)data + i * type_size(type) : NULL;
}

typedef struct {
  const Job *job;
  Chunk whole;
  char *states; // for each part but the first
} Division;

static void reference_part(void *context, size_t part, uint64_t begin, uint64_t end) {
  const Division *division = context;
  const Job *job = division->job;
  job->primitive->reference(job,
                            (Chunk){.data = element_at(job->type, division->whole.data, begin),
                                    .emitted = division->whole.emitted,
                                    .state = part ? division->states + (part - 1) * job->state_bytes
                                                  : division->whole.state,
                                    .surveyed = division->whole.state,
                                    .surveying = division->whole.surveying,
                                    .first = division->whole.first + begin,
                                    .count = (unsigned)(end - begin)});
}

static Status update_on_cpu(const Job *job, Chunk chunk) {
  if (chunk.fresh)
    memset(chunk.state, 0, job->state_bytes);
  uint64_t worth_a_thread =
      MAX(ELEMENTS_WORTH_A_THREAD, job->state_bytes / 16) / MAX(job->element_cost, 1) + 1;
  size_t parts = chunk.emitted ? 1 : parallel_parts(chunk.count, worth_a_thread);
  Division division = {job, chunk, parts > 1 ? calloc(parts - 1, job->state_bytes) : NULL};
  if (parts > 1 && !division.states)
    return OUT_OF_MEMORY();
  parallel_run(parts, chunk.count, reference_part, &division);
  for (size_t part = 1; part < parts; part++)
    job->primitive->merge(job, chunk.state, division.states + (part - 1) * job->state_bytes);
  free(division.states);
  return OK;
}

static Status add(Tally *tally, bool surveying, const void *data, uint64_t count, CUstream stream) {
  const Job *job = tally->job;
  Launcher *launcher = tally->launcher;
  uint64_t most = launcher && launcher->most_per_launch
                      ? MIN(launcher->most_per_launch, CHUNK_MAX_COUNT)
                      : CHUNK_MAX_COUNT;
  // An empty update still launches when fresh, so that a captured graph empties the state too.
  for (uint64_t done = 0; done < count || tally->fresh;) {
    Chunk chunk = {.data = element_at(job->type, data, done),
                   .emitted = element_at(job->emitted_type, tally->emitted, done),
                   .state = tally->state,
                   .sync = launcher ? launcher->sync : NULL,
                   .scratch = launcher ? launcher->scratch : NULL,
                   .answer = tally->answer,
                   .first = tally->position,
                   .count = (unsigned)MIN(count - done, most),
                   .surveying = surveying,
                   .fresh = tally->fresh};
    TRY(launcher ? job->primitive->launch(job, launcher, chunk, stream)
                 : update_on_cpu(job, chunk));
    done += chunk.count;
    tally->count += surveying ? 0 : chunk.count;
    tally->position += surveying ? 0 : chunk.count;
    tally->fresh = false;
  }
  return OK;
}

Status tally_survey(Tally *tally, const void *data, uint64_t count, CUstream stream) {
  if (!tally->job->survey_reason)
    return OK;
  if (tally->count)
    return FAIL(INVALID, "a survey cannot follow an update: reset the plan first");
  return add(tally, true, data, count, stream);
}

Status tally_update(Tally *tally, const void *data, uint64_t count, CUstream stream) {
  if (tally->job->survey_reason && tally->fresh)
    return FAIL(INVALID, "call gpuprim_plan_survey first: %s", tally->job->survey_reason);
  if (tally->job->primitive->emits && count && !tally->emitted)
    return FAIL(INVALID, "call gpuprim_plan_compute with a place for '%s'",
                tally->job->primitive->emits);
  if (tally->job->most_elements && count > tally->job->most_elements - tally->position)
    return FAIL(INVALID, "that runs past the end of the sequence");
  return add(tally, false, data, count, stream);
}

Status tally_add_all(Tally *tally, const void *data, uint64_t count, CUstream stream) {
  TRY(tally_survey(tally, data, count, stream));
  return tally_update(tally, data, count, stream);
}

static Status copy_state(const Tally *tally, CUstream stream, void *copy) {
  return tally->fresh ? OK
                      : memory_fetch(tally_device(tally), copy, tally->state,
                                     tally->job->state_bytes, stream);
}

// A state on the host, as ranks exchange it.
typedef struct {
  uint64_t count;
  _Alignas(max_align_t) char state[];
} Snapshot;

static void merge_snapshots(const void *context, void *into, const void *other) {
  const Job *job = context;
  ((Snapshot *)into)->count += ((const Snapshot *)other)->count;
  job->primitive->merge(job, ((Snapshot *)into)->state, ((const Snapshot *)other)->state);
}

// That of the whole team. Free it even if this fails.
static Status take_snapshot(const Tally *tally, CUstream stream, Snapshot **snapshot) {
  size_t bytes = sizeof **snapshot + tally->job->state_bytes;
  if (!(*snapshot = calloc(1, bytes)))
    return OUT_OF_MEMORY();
  (*snapshot)->count = tally->count;
  TRY(copy_state(tally, stream, (*snapshot)->state));
  return team_combine(tally->team, *snapshot, bytes, merge_snapshots, tally->job);
}

static Status restore_state(Tally *tally, CUstream stream, const void *copy) {
  if (!tally->launcher) {
    memcpy(tally->state, copy, tally->job->state_bytes);
    return OK;
  }
  TRY(CUDA(MemcpyHtoDAsync, device_address(tally->state), copy, tally->job->state_bytes, stream));
  return CUDA(StreamSynchronize, stream);
}

Status tally_share_survey(Tally *tally, CUstream stream) {
  if (!tally->team)
    return OK;
  Snapshot *snapshot;
  Status status = take_snapshot(tally, stream, &snapshot);
  if (status == OK)
    status = restore_state(tally, stream, snapshot->state);
  free(snapshot);
  return status;
}

Status tally_finish(const Tally *tally, CUstream stream, Result **result) {
  const Job *job = tally->job;
  Snapshot *snapshot;
  *result = NULL;
  Status status = take_snapshot(tally, stream, &snapshot);
  if (status == OK)
    status = result_create(job, snapshot->count, result);
  if (status == OK)
    status = job->primitive->finish(job, snapshot->state, *result);
  free(snapshot);
  if (status != OK) {
    gpuprim_result_destroy(*result);
    *result = NULL;
  }
  return status;
}

Status tally_verify(const Tally *judge, Result *result) {
  Result *reference;
  TRY(tally_finish(judge, NULL, &reference));
  Status status = gpuprim_result_compare(result, reference);
  for (size_t i = 0; i < reference->info.field_count; i++)
    result->fields[i].tolerance = reference->fields[i].tolerance;
  gpuprim_result_destroy(reference);
  return status;
}

Status tally_destroy(Tally *tally, Status so_far) {
  return memory_free(tally_device(tally), tally->state, so_far);
}
