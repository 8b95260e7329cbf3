// The values of count's ALGORITHM. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COUNT_H
#define GPUPRIM_KERNELS_COUNT_H

enum { COUNT_TREE, COUNT_BLOCK_ATOMIC, COUNT_GLOBAL_ATOMIC };

#endif
