// Checks and times plans that should all give one answer.
#ifndef GPUPRIM_HOST_TUNER_TRIAL_H
#define GPUPRIM_HOST_TUNER_TRIAL_H

#include "host/custom/custom.h"

typedef struct {
  Device *device;
  void *data; // the input's first GiB, on the device
  uint64_t count;
  Input *input;      // in place of those, for a job that needs more than one array
  const char *judge; // as in gpuprim_trial
  Result *reference; // NULL for a job with an array, which each trial verifies
  HostBuffers host;  // for [custom]
  uint64_t ceiling_bytes;
  double ceiling_us;
  Shape shape; // of the elements, if the job has groups
} Bench;

// Close the bench even if this fails.
Status bench_open(Bench *bench, Device *device, const Config *config, Input *input);
Status bench_try(Bench *bench, Plan *plan, gpuprim_trial *trial);
Status bench_close(Bench *bench, Status so_far);

#endif
