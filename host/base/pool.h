// One pool of threads for the process, which shares a range of elements among the CPU's cores.
#ifndef GPUPRIM_HOST_BASE_POOL_H
#define GPUPRIM_HOST_BASE_POOL_H

#include "runtime/error.h"

#include <stdint.h>

enum { MOST_SHARES = 32, ELEMENTS_WORTH_A_THREAD = 1 << 16 }; // of a plain histogram

typedef Status Work(void *context, size_t share, uint64_t begin, uint64_t end);

// How many shares of at least `grain` elements are worth a thread each: 1 or more.
size_t pool_shares(uint64_t count, uint64_t grain);
// Returns when all shares are done, and works on them meanwhile. Gives the failure, and the
// message, of the first share that had one.
Status pool_run(size_t shares, uint64_t count, Work *work, void *context);

#endif
