// Opening NVRTC, which a cache hit does not need.
#ifndef GPUPRIM_RUNTIME_NVRTC_LIBRARY_H
#define GPUPRIM_RUNTIME_NVRTC_LIBRARY_H

#include "runtime/toolkit.h"

#include <nvrtc.h>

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

Status nvrtc_open(const NvrtcFile *file, Nvrtc *nvrtc);

static inline Status nvrtc_check(const Nvrtc *nvrtc, Status so_far, nvrtcResult result,
                                 const char *function) {
  if (so_far != OK || result == NVRTC_SUCCESS)
    return so_far;
  return FAIL(FAILED, "%s failed: %s", function, nvrtc->GetErrorString(result));
}

#define NVRTC(nvrtc, name, ...) nvrtc_check(nvrtc, OK, (nvrtc)->name(__VA_ARGS__), "nvrtc" #name)

#endif
