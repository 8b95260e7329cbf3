// The kernel sources, which tools/build/embed.sh builds into the library with their includes in
// place.
#ifndef GPUPRIM_HOST_ENGINE_SOURCES_H
#define GPUPRIM_HOST_ENGINE_SOURCES_H

typedef struct {
  const char *name; // of the file, without .cu, and of its kernel
  const unsigned char *text;
} KernelSource;

// Ends with a row without a name.
extern const KernelSource kernel_sources[];

#endif
