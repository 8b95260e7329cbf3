// Finding sections and keys in a schema, by what was typed.
#ifndef GPUPRIM_HOST_CONFIG_SECTIONS_H
#define GPUPRIM_HOST_CONFIG_SECTIONS_H

#include "host/config/option.h"

extern const Section format_section, define_section, fields_section, check_section;

Status name_check(const char *name, size_t length);

// A section as it is written: with its name, if it takes one.
typedef struct {
  const Section *section;
  Key title;
} Heading;

// NAME of [section.NAME].
static inline const char *title_name(const char *title) { return strchr(title, '.') + 1; }

Status heading_find(Schema schema, const char *text, size_t length, Heading *heading);
// Splits section.key or section.NAME.key. Without a key, `*key` is NULL.
Status heading_split(Schema schema, const char *name, Heading *heading, const char **key);
// `key` gets the proper spelling.
Status option_find(Schema schema, const Section *section, const char *typed, Key key,
                   const Option **option);
// The first section that has this key, or NULL.
const Section *section_with_key(Schema schema, const char *key);

#endif
