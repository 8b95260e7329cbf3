// The host's time for one launch.
#ifndef GPUPRIM_TOOLS_BENCH_LAUNCH_H
#define GPUPRIM_TOOLS_BENCH_LAUNCH_H

#include "host/gpuprim.h"
#include "tools/bench/peers.h"

#ifdef __cplusplus
extern "C" {
#endif

// Medians in microseconds: of `work`, which launches `kernel` in one block, and of entering the
// context, launching the same cubin and leaving.
void time_launches(Work *work, const Data *data, void *context, const gpuprim_kernel_info *kernel,
                   double *own_us, double *bare_us);

#ifdef __cplusplus
}
#endif

#endif
