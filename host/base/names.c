#include "host/base/names.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_NAME = 64 };

static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
  size_t row[LONGEST_NAME + 1];
  a_length = MIN(a_length, LONGEST_NAME);
  for (size_t i = 0; i <= a_length; i++)
    row[i] = i;
  for (size_t j = 0; j < b_length; j++) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i <= a_length; i++) {
      size_t replace =
          diagonal + (tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j]));
      diagonal = row[i];
      row[i] = MIN(replace, MIN(row[i], row[i - 1]) + 1);
    }
  }
  return row[a_length];
}

void name_from_title(Text *name, const char *title) {
  size_t start = name->size;
  for (const char *at = title; *at; at++) {
    if (is_in_name(*at) && name->size > start && !is_in_name(at[-1]))
      text_append(name, "_", 1);
    if (is_in_name(*at))
      text_append(name, at, 1);
  }
}

NameSearch name_search(const char *typed, size_t length) {
  return (NameSearch){.typed = typed, .length = length, .distance = SIZE_MAX};
}

bool name_offer(NameSearch *search, const char *spellings) {
  size_t used = strlen(search->choices);
  snprintf(search->choices + used, sizeof search->choices - used, "%s%.*s", used ? ", " : "",
           (int)strcspn(spellings, "|"), spellings);
  for (const char *at = spellings; *at;) {
    size_t length = strcspn(at, "|");
    // A part of a name, as "threads" of "block_threads", counts as one slip.
    bool is_part = search->length > 2 && length > search->length &&
                   memmem(at, length, search->typed, search->length);
    size_t distance = is_part ? 1 : edit_distance(search->typed, search->length, at, length);
    if (distance < search->distance) {
      search->distance = distance;
      search->nearest = at;
    }
    if (length == search->length && strncasecmp(at, search->typed, length) == 0)
      return true;
    at += length + (at[length] == '|');
  }
  return false;
}

Status name_unknown(const NameSearch *search, const char *what) {
  int length = (int)MIN(search->length, LONGEST_NAME);
  if (!search->nearest || search->distance > search->length / 2 + 1)
    return FAIL(INVALID, "unknown %s '%.*s': use one of %s", what, length, search->typed,
                search->choices);
  return FAIL(INVALID, "unknown %s '%.*s': did you mean '%.*s'? (choices: %s)", what, length,
              search->typed, (int)strcspn(search->nearest, "|"), search->nearest, search->choices);
}

bool name_is_near(const char *typed, const char *name) {
  size_t length = strlen(name);
  return edit_distance(typed, strlen(typed), name, length) <= (length > 3 ? 2 : length == 3);
}

bool name_is_among(const char *typed, size_t length, const char *spellings) {
  NameSearch search = name_search(typed, length);
  return name_offer(&search, spellings);
}

Status word_find(const char *const *words, const char *typed, size_t length, const char *what,
                 int *index) {
  NameSearch search = name_search(typed, length);
  for (*index = 0; words[*index]; ++*index)
    if (name_offer(&search, words[*index]))
      return OK;
  return name_unknown(&search, what);
}
