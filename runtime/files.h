// Whole files and folders. Each int is 0 or an errno value.
#ifndef GPUPRIM_RUNTIME_FILES_H
#define GPUPRIM_RUNTIME_FILES_H

#include "runtime/text.h"

#include <limits.h>
#include <stdint.h>
#include <time.h>

// Reads until `size` bytes have come or the file ends.
int read_fully(int descriptor, void *buffer, size_t size, size_t *got);
// Appends the file to `content`; EFBIG once more than `limit` bytes have been appended.
int file_read(const char *path, size_t limit, Text *content);
// Makes a new file beside `path`, to be renamed to it.
int file_open_temporary(const char *path, char temporary[PATH_MAX], int *descriptor);
// Writes under a private name, then renames: readers see the old file or the new, never a part.
int file_publish(const char *path, const Text *content);
int folder_create(const char *path);
// That of the program or the shared library which holds this code.
bool folder_of_own_code(char folder[PATH_MAX]);
// Adds the paths of the files in `folder` that match `pattern`, a glob with braces.
void folder_match(const char *folder, const char *pattern, Strings *paths);
// The clock of files' times, in nanoseconds.
int64_t file_clock(void);
// Waits for its next tick: files are older than that only if they were written before it.
int64_t file_clock_next(void);
static inline int64_t file_time(struct timespec time) {
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

// Without the dot; "" if there is none.
const char *file_extension(const char *path);

#endif
