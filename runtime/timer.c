#include "runtime/timer.h"

#include <stdlib.h>
#include <time.h>

double clock_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static int ascending(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

double median(double *values, size_t count) {
  qsort(values, count, sizeof *values, ascending);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

Status timer_open(Timer *timer, const Device *device, CUstream stream) {
  *timer = (Timer){.stream = stream};
  if (!device)
    return OK;
  TRY(CUDA(EventCreate, &timer->start, CU_EVENT_DEFAULT));
  return CUDA(EventCreate, &timer->stop, CU_EVENT_DEFAULT);
}

Status timer_start(Timer *timer) {
  timer->started_ms = clock_ms();
  return timer->start ? CUDA(EventRecord, timer->start, timer->stream) : OK;
}

Status timer_stop(Timer *timer) {
  timer->stopped_ms = clock_ms();
  return timer->stop ? CUDA(EventRecord, timer->stop, timer->stream) : OK;
}

Status timer_read(const Timer *timer, double *microseconds) {
  if (!timer->start) {
    *microseconds = 1e3 * (timer->stopped_ms - timer->started_ms);
    return OK;
  }
  float milliseconds;
  TRY(CUDA(EventSynchronize, timer->stop));
  TRY(CUDA(EventElapsedTime, &milliseconds, timer->start, timer->stop));
  *microseconds = 1e3 * milliseconds;
  return OK;
}

Status timer_close(Timer *timer, Status so_far) {
  if (timer->start)
    so_far = CUDA_FINALLY(so_far, EventDestroy, timer->start);
  if (timer->stop)
    so_far = CUDA_FINALLY(so_far, EventDestroy, timer->stop);
  *timer = (Timer){0};
  return so_far;
}
