// Finding and opening NVRTC. Finding is separate because a cache hit needs no more.
#ifndef GPUPRIM_RUNTIME_NVRTC_LIBRARY_H
#define GPUPRIM_RUNTIME_NVRTC_LIBRARY_H

#include "runtime/error.h"

#include <limits.h>
#include <nvrtc.h>

typedef struct {
  char path[PATH_MAX];
  char build[64]; // tells builds apart, which nvrtcVersion does not
} NvrtcFile;

#define NVRTC_FUNCTIONS(X)                                                                         \
  X(GetErrorString)                                                                                \
  X(Version)                                                                                       \
  X(GetNumSupportedArchs)                                                                          \
  X(GetSupportedArchs)                                                                             \
  X(CreateProgram)                                                                                 \
  X(DestroyProgram)                                                                                \
  X(AddNameExpression)                                                                             \
  X(GetLoweredName)                                                                                \
  X(CompileProgram)                                                                                \
  X(GetProgramLogSize)                                                                             \
  X(GetProgramLog)                                                                                 \
  X(GetPTXSize)                                                                                    \
  X(GetPTX)                                                                                        \
  X(GetCUBINSize)                                                                                  \
  X(GetCUBIN)

typedef struct {
#define DECLARE(name) __typeof__(nvrtc##name) *(name);
  NVRTC_FUNCTIONS(DECLARE)
#undef DECLARE
  int version; // 1209 for 12.9
} Nvrtc;

// `folders` is a colon-separated list.
Status nvrtc_prefer(const char *folders);
// Finds an NVRTC whose output a driver of `driver_version` can load (0: any).
Status nvrtc_find(int driver_version, NvrtcFile *file);
Status nvrtc_open(const NvrtcFile *file, Nvrtc *nvrtc);

static inline Status nvrtc_check(const Nvrtc *nvrtc, Status so_far, nvrtcResult result,
                                 const char *function) {
  if (so_far != OK || result == NVRTC_SUCCESS)
    return so_far;
  return FAIL(FAILED, "%s failed: %s", function, nvrtc->GetErrorString(result));
}

#define NVRTC(nvrtc, name, ...) nvrtc_check(nvrtc, OK, (nvrtc)->name(__VA_ARGS__), "nvrtc" #name)

// What ends the names of NVIDIA's PyPI packages for that CUDA.
static inline const char *nvrtc_package_suffix(int major) { return major == 12 ? "-cu12" : ""; }

#endif
