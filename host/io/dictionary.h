// Numbers for distinct runs of bytes, in the order that they come. Threads may look them up side by
// side while none adds any.
#ifndef GPUPRIM_HOST_IO_DICTIONARY_H
#define GPUPRIM_HOST_IO_DICTIONARY_H

#include "runtime/text.h"

#include <stdint.h>

enum { MOST_KEYS = 1 << 23, NOT_LISTED = -1 };

typedef struct {
  uint64_t start; // among the bytes
  uint32_t length;
  bool is_used; // a row that is data has it, and not only one that was left out
} DictionaryEntry;

// Start from {0}.
typedef struct {
  Text bytes, entries;
  uint64_t *slots; // half of a hash, and the number plus 1
  uint64_t slot_mask, seed;
} Dictionary;

static inline uint64_t dictionary_count(const Dictionary *dictionary) {
  return dictionary->entries.size / sizeof(DictionaryEntry);
}
static inline DictionaryEntry *dictionary_entry(const Dictionary *dictionary, uint64_t number) {
  return (DictionaryEntry *)dictionary->entries.data + number;
}
// Writes only if it must, since others may be reading.
static inline void dictionary_use(Dictionary *dictionary, uint64_t number) {
  if (!dictionary_entry(dictionary, number)->is_used)
    dictionary_entry(dictionary, number)->is_used = true;
}

// Its number, or NOT_LISTED.
int64_t dictionary_find(const Dictionary *dictionary, const char *bytes, size_t length);
// The same, but one that is new is added. INVALID past MOST_KEYS.
Status dictionary_add(Dictionary *dictionary, const char *bytes, size_t length, int64_t *number);
// Leaves it empty.
void dictionary_free(Dictionary *dictionary);

#endif
