#include "host/config/sections.h"

#include "host/api.h"
#include "host/config/names.h"
#include "host/io/input.h"
#include "host/output/plot.h"
#include "host/primitives/primitive.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static const Option format_options[] = {
    {"version", OPTION_COUNT, "the config format; 1 if left out", .least = 1, .most = 1},
    {0},
};
static const Section format_section = {.name = "gpuprim", format_options};

static const Option define_options[] = {
    {"NAME", OPTION_NUMBER, .help = "a number that expressions can use by this name"},
    {0},
};
static const Section define_section = {"define", define_options, .has_free_keys = true};

static const Section *const shared[] = {&format_section, &input_section, &kernel_section,
                                        &define_section, &plot_section};

const Section *section_at(size_t index) {
  if (index < LENGTH(shared))
    return shared[index];
  index -= LENGTH(shared);
  return index < primitive_count ? &primitives[index]->section : NULL;
}

bool section_is_primitive(const Section *section) { return primitive_of(section) != NULL; }

Status section_find(const char *name, size_t length, const Section **section) {
  NameSearch search = name_search(name, length);
  for (size_t i = 0; (*section = section_at(i)); i++)
    if (name_offer(&search, (*section)->name))
      return OK;
  return name_unknown(&search, "section");
}

const Section *section_with_key(const char *key) {
  const Section *section;
  for (size_t i = 0; (section = section_at(i)); i++)
    for (const Option *option = section->options; option->name; option++)
      if (!section->has_free_keys && strcasecmp(option->name, key) == 0)
        return section;
  return NULL;
}

static Status check_free_key(const char *key) {
  size_t length = 0;
  while (isalnum((unsigned char)key[length]) || key[length] == '_')
    length++;
  if (!length || key[length] || length > LONGEST_KEY || isdigit((unsigned char)*key))
    return FAIL(INVALID, "'%.*s' is no name: use up to %d letters, digits and _, a digit not first",
                LONGEST_KEY, key, LONGEST_KEY);
  return OK;
}

Status option_find(const Section *section, const char *key, const Option **option) {
  *option = section->options;
  if (section->has_free_keys)
    return check_free_key(key);
  NameSearch search = name_search(key, strlen(key));
  for (*option = section->options; (*option)->name; ++*option)
    if (name_offer(&search, (*option)->name))
      return OK;
  const Section *other = section_with_key(key);
  if (other)
    return FAIL(INVALID, "'%s' is a key of [%s], not of [%s] (which has %s)", key, other->name,
                section->name, search.choices);
  return name_unknown(&search, "key");
}

// Counts the options, and describes the one at `index` on the way.
static size_t walk_options(size_t index, gpuprim_option_info *info) {
  size_t count = 0;
  const Section *section;
  for (size_t i = 0; (section = section_at(i)); i++)
    for (const Option *option = section->options; option->name; option++)
      if (count++ == index)
        *info = (gpuprim_option_info){sizeof *info, section->name, option->name, option->help};
  return count;
}

size_t gpuprim_option_count(void) { return walk_options(0, &(gpuprim_option_info){0}); }

Status gpuprim_option_get(size_t index, gpuprim_option_info *info) {
  REQUIRE(info);
  gpuprim_option_info found = {0};
  if (index >= walk_options(index, &found))
    return FAIL(INVALID, "there is no option %zu", index);
  return copy_sized(info, &found);
}
