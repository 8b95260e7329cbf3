// What a kernel's PTX or source declares.
#ifndef GPUPRIM_RUNTIME_PTX_H
#define GPUPRIM_RUNTIME_PTX_H

#include <stdbool.h>
#include <stddef.h>

#include "runtime/text.h"

typedef struct {
  size_t bytes; // 0 if its type is not understood
  // An integer of 64 bits may also be a pointer that the kernel does not follow.
  enum { PARAMETER_BYTES, PARAMETER_INTEGER, PARAMETER_REAL, PARAMETER_POINTER } kind;
} Parameter;

// False if `ptx` has no kernel of that symbol. It describes the first `most`.
bool ptx_read_parameters(const char *ptx, const char *symbol, Parameter *parameters, size_t most,
                         size_t *count);
// Appends the symbols of its kernels, between commas.
void ptx_list_kernels(const char *ptx, Text *list);
// The same for the __global__ functions of CUDA source.
void source_list_kernels(const char *source, Text *list);
// Adds the last word of each parameter of the first so named: its name, if it has one.
void source_list_parameters(const char *source, const char *kernel, Strings *names);

#endif
