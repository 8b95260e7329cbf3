// Whole-file reads and writes. Each int is 0 or an errno value.
#ifndef GPUPRIM_RUNTIME_FILES_H
#define GPUPRIM_RUNTIME_FILES_H

#include "runtime/text.h"

#include <limits.h>

// Reads until `size` bytes have come or the file ends.
int read_fully(int descriptor, void *buffer, size_t size, size_t *got);
// Appends the file to `content`; EFBIG once more than `limit` bytes have been appended.
int file_read(const char *path, size_t limit, Text *content);
// Makes a new file beside `path`, to be renamed to it.
int file_open_draft(const char *path, char draft[PATH_MAX], int *descriptor);
// Writes under a private name, then renames: readers see the old file or the new, never a part.
int file_publish(const char *path, const Text *content);
int folder_create(const char *path);

// Without the dot; "" if there is none.
const char *file_extension(const char *path);

#endif
