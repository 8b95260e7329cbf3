// A config's settings, each parsed by its option and remembering where it was written.
#ifndef GPUPRIM_HOST_CONFIG_CONFIG_H
#define GPUPRIM_HOST_CONFIG_CONFIG_H

#include "host/base/warnings.h"
#include "host/config/sections.h"

enum { LARGEST_CONFIG = 16 << 20, MOST_SETTINGS = 4096 };

typedef struct gpuprim_config Config;

typedef struct Setting {
  struct Setting *next;
  const Config *config;
  const Section *section;
  const Option *option; // NULL for the section's own heading
  Key title, key;
  char *text;      // a path is already joined to the config's folder
  unsigned line;   // 0 if it was not read from the file
  bool is_in_file; // the file has this key, whether or not it was set again later
  Value value;
} Setting;

struct gpuprim_config {
  Schema schema;
  char *path; // NULL if not read from a file
  Setting *settings;
};

Status config_create(Schema schema, Config **config);
// Fills an empty config from a file.
Status config_read(Config *config, const char *path);
// The same from the text of one.
Status config_parse(Config *config, const char *text);
// As gpuprim_config_set.
Status config_set(Config *config, const char *name, const char *value);
// As gpuprim_config_file.
const char *config_file(const Config *config, size_t index);
// `config` may be NULL.
void config_destroy(Config *config);

// With a `line`, what is already there is an error; without, it is replaced.
Status config_add_section(Config *config, const Heading *heading, unsigned line);
Status config_add(Config *config, const Heading *heading, const char *key, const char *text,
                  unsigned line);

// Destroy the copy even if this fails.
Status config_copy(const Config *config, Config **copy);
// Appends a copy of a setting, unchecked.
Status config_adopt(Config *config, Setting setting);
// Puts new values, by their names, in the config's file, and leaves all else there as it is.
Status config_rewrite(const Config *read, const char *const *names, const char *const *values,
                      size_t count);

// `name` is "section.key". NULL if it is not set, or set to auto.
const Setting *config_find(const Config *config, const char *name);
const Setting *config_find_even_auto(const Config *config, const char *name);
// For a name as a user types it. Gives NULL if it is not set.
Status config_look_up(const Config *config, const char *name, const Setting **setting);
// `key` is of the section that names the primitive, and is found as by config_find.
const Setting *config_find_op_key(const Config *config, const char *key);
// The key "" finds the heading.
const Setting *config_find_under(const Config *config, const Heading *heading, const char *key);
// `key` of [section.NAME], found as by config_find. The key "" finds the heading.
const Setting *config_find_named(const Config *config, const char *section, const char *name,
                                 const char *key);
// A count, or the index of a word.
uint64_t config_count(const Config *config, const char *name, uint64_t otherwise);
// The heading of the section that names the primitive, or NULL.
const Setting *config_op(const Config *config);

// The next heading of that section, or key of it, after `setting`; the first after NULL.
const Setting *config_next_heading(const Config *config, const Section *section,
                                   const Setting *setting);
const Setting *config_next_key(const Config *config, const Section *section,
                               const Setting *setting);

// Calls `take` with a copy of the setting for each item of its text, which stand between commas,
// and may be in brackets together.
Status setting_for_each_item(const Setting *setting,
                             Status (*take)(void *context, const Setting *item), void *context);

// Puts "FILE:LINE: section.key = value: " before the current message.
void setting_blame(const Setting *setting);
// Puts the place of a section before the current message: where a missing key should go.
void config_blame(const Config *config, const char *section);

// Warns that a setting has no effect, if it was set after the file was read: a file may hold keys
// for several uses. It may be NULL.
void setting_warn_if_set(const Setting *setting, Warnings *warnings, const char *why);

#define REFUSE(setting, ...) (error_format(__VA_ARGS__), setting_blame(setting), INVALID)
#define REFUSE_SECTION(config, section, ...)                                                       \
  (error_format(__VA_ARGS__), config_blame(config, section), INVALID)

#endif
