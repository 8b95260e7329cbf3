#include "runtime/text.h"

#include <iconv.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *text_extend(Text *text, size_t size) {
  text->failed |= size > SIZE_MAX / 4 - text->size;
  if (text->failed)
    return NULL;
  size_t needed = text->size + size + 1;
  if (needed > text->capacity || !text->data) {
    size_t capacity = MAX(needed, 2 * text->capacity);
    char *grown = realloc(text->data, capacity);
    if (!grown) {
      text->failed = true;
      return NULL;
    }
    text->data = grown;
    text->capacity = capacity;
  }
  text->size += size;
  text->data[text->size] = '\0';
  return text->data + text->size - size;
}

void text_append(Text *text, const void *bytes, size_t size) {
  char *end = text_extend(text, size);
  if (end && size)
    memcpy(end, bytes, size);
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
  char *piece;
  int length = vasprintf(&piece, format, arguments);
  if (length < 0) {
    text->failed = true;
    return;
  }
  text_append(text, piece, (size_t)length);
  free(piece);
}

void text_printf(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(text, format, arguments);
  va_end(arguments);
}

void text_free(Text *text) {
  free(text->data);
  *text = (Text){0};
}

void strings_add(Strings *strings, const char *format, ...) {
  char **grown = reallocarray((void *)strings->items, strings->count + 1, sizeof *grown);
  strings->items = grown ? grown : strings->items;
  va_list arguments;
  va_start(arguments, format);
  if (grown && vasprintf(&grown[strings->count], format, arguments) >= 0)
    strings->count++;
  else
    strings->failed = true;
  va_end(arguments);
}

bool strings_have(const Strings *strings, const char *wanted) {
  for (size_t i = 0; i < strings->count; i++)
    if (strcmp(strings->items[i], wanted) == 0)
      return true;
  return false;
}

void strings_free(Strings *strings) {
  for (size_t i = 0; i < strings->count; i++)
    free(strings->items[i]);
  free((void *)strings->items);
  *strings = (Strings){0};
}

char *utf8_copy(const char *bytes) {
  static const char replacement[] = "\xef\xbf\xbd";
  size_t left = strlen(bytes), room = left * strlen(replacement);
  iconv_t checker = iconv_open("UTF-8", "UTF-8");
  if (checker == (iconv_t)-1)
    return NULL;
  char *copy = calloc(1, room + 1), *from = (char *)bytes, *to = copy;
  for (; copy && iconv(checker, &from, &left, &to, &room) == (size_t)-1; from++, left--) {
    to = stpcpy(to, replacement);
    room -= strlen(replacement);
  }
  iconv_close(checker);
  return copy;
}
