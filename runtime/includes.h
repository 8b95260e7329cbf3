// What a user's source can include: its own headers, the C library's, and the CUDA toolkit's.
#ifndef GPUPRIM_RUNTIME_INCLUDES_H
#define GPUPRIM_RUNTIME_INCLUDES_H

#include "runtime/compile.h"

// Adds the paths of the headers that stand in a folder.
void includes_list(const char *folder, Strings *paths);

// Appends `text`, which is that of the file `path`, and that of the headers which it names and
// which stand beside it or in `folder`; and so on for theirs. `folder` may be NULL.
void includes_gather(const char *path, const char *text, const char *folder, Text *all);

// The text behind <stdint.h> and its kin.
const char *includes_c_library(void);

// These add to `input` the options and the headers that are in no file. The earlier have priority.

// A header that the compiler gets as a copy is added to `copied`.
void includes_add_folder(CompilerInput *input, const char *folder, Strings *copied);
// Leaves out any that one of the user's `folders` has.
void includes_add_c_library(CompilerInput *input, const Strings *folders);
// That of NVRTC's `major` version. Its headers do not see `macros`, which are #define lines.
void includes_add_toolkit(CompilerInput *input, const NvrtcFile *nvrtc, int major,
                          const char *macros);

#endif
