// Host time, and the time that work takes on a stream.
#ifndef GPUPRIM_RUNTIME_TIMER_H
#define GPUPRIM_RUNTIME_TIMER_H

#include "runtime/device.h"

double clock_ms(void);
// Sorts `values`.
double median(double *values, size_t count);

// Uses events on a device, and the host's clock if the device is NULL.
typedef struct {
  CUevent start, stop;
  CUstream stream;
  double started_ms, stopped_ms;
} Timer;

Status timer_open(Timer *timer, const Device *device, CUstream stream);
Status timer_start(Timer *timer);
Status timer_stop(Timer *timer);
// Waits for the work queued between the two.
Status timer_read(const Timer *timer, double *microseconds);
Status timer_close(Timer *timer, Status so_far);

#endif
