// A config's settings, each parsed by its option and remembering where it was written.
#ifndef GPUPRIM_HOST_CONFIG_CONFIG_H
#define GPUPRIM_HOST_CONFIG_CONFIG_H

#include "host/config/option.h"

typedef struct gpuprim_config Config;

typedef struct Setting {
  struct Setting *next;
  const Config *config;
  const Section *section;
  const Option *option; // NULL for the section's own heading
  char key[LONGEST_KEY + 1];
  char *text;    // a path is already joined to the config's folder
  unsigned line; // 0 if it was not read from the file
  Value value;
} Setting;

struct gpuprim_config {
  char *path; // NULL if not read from a file
  Setting *settings;
};

// With a `line`, what is already there is an error; without, it is replaced.
Status config_add_section(Config *config, const Section *section, unsigned line);
Status config_add(Config *config, const Section *section, const char *key, const char *text,
                  unsigned line);

// `name` is "section.key". NULL if it is not set, or set to auto.
const Setting *config_find(const Config *config, const char *name);
const Setting *config_find_even_auto(const Config *config, const char *name);
// A count, or the index of a word.
uint64_t config_count(const Config *config, const char *name, uint64_t otherwise);
// The heading of the section that names the primitive, or NULL.
const Setting *config_primitive(const Config *config);

// Puts "FILE:LINE: section.key = value: " before the current message.
void setting_blame(const Setting *setting);
// Puts the place of a section before the current message: where a missing key should go.
void config_blame(const Config *config, const char *section);

#define REFUSE(setting, ...) (error_format(__VA_ARGS__), setting_blame(setting), INVALID)
#define REFUSE_SECTION(config, section, ...)                                                       \
  (error_format(__VA_ARGS__), config_blame(config, section), INVALID)

#endif
