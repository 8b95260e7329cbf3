// What the kernel of [select] is given beside its batch. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_SELECT_H
#define GPUPRIM_KERNELS_COMMON_SELECT_H

#include "kernels/common/look_back.h"

typedef struct {
  Chain chain;
  long long *positions; // each may be NULL
  void *values;
  unsigned long long limit;
  unsigned overhang; // the elements of the first vector that lie before the batch
  unsigned rounds;   // of loads, that a warp makes for a tile
  unsigned room;     // for matches, that a warp has in shared memory
} SelectPass;

#endif
