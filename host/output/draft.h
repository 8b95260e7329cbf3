// A file that is written under a private name, and takes its own only when it is whole.
#ifndef GPUPRIM_HOST_OUTPUT_DRAFT_H
#define GPUPRIM_HOST_OUTPUT_DRAFT_H

#include "runtime/error.h"

#include <limits.h>
#include <stdio.h>

// Start from {0}.
typedef struct {
  char path[PATH_MAX];
  char private_path[PATH_MAX]; // "" if there is no such file
  FILE *file;
} Draft;

// Close the draft even if this fails.
Status draft_open(Draft *draft, const char *path);
// The error for this errno value.
Status draft_failure(const Draft *draft, int error);
// An error if any write so far has failed.
Status draft_check(const Draft *draft);
Status draft_publish(Draft *draft);
// Takes the private name away; the file can still be used. Safe in a signal handler.
void draft_unlink(Draft *draft);
void draft_close(Draft *draft);

#endif
