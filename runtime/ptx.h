// What a kernel's PTX declares.
#ifndef GPUPRIM_RUNTIME_PTX_H
#define GPUPRIM_RUNTIME_PTX_H

#include <stdbool.h>
#include <stddef.h>

// False if `ptx` has no kernel of that symbol.
bool ptx_count_parameters(const char *ptx, const char *symbol, size_t *count);

#endif
