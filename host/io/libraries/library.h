// The libraries of rarer formats, which are opened on first use. We declare what we call of them,
// so that the build needs none of their headers.
#ifndef GPUPRIM_HOST_IO_LIBRARIES_LIBRARY_H
#define GPUPRIM_HOST_IO_LIBRARIES_LIBRARY_H

#include "runtime/error.h"

#include <stdbool.h>

typedef struct {
  const char *name;     // of its folder among those that make fetches, and of its conda package
  const char *package;  // in Debian and Ubuntu
  const char *variable; // of the environment, which may name its file
  const char *files;    // its sonames, newest first, with blanks between them
  // With blanks between them. Where versions differ in a name, the names are joined by '|'.
  const char *symbols;
  void *addresses; // a struct with a pointer for each symbol
  bool is_open;
} Library;

// For lists of X(result, name, parameters).
// NOLINTNEXTLINE(bugprone-macro-parentheses): these are a type and a list of parameters
#define LIBRARY_POINTER(result, name, parameters) result(*name) parameters;
#define LIBRARY_SYMBOL(result, name, parameters) #name " "

// An error names `file`, which needs the library, and what to install.
Status library_open(Library *library, const char *file);

#endif
