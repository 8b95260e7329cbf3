#include "host/tally.h"

#include "host/parallel.h"
#include "host/primitives/primitive.h"

#include <stdlib.h>
#include <string.h>

enum { ELEMENTS_WORTH_A_THREAD = 1 << 16 };

Status tally_create(Tally *tally, const Job *job, Launcher *launcher) {
  *tally = (Tally){job, launcher, .fresh = true};
  return memory_allocate(tally_device(tally), job->state_bytes, &tally->state);
}

void tally_reset(Tally *tally) {
  tally->count = 0;
  tally->fresh = true;
}

typedef struct {
  const Job *job;
  Chunk whole;
  char *states; // for each part but the first
} Split;

static void reference_part(void *context, size_t part, uint64_t begin, uint64_t end) {
  const Split *split = context;
  const Job *job = split->job;
  job->primitive->reference(
      job,
      (Chunk){.data = (const char *)split->whole.data + begin * type_size(job->type),
              .state = part ? split->states + (part - 1) * job->state_bytes : split->whole.state,
              .surveyed = split->whole.state,
              .surveying = split->whole.surveying,
              .first = split->whole.first + begin,
              .count = (unsigned)(end - begin)});
}

static Status update_on_cpu(const Job *job, Chunk chunk) {
  if (chunk.fresh)
    memset(chunk.state, 0, job->state_bytes);
  size_t parts = parallel_parts(chunk.count, MAX(ELEMENTS_WORTH_A_THREAD, job->state_bytes / 16));
  Split split = {job, chunk, parts > 1 ? calloc(parts - 1, job->state_bytes) : NULL};
  if (parts > 1 && !split.states)
    return OUT_OF_MEMORY();
  parallel_run(parts, chunk.count, reference_part, &split);
  for (size_t part = 1; part < parts; part++)
    job->primitive->merge(job, chunk.state, split.states + (part - 1) * job->state_bytes);
  free(split.states);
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
    Chunk chunk = {.data = done ? (const char *)data + done * type_size(job->type) : data,
                   .state = tally->state,
                   .sync = launcher ? launcher->sync : NULL,
                   .scratch = launcher ? launcher->scratch : NULL,
                   .first = tally->count,
                   .count = (unsigned)MIN(count - done, most),
                   .surveying = surveying,
                   .fresh = tally->fresh};
    TRY(launcher ? job->primitive->launch(job, launcher, chunk, stream)
                 : update_on_cpu(job, chunk));
    done += chunk.count;
    tally->count += surveying ? 0 : chunk.count;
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
  return add(tally, false, data, count, stream);
}

static Status copy_state(const Tally *tally, CUstream stream, void *copy) {
  if (tally->fresh)
    return OK;
  if (!tally->launcher) {
    memcpy(copy, tally->state, tally->job->state_bytes);
    return OK;
  }
  TRY(CUDA(MemcpyDtoHAsync, copy, device_address(tally->state), tally->job->state_bytes, stream));
  return CUDA(StreamSynchronize, stream);
}

Status tally_finish(const Tally *tally, CUstream stream, Result **result) {
  const Job *job = tally->job;
  void *state = calloc(1, job->state_bytes);
  *result = calloc(1, sizeof **result);
  Status status = state && *result ? copy_state(tally, stream, state) : OUT_OF_MEMORY();
  if (status == OK) {
    (*result)->info = (gpuprim_result_info){.size = sizeof(gpuprim_result_info),
                                            .primitive = job->primitive->section.name,
                                            .type = type_name(job->type),
                                            .elements = tally->count,
                                            .bytes = tally->count * type_size(job->type)};
    status = job->primitive->finish(job, state, *result);
  }
  free(state);
  if (status != OK) {
    gpuprim_result_destroy(*result);
    *result = NULL;
  }
  return status;
}

Status tally_destroy(Tally *tally, Status so_far) {
  return memory_free(tally_device(tally), tally->state, so_far);
}
