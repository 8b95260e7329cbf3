#include "runtime/files.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

int read_fully(int descriptor, void *buffer, size_t size, size_t *got) {
  for (*got = 0; *got < size;) {
    ssize_t step = read(descriptor, (char *)buffer + *got, size - *got);
    if (step == 0)
      break;
    if (step > 0)
      *got += (size_t)step;
    else if (errno != EINTR)
      return errno;
  }
  return 0;
}

int file_read(const char *path, size_t limit, Text *content) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return errno;
  char block[1 << 16];
  size_t got = sizeof block, total = 0;
  int error = 0;
  while (!error && got == sizeof block) {
    error = read_fully(descriptor, block, sizeof block, &got);
    text_append(content, block, got);
    total += got;
    if (!error)
      error = content->failed ? ENOMEM : total > limit ? EFBIG : 0;
  }
  close(descriptor);
  return error;
}

static int write_fully(int descriptor, const char *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t step = write(descriptor, bytes + done, size - done);
    if (step >= 0)
      done += (size_t)step;
    else if (errno != EINTR)
      return errno;
  }
  return 0;
}

int file_open_temporary(const char *path, char temporary[PATH_MAX], int *descriptor) {
  // Not mkstemp: its mode 0600 would lock others out of a shared folder.
  unsigned long long salt;
  *descriptor = -1;
  if (getrandom(&salt, sizeof salt, 0) != sizeof salt)
    return errno;
  if (snprintf(temporary, PATH_MAX, "%s.%016llx.tmp", path, salt) >= PATH_MAX)
    return ENAMETOOLONG;
  *descriptor = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  return *descriptor < 0 ? errno : 0;
}

int file_publish(const char *path, const Text *content) {
  char temporary[PATH_MAX] = "";
  int descriptor, error = file_open_temporary(path, temporary, &descriptor);
  if (error)
    return error;
  error = write_fully(descriptor, content->data, content->size);
  if (close(descriptor) != 0 && !error)
    error = errno;
  if (!error && rename(temporary, path) != 0)
    error = errno;
  if (error)
    unlink(temporary);
  return error;
}

const char *file_extension(const char *path) {
  const char *dot = strrchr(path, '.');
  return dot && !strchr(dot, '/') ? dot + 1 : "";
}

int folder_create(const char *path) {
  char prefix[PATH_MAX];
  if (snprintf(prefix, sizeof prefix, "%s/", path) >= (int)sizeof prefix)
    return ENAMETOOLONG;
  for (char *slash = strchr(prefix + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (access(prefix, F_OK) != 0 && mkdir(prefix, 0777) != 0 && errno != EEXIST)
      return errno;
    *slash = '/';
  }
  return 0;
}

bool folder_of_own_code(char folder[PATH_MAX]) {
  static const char anchor;
  struct link_map *map;
  if (!dladdr1(&anchor, &(Dl_info){0}, (void **)&map, RTLD_DL_LINKMAP) ||
      !realpath(*map->l_name ? map->l_name : "/proc/self/exe", folder))
    return false;
  *strrchr(folder, '/') = '\0';
  return true;
}

void folder_match(const char *folder, const char *pattern, Strings *paths) {
  Text whole = {0};
  for (const char *at = folder; *at; at++)
    text_printf(&whole, strchr("\\*?[]{},", *at) ? "\\%c" : "%c", *at);
  text_printf(&whole, "/%s", pattern);
  glob_t found = {0};
  paths->failed |=
      whole.failed || glob(whole.data, GLOB_BRACE | GLOB_MARK, NULL, &found) == GLOB_NOSPACE;
  for (size_t i = 0; i < found.gl_pathc; i++)
    if (strrchr(found.gl_pathv[i], '/')[1])
      strings_add(paths, "%s", found.gl_pathv[i]);
  globfree(&found);
  text_free(&whole);
}

int64_t file_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return file_time(now);
}

int64_t file_clock_next(void) {
  int64_t before = file_clock(), now;
  while ((now = file_clock()) == before)
    nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
  return now;
}
