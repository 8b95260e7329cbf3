// A block that reads one column uses little of each line that it loads. So the columns of a large
// box are copied to rows first, a strip of neighbours at a time.
#ifndef GPUPRIM_HOST_ENGINE_TRANSPOSE_H
#define GPUPRIM_HOST_ENGINE_TRANSPOSE_H

#include "host/engine/launcher.h"
#include "kernels/common/box.h"

typedef struct {
  Box columns, rows; // the same groups; the latter has no memory until transpose_launch
  size_t bytes;      // of the rows
} Strip;

// 0 if the box is better read as it is.
unsigned transpose_strip_count(const Job *job, const Box *box);
Strip transpose_strip(const Job *job, const Box *box, unsigned number, unsigned count);
Variant transpose_variant(void);
// Copies the strip to `memory`, which is aligned.
Status transpose_launch(Kernel *kernel, Strip *strip, char *memory, CUstream stream);

#endif
