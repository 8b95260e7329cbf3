// Source to PTX and cubin, by NVRTC.
#ifndef GPUPRIM_RUNTIME_COMPILE_H
#define GPUPRIM_RUNTIME_COMPILE_H

#include "runtime/binary.h"
#include "runtime/nvrtc_library.h"

// What the compiler is given beside a binary's source. All zeros suits a built-in kernel.
typedef struct {
  const char *path;     // of the user's file, beside which includes are looked for
  const char *function; // the kernel as C++ would name it; NULL if it is extern "C"
  Strings options;
  Strings header_names, header_texts; // of headers that are in no file
} CompilerInput;

// Appends the options that every kernel gets, or every user's kernel.
void compile_describe(bool is_users, Text *description);

// What the compiler has warned of, a line each. It stands in comments at the end of the PTX, and so
// is cached.
void compile_warnings(const Binary *binary, Strings *lines);

// Fills the PTX, cubin, symbol and resources of `binary` from its name, architecture and source.
// With `allow_ptx_only`, an architecture NVRTC lacks gets PTX of the nearest below it.
Status compile(const Nvrtc *nvrtc, const CompilerInput *input, bool allow_ptx_only, Binary *binary);

#endif
