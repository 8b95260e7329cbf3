// What the Sobol kernels and their host side agree on. Both C and CUDA read this.
//
// The table has, for each replicate, BITS + EXTRA_ROWS rows of one word a dimension, each padded to
// a multiple of four words. Row b is XORed in when bit b of the point's Gray code is set. For
// Owen's scramble the words are bit-reversed, and for a Brownian path they stand at the time they
// decide. For an integral over a box, the lower end and the width of each dimension follow.
#ifndef GPUPRIM_KERNELS_COMMON_SOBOL_H
#define GPUPRIM_KERNELS_COMMON_SOBOL_H

#include "kernels/common/exact_sum.h"

enum { ROW_SHIFT, ROW_KEY, ROW_SECOND_KEY, EXTRA_ROWS };
enum { SCRAMBLE_NONE, SCRAMBLE_SHIFT, SCRAMBLE_LMS, SCRAMBLE_OWEN };
enum { UNIFORM_POINTS, NORMAL_POINTS, BROWNIAN_POINTS };

// Even numbers, for x ^= x * M: that lets each bit depend only on those below it.
#define OWEN_MIX_1 0x9e6c63d0676a9a96ULL
#define OWEN_MIX_2 0xd1342543de82ef9aULL
#define OWEN_MIX_3 0x2545f4914f6cdd1eULL

typedef struct {
  const void *table;
  unsigned long long first; // the index of the first point
  unsigned count;
  unsigned
      log_stride; // sobol: a thread's points are 2^this apart. integrate: it has so many in a row
} Points;

// An integral's state is one of these for each replicate, for one integrand after another.
typedef struct {
  ExactSum sum;
  double magnitude; // the sum of absolute values, which only the CPU keeps, for tolerances
} Replicate;

#endif
