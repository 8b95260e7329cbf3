// Generated input: its settings from the config, and its values on the CPU.
#ifndef GPUPRIM_HOST_IO_GENERATOR_H
#define GPUPRIM_HOST_IO_GENERATOR_H

#include "host/config/config.h"
#include "host/io/part.h"

// Output `position` of SplitMix64 seeded with `key`.
uint64_t random_word(uint64_t key, uint64_t position);

// Adds a part whose details are a Generator.
Status generator_open(PartList *parts, const Config *config, Type type, uint64_t count);

#endif
