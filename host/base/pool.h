// Shares a range of elements among the CPU's cores.
#ifndef GPUPRIM_HOST_BASE_POOL_H
#define GPUPRIM_HOST_BASE_POOL_H

#include "runtime/error.h"

#include <stdint.h>

typedef void Work(void *context, size_t part, uint64_t begin, uint64_t end);

// How many parts of at least `grain` elements are worth a thread each: 1 or more.
size_t parallel_parts(uint64_t count, uint64_t grain);
// Returns when all parts are done. A part that gets no thread runs on the caller's.
void parallel_run(size_t parts, uint64_t count, Work *work, void *context);
// Shares tasks that can fail. Gives the failure, and the message, of the lowest index that had one.
Status parallel_each(size_t count, Status (*task)(void *context, size_t index), void *context);

#endif
