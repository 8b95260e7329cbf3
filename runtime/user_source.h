// Compiling a source of the user's, and learning which files it included.
#ifndef GPUPRIM_RUNTIME_USER_SOURCE_H
#define GPUPRIM_RUNTIME_USER_SOURCE_H

#include "runtime/binary.h"
#include "runtime/nvrtc_library.h"

// Each may be NULL. Without a path, a kernel is built in.
typedef struct {
  const char *path;
  const char *function; // the kernel as C++ would name it
  const char *include;  // another folder of headers
  const char *options;  // for NVRTC, between blanks
  const char *macros;   // #define lines that the toolkit's headers must not see
} UserSource;

// Appends the file after a #line that names it, without any byte order mark.
Status user_source_read(const char *path, Text *text, bool *had_mark);
// Appends lines that say what decides the output, other than the source and its headers.
Status user_source_describe(const UserSource *user, Text *description);
// As compile(), and fills binary->headers. If they cannot be known, `untraced` says why.
Status user_source_compile(const UserSource *user, const NvrtcFile *file, const Nvrtc *nvrtc,
                           bool allow_ptx_only, Binary *binary, const char **untraced);

#endif
