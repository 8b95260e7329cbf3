#include "host/config/shipped.h"

#include "host/base/names.h"
#include "runtime/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// As seen from the wheel, from an installed copy, from build/bin, and from a build inside that.
static Status list_shipped(Strings *paths) {
  static const char *const patterns[] = {"../configs/*.ini", "../share/gpuprim/configs/*.ini",
                                         "../../configs/*.ini", "../../../configs/*.ini"};
  char own[PATH_MAX];
  for (size_t i = 0; i < LENGTH(patterns) && !paths->count && folder_of_own_code(own); i++)
    folder_match(own, patterns[i], paths);
  return strings_check(paths);
}

static Status pick(const Strings *paths, const char *wanted, char found[PATH_MAX]) {
  NameSearch search = name_search(wanted, strcspn(wanted, "."));
  for (size_t i = 0; i < paths->count; i++) {
    char *name = strrchr(paths->items[i], '/') + 1, *dot = strrchr(name, '.');
    bool is_there = realpath(paths->items[i], found);
    *dot = '\0';
    if (name_offer(&search, name) && is_there)
      return OK;
  }
  name_unknown(&search, "config");
  return FAIL(INVALID, "%s: cannot read the config: %s; nor does gpuprim come with it: %s", wanted,
              strerror(ENOENT), error_message());
}

// The manual's config/NAME.ini is there only in a clone.
static Status hint_at_name(const char *path, char found[PATH_MAX]) {
  const char *name = strrchr(path, '/') + 1;
  Strings paths = {0};
  bool is_shipped = list_shipped(&paths) == OK && paths.count && pick(&paths, name, found) == OK;
  strings_free(&paths);
  return is_shipped ? FAIL(INVALID,
                           "%s: cannot read the config: %s; for the one that comes with gpuprim, "
                           "write %.*s",
                           path, strerror(ENOENT), (int)strcspn(name, "."), name)
                    : OK;
}

Status shipped_config_find(const char **path, char found[PATH_MAX]) {
  struct stat facts;
  const char *extension = *path + strcspn(*path, ".");
  if (strchr(*path, '/'))
    return stat(*path, &facts) != 0 && errno == ENOENT ? hint_at_name(*path, found) : OK;
  if (!**path || (*extension && strcmp(extension, ".ini") != 0) ||
      (stat(*path, &facts) == 0 && !S_ISDIR(facts.st_mode)))
    return OK;
  Strings paths = {0};
  Status status = list_shipped(&paths);
  if (status == OK && paths.count && (status = pick(&paths, *path, found)) == OK)
    *path = found;
  strings_free(&paths);
  return status;
}
