#include "host/config/sections.h"

#include "host/base/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const Option format_options[] = {
    {"version", OPTION_COUNT, "the config format; 1 if left out", .least = 1, .most = 1},
    {0},
};
const Section format_section = {.name = "gpuprim", format_options};

Status name_check(const char *name, size_t length) {
  size_t valid = 0;
  while (valid < length && (isalnum((unsigned char)name[valid]) || name[valid] == '_'))
    valid++;
  if (!length || valid < length || length > LONGEST_KEY || isdigit((unsigned char)*name))
    return FAIL(INVALID, "'%.*s' is no name: use up to %d letters, digits and _, a digit not first",
                (int)MIN(length, LONGEST_KEY), name, LONGEST_KEY);
  return OK;
}

static const Option define_options[] = {
    {"NAME", OPTION_FORMULA, "a number, or arithmetic on earlier names; a macro in [custom]",
     .change = CHANGES_FREELY},
    {0},
};

static Status find_define(const char *typed, Key key, const Option **option) {
  *option = define_options;
  snprintf(key, sizeof(Key), "%s", typed);
  return name_check(typed, strlen(typed));
}

const Section define_section = {"define", define_options, .find_key = find_define};

static const Option field_options[] = {
    {"NAME", OPTION_TEXT, "a result of [reduce], as in max(abs(x - y)) / norm(x); or an integrand",
     .change = CHANGES_FREELY},
    {0},
};

static Status find_field(const char *typed, Key key, const Option **option) {
  Status status = find_define(typed, key, option);
  *option = field_options;
  return status;
}

const Section fields_section = {"fields", field_options, .find_key = find_field};

static const Option check_options[] = {
    {"NAME", OPTION_TEXT,
     "a condition on the result's fields, as in max < 500; if it fails, the exit status is 4",
     .change = CHANGES_FREELY, .is_incidental = true},
    {0},
};

static Status find_check(const char *typed, Key key, const Option **option) {
  Status status = find_define(typed, key, option);
  *option = check_options;
  return status;
}

const Section check_section = {"check", check_options, .find_key = find_check};

Status heading_find(Schema schema, const char *text, size_t length, Heading *heading) {
  size_t word = MIN(strcspn(text, ". \t"), length);
  size_t name = MIN(word + strspn(text + word, ". \t"), length);
  const Section *section;
  NameSearch search = name_search(text, length);
  for (size_t i = 0; (section = schema[i]); i++)
    if (name_offer(&search, section->name) ||
        ((section->is_named || section->named) && name_is_among(text, word, section->name)))
      break;
  if (!section)
    return name_unknown(&search, "section");
  // The one without a name is called x.
  if (section->named && name < length && !name_is_among(text + name, length - name, "x"))
    section = section->named;
  heading->section = section;
  snprintf(heading->title, sizeof(Key), section->is_named ? "%s.%.*s" : "%s", section->name,
           (int)(length - name), text + name);
  if (section->is_named && name == length)
    return FAIL(INVALID, "[%s] needs a name, as in [%s.x]", section->name, section->name);
  return section->is_named ? name_check(text + name, length - name) : OK;
}

Status heading_split(Schema schema, const char *name, Heading *heading, const char **key) {
  const char *end = strchrnul(name, '.');
  const Section *section;
  for (size_t i = 0; (section = schema[i]); i++)
    if (name_is_among(name, (size_t)(end - name), section->name))
      break;
  if (*end && section && (section->is_named || (section->named && strchr(end + 1, '.'))))
    end = strchrnul(end + 1, '.');
  *key = *end ? end + 1 : NULL;
  return heading_find(schema, name, (size_t)(end - name), heading);
}

const Section *section_with_key(Schema schema, const char *key) {
  const Section *section;
  for (size_t i = 0; (section = schema[i]); i++)
    for (const Option *option = section->options; option->name; option++)
      if (!section->find_key && !section->is_named && strcasecmp(option->name, key) == 0)
        return section;
  return NULL;
}

Status option_find(Schema schema, const Section *section, const char *typed, Key key,
                   const Option **option) {
  if (section->find_key)
    return section->find_key(typed, key, option);
  NameSearch search = name_search(typed, strlen(typed));
  for (const Section *owner = section; owner; owner = owner->lender)
    for (*option = owner->options; (*option)->name; ++*option)
      if (name_offer(&search, (*option)->name)) {
        snprintf(key, sizeof(Key), "%s", (*option)->name);
        return OK;
      }
  const Section *other = section_with_key(schema, typed);
  if (other)
    return FAIL(INVALID, "'%s' is a key of [%s], not of [%s] (which has %s)", typed, other->name,
                section->name, search.choices);
  return name_unknown(&search, "key");
}
