// What the benchmark's measurements share. An error ends the program with its message.
#ifndef GPUPRIM_TOOLS_BENCH_BENCH_H
#define GPUPRIM_TOOLS_BENCH_BENCH_H

#include "host/gpuprim.h"
#include "tools/bench/rows.h"

_Noreturn void give_up(int status, const char *cause);
void require(gpuprim_status status);
gpuprim_plan *plan_for(const Row *row, const char *variant, gpuprim_device *on);
// Gives NaN for a row without a peer.
double time_peer(const Row *row, void *context);
// Gives whether the row's targets are met.
bool print_row(const Row *row, const char *variant, double own, double ceiling, double peer);
// For a matrix or a model. `variants` ends with NULL.
bool measure_groups(const Row *row, char *const *variants, gpuprim_device *device);

// For several inputs.
bool measure_inputs(const Row *row, char *const *variants, gpuprim_device *device);
// For scans and selections.
bool measure_arrays(const Row *row, char *const *variants, gpuprim_device *device);

// Of the rows that were printed: how many are near their ceilings, and the furthest from them.
void worst_note(const Row *row, double own, double ceiling, double peer);
// Gives whether nine in ten reach 70%, and none is behind its peer.
bool worst_print(void);

void *allocate(size_t bytes);

#endif
