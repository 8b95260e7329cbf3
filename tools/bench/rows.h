// What the benchmark measures, and the targets.
#ifndef GPUPRIM_TOOLS_BENCH_ROWS_H
#define GPUPRIM_TOOLS_BENCH_ROWS_H

#include "tools/bench/peers.h"

#include <stdbool.h>

enum { REPLICATES = 16 };

typedef struct {
  const char *name;
  const char *settings; // section.key=value, joined by ';'
  Data data;
  Work *peer;           // or NULL
  double ceiling_share; // the targets; 0: none
  double peer_ratio;
  bool as_fast_as_uniform; // as the last uniform row above it
  enum { READS, WRITES, INTEGRATES } kind;
} Row;

// Ends with a row without a name.
extern const Row rows[];
extern const char *const shape_names[SHAPE_COUNT];

#endif
