#include "runtime/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[8192];

void error_format(const char *format, ...) {
  char next[sizeof message];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(next, sizeof next, format, arguments);
  va_end(arguments);
  if (length >= (int)sizeof next)
    memcpy(next + sizeof next - sizeof "...", "...", sizeof "...");
  memcpy(message, next, strlen(next) + 1);
}

const char *error_message(void) { return message; }
