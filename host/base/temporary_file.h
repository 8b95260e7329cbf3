// A file that is written under a private name, and takes its own only when it is whole.
#ifndef GPUPRIM_HOST_BASE_TEMPORARY_FILE_H
#define GPUPRIM_HOST_BASE_TEMPORARY_FILE_H

#include "runtime/error.h"

#include <limits.h>
#include <stdio.h>

// Start from {0}.
typedef struct {
  char path[PATH_MAX];
  char private_path[PATH_MAX]; // "" if there is no such file
  FILE *file;
} TemporaryFile;

// Close it even if this fails.
Status temporary_open(TemporaryFile *temporary, const char *path);
// The error for this errno value.
Status temporary_failure(const TemporaryFile *temporary, int error);
// An error if any write so far has failed.
Status temporary_check(const TemporaryFile *temporary);
Status temporary_publish(TemporaryFile *temporary);
// Takes the private name away; the file can still be used. Safe in a signal handler.
void temporary_unlink(TemporaryFile *temporary);
void temporary_close(TemporaryFile *temporary);

#endif
