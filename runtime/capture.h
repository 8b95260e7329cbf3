// Knows whether work goes into a CUDA graph, and whether any such graph is still alive.
#ifndef GPUPRIM_RUNTIME_CAPTURE_H
#define GPUPRIM_RUNTIME_CAPTURE_H

#include "runtime/driver.h"

#include <stdatomic.h>
#include <stdbool.h>

// Start from {0}. It must stay where it is while graphs hold it.
typedef struct {
  bool is_capturing; // the stream that was last looked at
  cuuint64_t latest; // the capture that holds it last
  atomic_uint graphs;
} Captures;

// If `stream` is being captured, its graph holds `captures` from now on.
Status captures_look(Captures *captures, CUstream stream);
static inline bool captures_are_alive(Captures *captures) { return atomic_load(&captures->graphs); }

#endif
