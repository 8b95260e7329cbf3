// A .ptx or .cubin file that the user compiled.
#ifndef GPUPRIM_RUNTIME_READY_CODE_H
#define GPUPRIM_RUNTIME_READY_CODE_H

#include "runtime/binary.h"

bool ready_code_is_named(const char *path);
// Fills one part of `binary`. The driver takes no length, so what is cut short is refused here.
Status ready_code_read(const char *path, Binary *binary);

#endif
