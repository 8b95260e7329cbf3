// Which parts of several streams belong together: tensors by their names, and files by their order.
#ifndef GPUPRIM_HOST_IO_PAIRING_H
#define GPUPRIM_HOST_IO_PAIRING_H

#include "host/io/input.h"

// A part without a partner becomes one of the first stream that cannot be read.
Status pairing_find(NamedInputs *all);

// Whether every stream is paired, and that part of the first has the shape of all its partners.
bool pairing_is_even(const Input *input, size_t index);

#endif
