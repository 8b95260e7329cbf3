// What the user should know about a result: a message a line, none of them twice.
#ifndef GPUPRIM_HOST_BASE_WARNINGS_H
#define GPUPRIM_HOST_BASE_WARNINGS_H

#include "runtime/text.h"

// Start from {0}. Like a Text, it remembers a failed allocation.
typedef struct {
  Text lines;
  unsigned count;
} Warnings;

PRINTF_LIKE(2) void warn(Warnings *warnings, const char *format, ...);
void warnings_add_all(Warnings *warnings, const Warnings *more);

static inline Status warnings_check(const Warnings *warnings) {
  return text_check(&warnings->lines);
}
static inline void warnings_free(Warnings *warnings) {
  text_free(&warnings->lines);
  warnings->count = 0;
}

#endif
