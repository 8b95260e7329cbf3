#include "host/config/defines.h"

#include "host/base/names.h"

#include <stdlib.h>

typedef struct {
  const Setting *setting;
  bool is_used;
} Name;

typedef struct {
  Name *items; // in the order of strcmp
  size_t count;
} Names;

static int by_key(const void *a, const void *b) {
  return strcmp(((const Name *)a)->setting->key, ((const Name *)b)->setting->key);
}

// In an expression, its own variables and a function hide a name of [define].
static bool is_hidden(const Setting *expression, const char *word, size_t length) {
  const char *variables = expression->option->reads_inputs || expression->section == &fields_section
                              ? "x"
                          : strcmp(expression->key, "f") == 0       ? "xdi"
                          : strcmp(expression->key, "combine") == 0 ? "ab"
                                                                    : "";
  return (length == 1 && strchr(variables, *word)) ||
         word[length + strspn(word + length, " \t")] == '(';
}

static void mark_used(Names *names, const char *text, const Setting *expression) {
  Setting sought = {0};
  for (size_t length; *(text += strcspn(text, NAME_LETTERS)); text += length) {
    length = strspn(text, NAME_LETTERS);
    if (length > LONGEST_KEY || (expression && is_hidden(expression, text, length)))
      continue;
    *(char *)mempcpy(sought.key, text, length) = '\0';
    Name *name = bsearch(&(Name){&sought, false}, names->items, names->count, sizeof *name, by_key);
    if (name)
      name->is_used = true;
  }
}

static Status check_unused(const Names *names, const Setting *unused, Warnings *warnings) {
  for (size_t i = 0; !unused->is_in_file && i < names->count; i++) {
    const Name *other = &names->items[i];
    if (other->is_used && other->setting->is_in_file &&
        name_is_near(unused->key, other->setting->key))
      return REFUSE(unused, "nothing uses this name: did you mean '%s'?", other->setting->key);
  }
  warn(warnings, "define.%s has no effect: nothing uses this name", unused->key);
  return OK;
}

static Status list_names(const Config *config, const char *code, Names *names) {
  size_t settings = 1;
  for (const Setting *each = config->settings; each; each = each->next)
    settings++;
  if (!(names->items = calloc(settings, sizeof(Name))))
    return OUT_OF_MEMORY();
  for (const Setting *each = config->settings; each; each = each->next)
    if (each->section == &define_section && each->option)
      names->items[names->count++].setting = each;
  qsort(names->items, names->count, sizeof(Name), by_key);
  for (const Setting *each = config->settings; each && names->count; each = each->next)
    if (each->value.is_formula ||
        (each->option && each->option->kind == OPTION_TEXT &&
         (each->section->is_op || each->section->is_named || each->section == &fields_section ||
          each->section == &check_section)))
      mark_used(names, each->text, each);
  mark_used(names, names->count ? code : "", NULL);
  return OK;
}

Status defines_check(const Config *config, const char *code, Warnings *warnings) {
  Names names = {0};
  Status status = list_names(config, code, &names);
  for (size_t i = 0; i < names.count && status == OK; i++)
    if (!names.items[i].is_used)
      status = check_unused(&names, names.items[i].setting, warnings);
  free(names.items);
  return status;
}

Status define_check_used(const Config *config, const char *name) {
  Names names = {0};
  TRY(list_names(config, "", &names));
  NameSearch search = name_search(name, strlen(name));
  bool is_used = false;
  for (const Name *each = names.items; each < names.items + names.count; each++)
    is_used |= each->is_used && name_offer(&search, each->setting->key) &&
               strcmp(each->setting->key, name) == 0;
  free(names.items);
  if (is_used)
    return OK;
  return FAIL(INVALID, "the plan does not use define.%s: it uses %s", name,
              *search.choices ? search.choices : "no name of [define]");
}
