// Where CUDA is on this machine: NVRTC, and the headers that suit it.
#ifndef GPUPRIM_RUNTIME_TOOLKIT_H
#define GPUPRIM_RUNTIME_TOOLKIT_H

#include "runtime/error.h"

#include <limits.h>
#include <stdbool.h>

typedef struct {
  char path[PATH_MAX];
  char build[64]; // tells builds apart, which nvrtcVersion does not
} NvrtcFile;

// `folders` is a colon-separated list.
Status nvrtc_prefer(const char *folders);
// Finds an NVRTC whose output a driver of `driver_version` can load (0: any).
Status nvrtc_find(int driver_version, NvrtcFile *file);
// False if there are none for NVRTC's `major` version.
bool toolkit_find_headers(const NvrtcFile *nvrtc, int major, char folder[PATH_MAX]);

// What ends the names of NVIDIA's PyPI packages for that CUDA.
static inline const char *nvrtc_package_suffix(int major) { return major == 12 ? "-cu12" : ""; }

#endif
