// How long gpuprim-run takes beyond the driver's own start.
#ifndef GPUPRIM_TOOLS_BENCH_STARTUP_H
#define GPUPRIM_TOOLS_BENCH_STARTUP_H

#include <stdbool.h>

// Medians in milliseconds, with an empty cache and a filled one. Run it from the project's root.
bool time_startup(double *cold_ms, double *warm_ms);

#endif
