#include "host/base/warnings.h"

#include <string.h>

enum { MOST_WARNINGS = 16 }; // a thousand files may each have one

static void add_line(Warnings *warnings, const char *line, size_t length) {
  Text *lines = &warnings->lines;
  if (warnings->count > MOST_WARNINGS || memmem(text_string(lines), lines->size, line, length))
    return;
  text_append(lines, "\n", warnings->count != 0);
  if (warnings->count++ < MOST_WARNINGS)
    text_append(lines, line, length);
  else
    text_printf(lines, "further warnings are not shown");
}

void warn(Warnings *warnings, const char *format, ...) {
  Text line = {0};
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&line, format, arguments);
  va_end(arguments);
  add_line(warnings, text_string(&line), line.size);
  warnings->lines.failed |= line.failed;
  text_free(&line);
}

void warnings_add_all(Warnings *warnings, const Warnings *more) {
  for (const char *line = text_string(&more->lines); *line;) {
    size_t length = strcspn(line, "\n");
    add_line(warnings, line, length);
    line += length + (line[length] == '\n');
  }
  warnings->lines.failed |= more->lines.failed;
}
