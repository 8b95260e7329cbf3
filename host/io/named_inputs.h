// Opens the inputs that a config uses by name: from [input.NAME], from NAME=FILE, or among the
// columns or tensors of the main input's files.
#ifndef GPUPRIM_HOST_IO_NAMED_INPUTS_H
#define GPUPRIM_HOST_IO_NAMED_INPUTS_H

#include "host/io/input.h"

// As input_open. A name that stands for nothing is left out, for its expression to refuse.
// `offsets` may be NULL.
Status named_inputs_open(Input **input, const Config *config, const InputNames *names,
                         const Setting *offsets, const char *const *paths, size_t path_count);

#endif
