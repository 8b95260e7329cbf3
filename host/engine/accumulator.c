#include "host/engine/accumulator.h"

#include "host/base/pool.h"
#include "host/engine/op.h"

#include <stdlib.h>
#include <string.h>

enum { ELEMENTS_WORTH_A_THREAD = 1 << 16 };

Status accumulator_create(Accumulator *accumulator, const Job *job, Launcher *launcher) {
  *accumulator = (Accumulator){job, launcher, .fresh = true};
  if (!launcher && job->gpu_only_reason)
    return FAIL(INVALID, "%s", job->gpu_only_reason);
  return memory_allocate(accumulator_device(accumulator), job->state_bytes, &accumulator->state);
}

void accumulator_reset(Accumulator *accumulator) { accumulator_join(accumulator, NULL, 0); }

void accumulator_join(Accumulator *accumulator, const Team *team, uint64_t position) {
  accumulator->count = 0;
  accumulator->position = position;
  accumulator->team = team;
  accumulator->fresh = true;
}

static void *element_at(Type type, const void *data, uint64_t i) {
  return data ? (char *)data + i * type_size(type) : NULL;
}

typedef struct {
  const Job *job;
  Batch whole;
  char *states; // for each part but the first
} Division;

static void reference_part(void *context, size_t part, uint64_t begin, uint64_t end) {
  const Division *division = context;
  const Job *job = division->job;
  job->primitive->reference(job,
                            (Batch){.data = element_at(job->type, division->whole.data, begin),
                                    .emitted = division->whole.emitted,
                                    .state = part ? division->states + (part - 1) * job->state_bytes
                                                  : division->whole.state,
                                    .surveyed = division->whole.state,
                                    .is_pre_pass = division->whole.is_pre_pass,
                                    .first = division->whole.first + begin,
                                    .count = (unsigned)(end - begin)});
}

static Status update_on_cpu(const Job *job, Batch chunk) {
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

static Status add(Accumulator *accumulator, bool is_pre_pass, const void *data, uint64_t count,
                  CUstream stream) {
  const Job *job = accumulator->job;
  Launcher *launcher = accumulator->launcher;
  uint64_t most = launcher && launcher->most_per_launch
                      ? MIN(launcher->most_per_launch, BATCH_MAX_COUNT)
                      : BATCH_MAX_COUNT;
  // An empty update still launches when fresh, so that a captured graph empties the state too.
  for (uint64_t done = 0; done < count || accumulator->fresh;) {
    Batch chunk = {.data = element_at(job->type, data, done),
                   .emitted = element_at(job->emitted_type, accumulator->emitted, done),
                   .state = accumulator->state,
                   .sync = launcher ? launcher->sync : NULL,
                   .scratch = launcher ? launcher->scratch : NULL,
                   .answer = accumulator->answer,
                   .first = accumulator->position,
                   .count = (unsigned)MIN(count - done, most),
                   .is_pre_pass = is_pre_pass,
                   .fresh = accumulator->fresh};
    TRY(launcher ? job->primitive->launch(job, launcher, chunk, stream)
                 : update_on_cpu(job, chunk));
    done += chunk.count;
    accumulator->count += is_pre_pass ? 0 : chunk.count;
    accumulator->position += is_pre_pass ? 0 : chunk.count;
    accumulator->fresh = false;
  }
  return OK;
}

Status accumulator_survey(Accumulator *accumulator, const void *data, uint64_t count,
                          CUstream stream) {
  if (!accumulator->job->pre_pass_reason)
    return OK;
  if (accumulator->count)
    return FAIL(INVALID, "a survey cannot follow an update: reset the plan first");
  return add(accumulator, true, data, count, stream);
}

Status accumulator_update(Accumulator *accumulator, const void *data, uint64_t count,
                          CUstream stream) {
  if (accumulator->job->pre_pass_reason && accumulator->fresh)
    return FAIL(INVALID, "call gpuprim_plan_survey first: %s", accumulator->job->pre_pass_reason);
  if (accumulator->job->primitive->emits && count && !accumulator->emitted)
    return FAIL(INVALID, "call gpuprim_plan_compute with a place for '%s'",
                accumulator->job->primitive->emits);
  if (accumulator->job->most_elements &&
      count > accumulator->job->most_elements - accumulator->position)
    return FAIL(INVALID, "that runs past the end of the sequence");
  return add(accumulator, false, data, count, stream);
}

Status accumulator_add_all(Accumulator *accumulator, const void *data, uint64_t count,
                           CUstream stream) {
  TRY(accumulator_survey(accumulator, data, count, stream));
  return accumulator_update(accumulator, data, count, stream);
}

static Status copy_state(const Accumulator *accumulator, CUstream stream, void *copy) {
  return accumulator->fresh
             ? OK
             : memory_fetch(accumulator_device(accumulator), copy, accumulator->state,
                            accumulator->job->state_bytes, stream);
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
static Status take_snapshot(const Accumulator *accumulator, CUstream stream, Snapshot **snapshot) {
  size_t bytes = sizeof **snapshot + accumulator->job->state_bytes;
  if (!(*snapshot = calloc(1, bytes)))
    return OUT_OF_MEMORY();
  (*snapshot)->count = accumulator->count;
  TRY(copy_state(accumulator, stream, (*snapshot)->state));
  return team_combine(accumulator->team, *snapshot, bytes, merge_snapshots, accumulator->job);
}

static Status restore_state(Accumulator *accumulator, CUstream stream, const void *copy) {
  if (!accumulator->launcher) {
    memcpy(accumulator->state, copy, accumulator->job->state_bytes);
    return OK;
  }
  TRY(CUDA(MemcpyHtoDAsync, device_address(accumulator->state), copy, accumulator->job->state_bytes,
           stream));
  return CUDA(StreamSynchronize, stream);
}

Status accumulator_share_survey(Accumulator *accumulator, CUstream stream) {
  if (!accumulator->team)
    return OK;
  Snapshot *snapshot;
  Status status = take_snapshot(accumulator, stream, &snapshot);
  if (status == OK)
    status = restore_state(accumulator, stream, snapshot->state);
  free(snapshot);
  return status;
}

Status accumulator_finish(const Accumulator *accumulator, CUstream stream, Result **result) {
  const Job *job = accumulator->job;
  Snapshot *snapshot;
  *result = NULL;
  Status status = take_snapshot(accumulator, stream, &snapshot);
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

Status accumulator_verify(const Accumulator *on_cpu, Result *result) {
  Result *reference;
  TRY(accumulator_finish(on_cpu, NULL, &reference));
  Status status = gpuprim_result_compare(result, reference);
  for (size_t i = 0; i < reference->info.field_count; i++)
    result->fields[i].tolerance = reference->fields[i].tolerance;
  gpuprim_result_destroy(reference);
  return status;
}

Status accumulator_destroy(Accumulator *accumulator, Status so_far) {
  return memory_free(accumulator_device(accumulator), accumulator->state, so_far);
}
