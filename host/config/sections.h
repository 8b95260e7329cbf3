// Every section a config may have: the shared ones, then one for each primitive.
#ifndef GPUPRIM_HOST_CONFIG_SECTIONS_H
#define GPUPRIM_HOST_CONFIG_SECTIONS_H

#include "host/config/option.h"

// NULL past the last.
const Section *section_at(size_t index);
bool section_is_primitive(const Section *section);

Status section_find(const char *name, size_t length, const Section **section);
Status option_find(const Section *section, const char *key, const Option **option);
// The first section that has this key, or NULL.
const Section *section_with_key(const char *key);

#endif
