#include "host/engine/carry.h"

#include "host/engine/op.h"

#include <stdlib.h>

static uint64_t period_start(const Accumulator *accumulator, uint64_t position) {
  return position - position % axis_period(accumulator->axis);
}

Share carry_share(const Accumulator *accumulator, const Team *team, uint64_t count) {
  Share own = team_share(team, count);
  uint64_t end = own.first + own.count, first = MAX(own.first, period_start(accumulator, end));
  return team->rank + 1 < team->ranks ? (Share){first, end - first} : (Share){end, 0};
}

// `all` has room for `bytes` from each rank. `states` has this rank's own, and gets the result.
static Status exchange_some(const Accumulator *accumulator, const Team *team, uint64_t count,
                            char *states, size_t bytes, char *all) {
  const Job *job = accumulator->job;
  uint64_t start = period_start(accumulator, team_share(team, count).first);
  memset(all, 0, team->ranks * bytes);
  memcpy(all + team->rank * bytes, states, bytes);
  TRY(team_add(team, all, team->ranks * bytes / sizeof(uint64_t)));
  memset(states, 0, bytes);
  for (unsigned rank = 0; rank < team->rank; rank++) {
    Share share = team_share_of(team, rank, count);
    for (size_t at = 0; share.first + share.count > start && at < bytes; at += job->state_bytes)
      job->op->append(job, states + at, all + rank * bytes + at);
  }
  return OK;
}

Status carry_exchange(Accumulator *accumulator, const Team *team, uint64_t count, CUstream stream,
                      void **states) {
  size_t each = accumulator->job->state_bytes, bytes = accumulator->axis.inner * each;
  size_t step = MIN(MAX(MOST_EXCHANGED_BYTES / team->ranks / each, 1) * each, bytes);
  void *own, *all;
  TRY(accumulator_states(accumulator, &own));
  TRY(memory_allocate(NULL, bytes, states));
  TRY(memory_fetch(accumulator_device(accumulator), *states, own, bytes, stream));
  TRY(memory_allocate(NULL, team->ranks * step, &all));
  Status status = OK;
  for (size_t at = 0; status == OK && at < bytes; at += step)
    status =
        exchange_some(accumulator, team, count, (char *)*states + at, MIN(step, bytes - at), all);
  return memory_free(NULL, all, status);
}

Status carry_resume(Accumulator *accumulator, const void *states, CUstream stream) {
  const Device *device = accumulator_device(accumulator);
  size_t bytes = accumulator->axis.inner * accumulator->job->state_bytes;
  void *own;
  accumulator_reset(accumulator);
  accumulator->fresh = false;
  TRY(accumulator_states(accumulator, &own));
  if (states)
    return memory_put(device, own, states, bytes, stream);
  if (device)
    return CUDA(MemsetD8Async, device_address(own), 0, bytes, stream);
  memset(own, 0, bytes);
  return OK;
}
