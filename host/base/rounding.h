// Whole numbers, rounded up.
#ifndef GPUPRIM_HOST_BASE_ROUNDING_H
#define GPUPRIM_HOST_BASE_ROUNDING_H

#include "runtime/error.h"

#include <stdint.h>

static inline unsigned quotient_up(uint64_t a, uint64_t b) {
  return (unsigned)((a + b - 1) / MAX(b, 1));
}

static inline unsigned power_of_two_up(uint64_t count) {
  return count > 1 ? 2U << (63 - __builtin_clzll(count - 1)) : 1;
}

// To a multiple of the GPU's cache line.
static inline size_t in_lines(size_t bytes) { return (bytes + 127) / 128 * 128; }

#endif
