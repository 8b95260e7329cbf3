#include "host/engine/stopwatch.h"
#include "host/engine/workspace.h"

#include <stdlib.h>

enum { L2_SIZES_TO_EVICT = 4, LARGEST_CEILING_BYTES = 1 << 30 };

Status stopwatch_open(Stopwatch *stopwatch, Plan *plan) {
  *stopwatch = (Stopwatch){.plan = plan};
  return timer_open(&stopwatch->timer, plan->device, plan->launcher.stream);
}

static Status read_zeros(Launcher *launcher, const void *zeros, size_t bytes) {
  Batch batch = {zeros, .sync = launcher->sync, .count = (unsigned)(bytes / sizeof(uint32_t))};
  Kernel *evict;
  TRY(launcher_helper(launcher, "evict", U32, &evict));
  return kernel_launch(evict, bytes / 16 / evict->block_threads, launcher->stream,
                       (void *[]){&batch});
}

// The evicting kernel also keeps the GPU busy while the timed work is queued, so that the host's
// latency stays out of the time.
static Status evict_l2(Stopwatch *stopwatch) {
  Launcher *launcher = &stopwatch->plan->launcher;
  size_t bytes = (size_t)L2_SIZES_TO_EVICT * (size_t)launcher->device->l2_bytes;
  if (!stopwatch->zeros)
    TRY(workspace_allocate_zeros(launcher, bytes, &stopwatch->zeros));
  return read_zeros(launcher, stopwatch->zeros, bytes);
}

static Status collect(Stopwatch *stopwatch) {
  double taken = 0;
  if (stopwatch->is_pending)
    TRY(timer_read(&stopwatch->timer, &taken));
  stopwatch->is_pending = false;
  stopwatch->microseconds += taken;
  return OK;
}

Status stopwatch_start(Stopwatch *stopwatch) {
  TRY(collect(stopwatch));
  if (stopwatch->cold && stopwatch->plan->device)
    TRY(evict_l2(stopwatch));
  return timer_start(&stopwatch->timer);
}

Status stopwatch_stop(Stopwatch *stopwatch) {
  stopwatch->is_pending = true;
  return timer_stop(&stopwatch->timer);
}

Status stopwatch_finish(Stopwatch *stopwatch, unsigned times, Status (*once)(void *),
                        void *context) {
  TRY(collect(stopwatch));
  if (!times)
    return OK;
  double *taken = calloc(times, sizeof *taken);
  Status status = taken ? OK : OUT_OF_MEMORY();
  stopwatch->cold = true;
  double patience = stopwatch->plan->patience_us, spent = 0;
  unsigned done = 0;
  for (; status == OK && done < times && (patience == 0 || spent < patience); done++) {
    stopwatch->microseconds = 0;
    status = once(context);
    status = status == OK ? collect(stopwatch) : status;
    spent += taken[done] = stopwatch->microseconds;
  }
  if (status == OK)
    stopwatch->microseconds = median(taken, done);
  free(taken);
  return status;
}

typedef struct {
  Stopwatch stopwatch;
  void *zeros;
  size_t bytes;
  bool writes;
} Ceiling;

static Status move_once(void *context) {
  Ceiling *ceiling = context;
  Launcher *launcher = &ceiling->stopwatch.plan->launcher;
  TRY(stopwatch_start(&ceiling->stopwatch));
  TRY(ceiling->writes
          ? CUDA(MemsetD8Async, device_address(ceiling->zeros), 0, ceiling->bytes, launcher->stream)
          : read_zeros(launcher, ceiling->zeros, ceiling->bytes));
  return stopwatch_stop(&ceiling->stopwatch);
}

Status stopwatch_ceiling(Plan *plan, uint64_t bytes, bool writes, unsigned times,
                         double *microseconds) {
  Ceiling ceiling = {.bytes = MIN(bytes, LARGEST_CEILING_BYTES), writes};
  Status status = stopwatch_open(&ceiling.stopwatch, plan);
  if (status == OK)
    status = workspace_allocate_zeros(&plan->launcher, ceiling.bytes, &ceiling.zeros);
  if (status == OK)
    status = stopwatch_finish(&ceiling.stopwatch, times, move_once, &ceiling);
  *microseconds = ceiling.stopwatch.microseconds * (double)bytes / (double)ceiling.bytes;
  return stopwatch_close(&ceiling.stopwatch, memory_free(plan->device, ceiling.zeros, status));
}

Status stopwatch_close(Stopwatch *stopwatch, Status so_far) {
  if (stopwatch->zeros)
    so_far = memory_free(stopwatch->plan->device, stopwatch->zeros, so_far);
  return timer_close(&stopwatch->timer, so_far);
}
