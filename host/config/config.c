#include "host/config/config.h"

#include "runtime/text.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { QUOTED_BYTES = 60 };

static bool stands_under(const Setting *setting, const Section *section, const char *title) {
  return setting->section == section &&
         (!section->is_named || strcasecmp(setting->title, title) == 0);
}

static Setting *find(const Config *config, const Heading *heading, const char *key) {
  for (Setting *setting = config->settings; setting; setting = setting->next)
    if (stands_under(setting, heading->section, heading->title) && strcmp(setting->key, key) == 0)
      return setting;
  return NULL;
}

const Setting *config_find_under(const Config *config, const Heading *heading, const char *key) {
  return find(config, heading, key);
}

static Setting setting_under(const Config *config, const Heading *heading, unsigned line) {
  Setting setting = {
      .config = config, .section = heading->section, .line = line, .is_in_file = line};
  memcpy(setting.title, heading->title, sizeof(Key));
  return setting;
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

static Status link_last(Config *config, Setting setting) {
  Setting **end = &config->settings;
  size_t count = 0;
  for (; *end; count++)
    end = &(*end)->next;
  if (count == MOST_SETTINGS)
    return REFUSE(&setting, "a config can have %d keys and sections at most", MOST_SETTINGS);
  if (!(*end = malloc(sizeof setting)))
    return OUT_OF_MEMORY();
  **end = setting;
  return OK;
}

// Takes over the setting's text.
static Status append(Config *config, Setting setting) {
  Status status = link_last(config, setting);
  if (status != OK)
    free(setting.text);
  return status;
}

Status config_adopt(Config *config, Setting setting) {
  setting.next = NULL;
  setting.config = config;
  if (setting.text && !(setting.text = strdup(setting.text)))
    return OUT_OF_MEMORY();
  return append(config, setting);
}

Status config_copy(const Config *config, Config **copy) {
  TRY(config_create(config->schema, copy));
  if (config->path && !((*copy)->path = strdup(config->path)))
    return OUT_OF_MEMORY();
  for (const Setting *setting = config->settings; setting; setting = setting->next)
    TRY(config_adopt(*copy, *setting));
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
    error_format("%s.%s = %.*s%s: %s", setting->title, setting->key, length, setting->text,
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

const Setting *config_op(const Config *config) {
  for (const Setting *setting = config->settings; setting; setting = setting->next)
    if (setting->section->is_op)
      return setting;
  return NULL;
}

Status config_add_section(Config *config, const Heading *heading, unsigned line) {
  const Section *section = heading->section;
  Setting added = setting_under(config, heading, line);
  const Setting *earlier = find(config, heading, ""), *primitive = config_op(config);
  if (earlier && line)
    return REFUSE(&added, "[%s] already began on line %u: move these keys there", heading->title,
                  earlier->line);
  if (earlier)
    return OK;
  if (primitive && section->is_op)
    return REFUSE(&added, "[%s] cannot stand beside [%s]: a config runs one primitive",
                  section->name, primitive->section->name);
  return append(config, added);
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
    if (stands_under(other, of->section, of->title) && other->option &&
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

Status config_add(Config *config, const Heading *heading, const char *key, const char *text,
                  unsigned line) {
  Setting setting = setting_under(config, heading, line);
  if (option_find(config->schema, heading->section, key, setting.key, &setting.option) != OK) {
    put_place(config, line);
    return INVALID;
  }
  if (!text) {
    discard(config, find(config, heading, setting.key));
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
    status = config_add_section(config, heading, 0);
  if (status != OK) {
    text_free(&joined);
    return status;
  }
  // In [fields] and [define] each key may use those above it, so it keeps its place.
  Setting *named = setting.section == &fields_section || setting.section == &define_section
                       ? find_rival(config, &setting)
                       : NULL;
  if (named) {
    free(named->text);
    setting.next = named->next;
    setting.is_in_file = named->is_in_file;
    *named = setting;
    return OK;
  }
  for (Setting *rival; (rival = find_rival(config, &setting)); discard(config, rival))
    setting.is_in_file |= rival->is_in_file && strcmp(rival->key, setting.key) == 0;
  return append(config, setting);
}

// The name is ours, and so is spelt exactly.
const Setting *config_find_even_auto(const Config *config, const char *name) {
  size_t length = strcspn(name, ".");
  Schema at = config->schema;
  while (*at && (strncmp((*at)->name, name, length) != 0 || (*at)->name[length]))
    at++;
  assert(*at && name[length]);
  return find(config, &(Heading){*at, ""}, name + length + 1);
}

Status config_look_up(const Config *config, const char *name, const Setting **setting) {
  Heading heading;
  const char *typed;
  Key key;
  TRY(heading_split(config->schema, name, &heading, &typed));
  TRY(option_find(config->schema, heading.section, typed ? typed : "", key,
                  &(const Option *){NULL}));
  *setting = find(config, &heading, key);
  return OK;
}

const Setting *config_find_op_key(const Config *config, const char *key) {
  const Setting *op = config_op(config);
  const Setting *setting = op ? find(config, &(Heading){op->section, ""}, key) : NULL;
  return setting && !setting->value.is_auto ? setting : NULL;
}

const Setting *config_find(const Config *config, const char *name) {
  const Setting *setting = config_find_even_auto(config, name);
  return setting && !setting->value.is_auto ? setting : NULL;
}

const Setting *config_find_named(const Config *config, const char *section, const char *name,
                                 const char *key) {
  for (const Setting *each = config->settings; each; each = each->next)
    if (each->section->is_named && strcmp(each->section->name, section) == 0 &&
        strcasecmp(title_name(each->title), name) == 0 && strcmp(each->key, key) == 0)
      return each->value.is_auto ? NULL : each;
  return NULL;
}

static const Setting *next_of(const Setting *each, const Section *section, bool is_key) {
  while (each && (each->section != section || !each->option == is_key))
    each = each->next;
  return each;
}

const Setting *config_next_heading(const Config *config, const Section *section,
                                   const Setting *setting) {
  return next_of(setting ? setting->next : config->settings, section, false);
}

const Setting *config_next_key(const Config *config, const Section *section,
                               const Setting *setting) {
  return next_of(setting ? setting->next : config->settings, section, true);
}

uint64_t config_count(const Config *config, const char *name, uint64_t otherwise) {
  const Setting *setting = config_find(config, name);
  return setting ? setting->value.count : otherwise;
}

void setting_warn_if_set(const Setting *setting, Warnings *warnings, const char *why) {
  if (setting && !setting->line)
    warn(warnings, "%s.%s has no effect: %s", setting->title, setting->key, why);
}

Status config_create(Schema schema, Config **config) {
  if (!(*config = calloc(1, sizeof **config)))
    return OUT_OF_MEMORY();
  (*config)->schema = schema;
  return OK;
}

Status config_set(Config *config, const char *name, const char *value) {
  const Section *section = section_with_key(config->schema, name);
  if (value && !strchr(name, '.'))
    return FAIL(INVALID, "'%s' lacks its section: write %s.%s", name,
                section ? section->name : "section", section ? name : "key");
  Heading heading;
  const char *key;
  TRY(heading_split(config->schema, name, &heading, &key));
  if (value && !key)
    return FAIL(INVALID, "'%s' lacks its key: write %s.NAME.key", name, heading.section->name);
  return key ? config_add(config, &heading, key, value, 0)
             : config_add_section(config, &heading, 0);
}

const char *config_file(const Config *config, size_t index) {
  for (const Setting *each = config ? config->settings : NULL; each; each = each->next)
    if (each->option && each->option->kind == OPTION_PATH && !each->option->is_output && !index--)
      return each->text;
  return NULL;
}

void config_destroy(Config *config) {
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
