// Generated input: its recipe from the config, and its values on the CPU.
#ifndef GPUPRIM_HOST_IO_GENERATOR_H
#define GPUPRIM_HOST_IO_GENERATOR_H

#include "host/config/config.h"
#include "host/io/segment.h"

// Output `position` of SplitMix64 seeded with `key`.
uint64_t random_word(uint64_t key, uint64_t position);

// Adds a segment whose details are a Recipe.
Status generator_open(SegmentList *parts, const Config *config, Type type, uint64_t count);

#endif
