// What count's kernels and its host side agree on. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_COUNT_H
#define GPUPRIM_KERNELS_COMMON_COUNT_H

#include "kernels/common/outputs.h"

// The values of ALGORITHM.
enum { COUNT_TREE, COUNT_BLOCK_ATOMIC, COUNT_GLOBAL_ATOMIC };

static inline void count_finish_fields(const Outputs *outputs, int field) {
  output_word(outputs, field, 0, *(const unsigned long long *)outputs->state);
}

#endif
