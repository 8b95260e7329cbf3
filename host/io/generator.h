// Generated input: its recipe from the config, and its values on the CPU.
#ifndef GPUPRIM_HOST_IO_GENERATOR_H
#define GPUPRIM_HOST_IO_GENERATOR_H

#include "host/config/config.h"
#include "kernels/generate.h"

// Output `position` of SplitMix64 seeded with `key`.
uint64_t random_word(uint64_t key, uint64_t position);

Status recipe_from_config(const Config *config, Type type, Recipe *recipe);
// The same values as kernels/generate.cu.
void recipe_generate(const Recipe *recipe, Type type, uint64_t first, uint64_t count,
                     void *elements);

#endif
