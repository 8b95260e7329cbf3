// The scratch of a launch whose tiles look back, as in kernels/schedule/look_back.cuh.
#ifndef GPUPRIM_ENGINE_CHAIN_H
#define GPUPRIM_ENGINE_CHAIN_H

#include "host/engine/launcher.h"
#include "kernels/common/look_back.h"

// So that a row's number and its place in the axis fit 32 bits together.
enum { MOST_CHAINED_ITEMS = 1 << 30 };

typedef struct {
  unsigned tiles, strips; // one after another, and side by side
  unsigned columns, radix_bits;
  size_t total_bytes; // of one column of a tile; 0 if no tile needs another
  const void *state;  // that the launch goes on from, or NULL
  size_t state_bytes;
} ChainShape;

// An error unless a tile fits in shared memory, beside so many other bytes.
Status chain_check_fit(const Launcher *launcher, const Kernel *kernel, size_t static_bytes);
// Sets `*chain`, which is among the arguments, and launches the kernel.
Status chain_launch(Launcher *launcher, Kernel *kernel, ChainShape shape, Chain *chain,
                    CUstream stream, void **arguments);

#endif
