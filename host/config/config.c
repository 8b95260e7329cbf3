#include "host/config/config.h"

#include "host/api.h"
#include "host/config/sections.h"
#include "runtime/text.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUOTED_BYTES = 60 };

// The key "" finds the heading.
static Setting *find(const Config *config, const Section *section, const char *key) {
  for (Setting *setting = config->settings; setting; setting = setting->next)
    if (setting->section == section && strcmp(setting->key, key) == 0)
      return setting;
  return NULL;
}

static void discard(Config *config, Setting *setting) {
  for (Setting **link = &config->settings; setting && *link; link = &(*link)->next)
    if (*link == setting) {
      *link = setting->next;
      free(setting->text);
      free(setting);
      return;
    }
}

// Takes over setting.text.
static Status append(Config *config, Setting setting) {
  Setting **end = &config->settings;
  while (*end)
    end = &(*end)->next;
  if (!(*end = malloc(sizeof setting))) {
    free(setting.text);
    return OUT_OF_MEMORY();
  }
  **end = setting;
  return OK;
}

static void put_place(const Config *config, unsigned line) {
  if (line)
    error_format("%s:%u: %s", config->path, line, error_message());
}

void setting_blame(const Setting *setting) {
  if (setting->option) {
    int length = (int)strnlen(setting->text, QUOTED_BYTES);
    while (length && (setting->text[length] & 0xc0) == 0x80)
      length--;
    error_format("%s.%s = %.*s%s: %s", setting->section->name, setting->key, length, setting->text,
                 setting->text[length] ? "..." : "", error_message());
  }
  put_place(setting->config, setting->line);
}

void config_blame(const Config *config, const char *section) {
  unsigned line = config->path != NULL;
  for (const Setting *setting = config->settings; setting; setting = setting->next)
    if (!setting->option && setting->line && strcmp(setting->section->name, section) == 0)
      line = setting->line;
  put_place(config, line);
}

const Setting *config_primitive(const Config *config) {
  for (const Setting *setting = config->settings; setting; setting = setting->next)
    if (section_is_primitive(setting->section))
      return setting;
  return NULL;
}

Status config_add_section(Config *config, const Section *section, unsigned line) {
  Setting heading = {.config = config, .section = section, .line = line};
  const Setting *earlier = find(config, section, ""), *primitive = config_primitive(config);
  if (earlier && line)
    return REFUSE(&heading, "[%s] already began on line %u: move these keys there", section->name,
                  earlier->line);
  if (earlier)
    return OK;
  if (primitive && section_is_primitive(section))
    return REFUSE(&heading, "[%s] cannot stand beside [%s]: a config runs one primitive",
                  section->name, primitive->section->name);
  return append(config, heading);
}

static bool lists(const Option *option, const Option *other) {
  for (size_t i = 0; i < LENGTH(option->replaces); i++)
    if (option->replaces[i] && strcmp(option->replaces[i], other->name) == 0)
      return true;
  return false;
}

// An earlier setting of the same key, or of one that cannot stand beside it.
static Setting *find_rival(const Config *config, const Setting *of) {
  for (Setting *other = config->settings; other && other != of; other = other->next)
    if (other->section == of->section && other->option &&
        (strcmp(other->key, of->key) == 0 || lists(of->option, other->option)))
      return other;
  return NULL;
}

static Status check(const Config *config, Setting *setting) {
  const Setting *rival = setting->line ? find_rival(config, setting) : NULL;
  if (rival)
    return REFUSE(setting, "%s is already set on line %u: keep one of the two", rival->key,
                  rival->line);
  Status status = option_parse(setting->option, setting->text, &setting->value);
  if (status != OK)
    setting_blame(setting);
  return status;
}

Status config_add(Config *config, const Section *section, const char *key, const char *text,
                  unsigned line) {
  Setting setting = {.config = config, .section = section, .line = line};
  if (option_find(section, key, &setting.option) != OK) {
    put_place(config, line);
    return INVALID;
  }
  snprintf(setting.key, sizeof setting.key, "%s",
           section->has_free_keys ? key : setting.option->name);
  if (!text) {
    discard(config, find(config, section, setting.key));
    return OK;
  }
  bool is_relative =
      setting.option->kind == OPTION_PATH && *text && *text != '/' && strcmp(text, "-") != 0;
  const char *slash = line && is_relative ? strrchr(config->path, '/') : NULL;
  Text joined = {0};
  text_printf(&joined, "%.*s%s", slash ? (int)(slash + 1 - config->path) : 0,
              slash ? config->path : "", text);
  TRY(text_check(&joined));
  setting.text = joined.data;

  Status status = check(config, &setting);
  if (status == OK)
    status = config_add_section(config, section, 0);
  if (status != OK) {
    text_free(&joined);
    return status;
  }
  for (Setting *rival; (rival = find_rival(config, &setting));)
    discard(config, rival);
  return append(config, setting);
}

const Setting *config_find_even_auto(const Config *config, const char *name) {
  const char *dot = strchr(name, '.');
  const Section *section = NULL;
  const Option *option = NULL;
  bool known = section_find(name, (size_t)(dot - name), &section) == OK &&
               option_find(section, dot + 1, &option) == OK;
  assert(known);
  return known ? find(config, section, option->name) : NULL;
}

const Setting *config_find(const Config *config, const char *name) {
  const Setting *setting = config_find_even_auto(config, name);
  return setting && !setting->value.is_auto ? setting : NULL;
}

uint64_t config_count(const Config *config, const char *name, uint64_t otherwise) {
  const Setting *setting = config_find(config, name);
  return setting ? setting->value.count : otherwise;
}

Status gpuprim_config_create(Config **config) {
  REQUIRE(config);
  return (*config = calloc(1, sizeof **config)) ? OK : OUT_OF_MEMORY();
}

Status gpuprim_config_set(Config *config, const char *name, const char *value) {
  REQUIRE(config);
  REQUIRE(name);
  const char *dot = strchr(name, '.');
  const Section *section = section_with_key(name);
  if (!dot && value)
    return FAIL(INVALID, "'%s' lacks its section: write %s.%s", name,
                section ? section->name : "section", section ? name : "key");
  TRY(section_find(name, dot ? (size_t)(dot - name) : strlen(name), &section));
  return dot ? config_add(config, section, dot + 1, value, 0)
             : config_add_section(config, section, 0);
}

void gpuprim_config_destroy(Config *config) {
  if (!config)
    return;
  for (Setting *setting = config->settings, *next; setting; setting = next) {
    next = setting->next;
    free(setting->text);
    free(setting);
  }
  free(config->path);
  free(config);
}
