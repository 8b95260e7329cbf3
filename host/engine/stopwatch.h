// Times a plan's work on its own stream.
#ifndef GPUPRIM_HOST_ENGINE_STOPWATCH_H
#define GPUPRIM_HOST_ENGINE_STOPWATCH_H

#include "host/engine/plan.h"
#include "runtime/timer.h"

typedef struct {
  Plan *plan;
  Timer timer;
  bool cold;           // L2 is emptied before each start
  void *zeros;         // by reading these
  bool is_pending;     // the last stop is not yet counted
  double microseconds; // between starts and stops
} Stopwatch;

// Close it even if this fails.
Status stopwatch_open(Stopwatch *stopwatch, Plan *plan);
Status stopwatch_start(Stopwatch *stopwatch);
// Does not wait, so that the host can queue the next copies meanwhile.
Status stopwatch_stop(Stopwatch *stopwatch);
// Waits for the time so far. Then calls `once` so many times with L2 cold, and leaves the median.
Status stopwatch_finish(Stopwatch *stopwatch, unsigned times, Status (*once)(void *),
                        void *context);
// The time that only reading so many bytes takes, or only writing them. There are more than 0.
Status stopwatch_ceiling(Plan *plan, uint64_t bytes, bool writes, unsigned times,
                         double *microseconds);
Status stopwatch_close(Stopwatch *stopwatch, Status so_far);

#endif
