// Every section a config may have: the shared ones, then one for each primitive.
#ifndef GPUPRIM_HOST_CONFIG_SECTIONS_H
#define GPUPRIM_HOST_CONFIG_SECTIONS_H

#include "host/config/option.h"

extern const Section define_section;

// A section as it is written: with its name, if it takes one.
typedef struct {
  const Section *section;
  Key title;
} Heading;

// NULL past the last.
const Section *section_at(size_t index);
bool section_is_primitive(const Section *section);

Status heading_find(const char *text, size_t length, Heading *heading);
// Splits section.key or section.NAME.key. Without a key, `*key` is NULL.
Status heading_split(const char *name, Heading *heading, const char **key);
// `key` gets the proper spelling.
Status option_find(const Section *section, const char *typed, Key key, const Option **option);
// The first section that has this key, or NULL.
const Section *section_with_key(const char *key);

#endif
