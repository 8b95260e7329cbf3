// Source to PTX and cubin, by NVRTC.
#ifndef GPUPRIM_RUNTIME_COMPILE_H
#define GPUPRIM_RUNTIME_COMPILE_H

#include "runtime/binary.h"
#include "runtime/nvrtc_library.h"

// Appends everything besides the source and the architecture that decides the output.
void compile_describe(const NvrtcFile *file, Text *description);

// Fills the PTX, cubin and resources of `binary` from its name, architecture and source.
// With `allow_ptx_only`, an architecture NVRTC lacks gets PTX of the nearest below it.
Status compile(const NvrtcFile *file, bool allow_ptx_only, Binary *binary);

#endif
