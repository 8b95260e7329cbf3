// One kernel's source and what it compiles to.
#ifndef GPUPRIM_RUNTIME_BINARY_H
#define GPUPRIM_RUNTIME_BINARY_H

#include "runtime/text.h"

typedef enum { ARTIFACT_SOURCE, ARTIFACT_PTX, ARTIFACT_CUBIN, ARTIFACT_COUNT } Artifact;

// As ptxas reports them.
typedef struct {
  unsigned registers, stack_bytes, spill_store_bytes, spill_load_bytes, static_shared_bytes;
} Resources;

typedef struct {
  const char *name; // letters, digits and _
  int architecture;
  bool has_line_info;
  Text artifacts[ARTIFACT_COUNT]; // the cubin is empty for a GPU newer than NVRTC
  Resources resources;
  Text symbol;     // the kernel's, if that is not its name
  Strings headers; // the files that the source included
} Binary;

static inline const char *binary_symbol(const Binary *binary) {
  return binary->symbol.size ? binary->symbol.data : binary->name;
}

static inline void binary_free(Binary *binary) {
  for (Artifact part = 0; part < ARTIFACT_COUNT; part++)
    text_free(&binary->artifacts[part]);
  text_free(&binary->symbol);
  strings_free(&binary->headers);
}

#endif
