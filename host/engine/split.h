// The sizes and the launches of kernels/common/split.h.
#ifndef GPUPRIM_HOST_ENGINE_SPLIT_H
#define GPUPRIM_HOST_ENGINE_SPLIT_H

#include "host/engine/launcher.h"
#include "kernels/common/split.h"

typedef struct {
  unsigned parts, record_bytes, tile;
} SplitShape;

// For the kernel that splits: its macro CURSOR_COPIES, and its dynamic shared memory.
unsigned split_cursor_copies(SplitShape shape);
unsigned split_shared_bytes(SplitShape shape);
// Gives two kernels of an op the macros of the shape, and the first its shared memory.
void split_define(SplitShape shape, Kernel *splitting, Kernel *taking);

// For a batch of so many elements. It is bounded, since a large batch goes in pieces.
size_t split_scratch_bytes(SplitShape shape, uint64_t count);

// Launches the kernel that splits, and then that which takes the parts. Both get the arguments,
// whose first two it fills in: a Batch and a Split.
Status split_launch(const Job *job, SplitShape shape, Kernel *const kernels[2], Batch batch,
                    CUstream stream, void **arguments);

#endif
