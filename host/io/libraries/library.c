#include "host/io/libraries/library.h"

#include "runtime/files.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FLAGS = RTLD_LAZY | RTLD_LOCAL };

// Where make puts it, as seen from an installed copy, from build/bin, and from a build inside that.
static bool find_fetched(const Library *library, char path[PATH_MAX]) {
  static const char *const places[] = {"../lib/gpuprim", "../deps", "../../deps"};
  char own[PATH_MAX];
  for (size_t i = 0; i < LENGTH(places) && folder_of_own_code(own); i++)
    if (snprintf(path, PATH_MAX, "%s/%s/formats/%s/link.so", own, places[i], library->name) <
            PATH_MAX &&
        access(path, F_OK) == 0)
      return true;
  return false;
}

typedef struct {
  char text[512];
} Cause;

// It keeps the first cause of failure, since a fetched copy may lack only a library of its own.
static void *open_file(const char *path, Cause *cause) {
  void *loaded = dlopen(path, FLAGS);
  if (!loaded && !*cause->text)
    snprintf(cause->text, sizeof cause->text, "%s", dlerror());
  return loaded;
}

static void *load(const Library *library, Cause *cause) {
  char path[PATH_MAX];
  const char *chosen = getenv(library->variable);
  if (chosen && *chosen)
    return open_file(chosen, cause);
  void *loaded = find_fetched(library, path) ? open_file(path, cause) : NULL;
  for (const char *file = library->files; !loaded && *file; file += strspn(file, " ")) {
    file += snprintf(path, sizeof path, "%.*s", (int)strcspn(file, " "), file);
    loaded = open_file(path, cause);
  }
  return loaded;
}

static bool resolve(void *loaded, const Library *library) {
  char *to = library->addresses, name[64];
  void *address = NULL;
  for (const char *at = library->symbols; *at; at++) {
    at += snprintf(name, sizeof name, "%.*s", (int)strcspn(at, "| "), at);
    address = address ? address : dlsym(loaded, name);
    if (*at == '|')
      continue;
    if (!address)
      return false;
    to = mempcpy(to, (void *)&address, sizeof address);
    address = NULL;
  }
  return true;
}

Status library_open(Library *library, const char *file) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  Cause cause = {""};
  void *loaded = library->is_open ? NULL : load(library, &cause);
  bool is_open = library->is_open |= loaded && resolve(loaded, library);
  pthread_mutex_unlock(&lock);
  return is_open ? OK
                 : FAIL(FAILED,
                        "%s: it needs %s: install the package %s, or set %s to the library's file "
                        "(%s)",
                        file, library->name, library->package, library->variable,
                        loaded ? dlerror() : cause.text);
}
