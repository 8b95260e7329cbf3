// Matching names without regard to case, and suggesting one when none matches.
#ifndef GPUPRIM_HOST_BASE_NAMES_H
#define GPUPRIM_HOST_BASE_NAMES_H

#include "runtime/text.h"

#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// Those, and the letters of other alphabets, which a column's name may have.
static inline bool is_in_name(char letter) {
  return (unsigned char)letter > 0x7f || (letter && strchr(NAME_LETTERS, letter));
}
// Appends the words of `title`, joined by underscores: "latency (ms)" gives latency_ms.
void name_from_title(Text *name, const char *title);

// Offer the valid names one by one. `spellings` is a name, then any others, joined by '|'.
typedef struct {
  const char *typed;
  size_t length;
  const char *nearest;
  size_t distance;
  char choices[1024];
} NameSearch;

NameSearch name_search(const char *typed, size_t length);
// True if one of the spellings is the typed name.
bool name_offer(NameSearch *search, const char *spellings);
// "unknown WHAT 'x': did you mean 'y'? (choices: ...)"
Status name_unknown(const NameSearch *search, const char *what);

// Whether `typed` may be a slip of the hand for `name`.
bool name_is_near(const char *typed, const char *name);
bool name_is_among(const char *typed, size_t length, const char *spellings);
// `words` ends with NULL.
Status word_find(const char *const *words, const char *typed, size_t length, const char *what,
                 int *index);

#endif
