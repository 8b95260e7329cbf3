// A growing run of bytes, always followed by a NUL. Start from {0}.
#ifndef GPUPRIM_RUNTIME_TEXT_H
#define GPUPRIM_RUNTIME_TEXT_H

#include "runtime/error.h"

#include <stdarg.h>
#include <stdbool.h>

// A failed allocation is remembered, so a series of appends needs one text_check at its end.
typedef struct {
  char *data;
  size_t size, capacity;
  bool failed;
} Text;

void text_append(Text *text, const void *bytes, size_t size);
PRINTF_LIKE(2) void text_printf(Text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_vprintf(Text *text, const char *format,
                                                        va_list arguments);
// Adds `size` bytes for the caller to fill; NULL if memory ran out.
char *text_extend(Text *text, size_t size);
void text_free(Text *text);

// A growing list of strings, which remembers a failed allocation as a Text does. Start from {0}.
typedef struct {
  char **items;
  size_t count;
  bool failed;
} Strings;

PRINTF_LIKE(2) void strings_add(Strings *strings, const char *format, ...);
bool strings_have(const Strings *strings, const char *wanted);
void strings_free(Strings *strings);
static inline Status strings_check(const Strings *strings) {
  return strings->failed ? OUT_OF_MEMORY() : OK;
}

// A copy to free, with U+FFFD for each byte that is not UTF-8; NULL if memory ran out.
char *utf8_copy(const char *bytes);

static inline Status text_check(const Text *text) { return text->failed ? OUT_OF_MEMORY() : OK; }
static inline const char *text_string(const Text *text) { return text->data ? text->data : ""; }

#endif
