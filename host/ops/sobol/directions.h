// Joe and Kuo's direction numbers, one dimension after another.
#ifndef GPUPRIM_HOST_OPS_SOBOL_DIRECTIONS_H
#define GPUPRIM_HOST_OPS_SOBOL_DIRECTIONS_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_DIMENSIONS = 21201 };

// Start from {0}.
typedef struct {
  unsigned dimension;
  size_t bit;
} DirectionReader;

// As 64-bit fractions. The 32-bit numbers are the top halves of the first 32.
void directions_next(DirectionReader *reader, uint64_t directions[64]);

#endif
