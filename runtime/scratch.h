// Device memory for the length of a launch. All plans on a device borrow it from one pool, in the
// order of their streams, so that none waits for it and a thousand plans hold what one does.
#ifndef GPUPRIM_RUNTIME_SCRATCH_H
#define GPUPRIM_RUNTIME_SCRATCH_H

#include "runtime/device.h"

Status scratch_borrow(Device *device, size_t bytes, CUstream stream, void **memory);
// It is free again once the work that is queued on `stream` has run.
Status scratch_return(void *memory, CUstream stream, Status so_far);
// Gives the system what the pool holds and nobody uses.
Status scratch_trim(Device *device, Status so_far);

#endif
