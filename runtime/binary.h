// One kernel's source and what it compiles to.
#ifndef GPUPRIM_RUNTIME_BINARY_H
#define GPUPRIM_RUNTIME_BINARY_H

#include "runtime/text.h"

typedef enum { PART_SOURCE, PART_PTX, PART_CUBIN, PART_COUNT } Part;

// As ptxas reports them.
typedef struct {
  unsigned registers, stack_bytes, spill_store_bytes, spill_load_bytes, static_shared_bytes;
} Resources;

typedef struct {
  const char *name; // of the kernel function
  int architecture;
  Text parts[PART_COUNT]; // the cubin is empty for a GPU newer than NVRTC
  Resources resources;
} Binary;

#endif
