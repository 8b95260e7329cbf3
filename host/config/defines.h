// Names in [define] that nothing uses.
#ifndef GPUPRIM_HOST_CONFIG_DEFINES_H
#define GPUPRIM_HOST_CONFIG_DEFINES_H

#include "host/config/config.h"

// Refuses one that was set for a like name of the file, and warns of any other. `code` is the CUDA
// text in which the names are macros, or "".
Status defines_check(const Config *config, const char *code, Warnings *warnings);

// An error unless the config has this name of [define], and its expressions use it.
Status define_check_used(const Config *config, const char *name);

#endif
