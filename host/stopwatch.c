#include "host/stopwatch.h"

#include <stdlib.h>

enum { L2_SIZES_TO_EVICT = 4 };

Status stopwatch_open(Stopwatch *stopwatch, Plan *plan) {
  *stopwatch = (Stopwatch){.plan = plan};
  return timer_open(&stopwatch->timer, plan->device, plan->launcher.stream);
}

// The evicting kernel also keeps the GPU busy while the timed work is queued, so that the host's
// latency stays out of the time.
static Status evict_l2(Stopwatch *stopwatch) {
  Launcher *launcher = &stopwatch->plan->launcher;
  size_t bytes = (size_t)L2_SIZES_TO_EVICT * (size_t)launcher->device->l2_bytes;
  unsigned vectors = (unsigned)(bytes / 16);
  Kernel *evict;
  TRY(launcher_helper(launcher, "evict", U8, &evict));
  if (!stopwatch->zeros) {
    TRY(memory_allocate(launcher->device, bytes, &stopwatch->zeros));
    TRY(CUDA(MemsetD8Async, device_address(stopwatch->zeros), 0, bytes, launcher->stream));
  }
  return kernel_launch(evict, vectors / evict->block_threads, launcher->stream,
                       (void *[]){&stopwatch->zeros, &vectors});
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
  for (unsigned i = 0; status == OK && i < times; i++) {
    stopwatch->microseconds = 0;
    status = once(context);
    status = status == OK ? collect(stopwatch) : status;
    taken[i] = stopwatch->microseconds;
  }
  if (status == OK)
    stopwatch->microseconds = median(taken, times);
  free(taken);
  return status;
}

Status stopwatch_close(Stopwatch *stopwatch, Status so_far) {
  if (stopwatch->zeros)
    so_far = memory_free(stopwatch->plan->device, stopwatch->zeros, so_far);
  return timer_close(&stopwatch->timer, so_far);
}
