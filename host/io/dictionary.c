#include "host/io/dictionary.h"

#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

// Most keys are short, so a call would cost as much as their hash.
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { LEAST_SLOTS = 1 << 12 };

static inline uint32_t hash_of(const Dictionary *dictionary, const char *bytes, size_t length) {
  return (uint32_t)XXH3_64bits_withSeed(bytes, length, dictionary->seed);
}

int64_t dictionary_find(const Dictionary *dictionary, const char *bytes, size_t length) {
  uint32_t hash = hash_of(dictionary, bytes, length);
  for (uint64_t at = hash, slot;
       dictionary->slots && (slot = dictionary->slots[at & dictionary->slot_mask]); at++) {
    uint32_t number = (uint32_t)slot - 1;
    const DictionaryEntry *entry = dictionary_entry(dictionary, number);
    if (slot >> 32 == hash && entry->length == length &&
        memcmp(dictionary->bytes.data + entry->start, bytes, length) == 0)
      return number;
  }
  return NOT_LISTED;
}

static void place(uint64_t *slots, uint64_t mask, uint64_t slot) {
  uint64_t at = slot >> 32;
  while (slots[at & mask])
    at++;
  slots[at & mask] = slot;
}

// The seed is random, so that no file can be made to crowd one slot.
static Status grow(Dictionary *dictionary) {
  uint64_t old = dictionary->slots ? dictionary->slot_mask + 1 : 0,
           count = MAX(2 * old, LEAST_SLOTS);
  if (!old && getentropy(&dictionary->seed, sizeof dictionary->seed) != 0)
    return FAIL(FAILED, "the system gives no random numbers");
  uint64_t *slots = calloc(count, sizeof *slots);
  if (!slots)
    return OUT_OF_MEMORY();
  for (uint64_t i = 0; i < old; i++)
    if (dictionary->slots[i])
      place(slots, count - 1, dictionary->slots[i]);
  free(dictionary->slots);
  dictionary->slots = slots;
  dictionary->slot_mask = count - 1;
  return OK;
}

Status dictionary_add(Dictionary *dictionary, const char *bytes, size_t length, int64_t *number) {
  if ((*number = dictionary_find(dictionary, bytes, length)) != NOT_LISTED)
    return OK;
  uint64_t count = dictionary_count(dictionary);
  if (count == MOST_KEYS)
    return FAIL(INVALID, "the column has over %d distinct keys, which is the limit", MOST_KEYS);
  if (2 * count >= dictionary->slot_mask)
    TRY(grow(dictionary));
  DictionaryEntry entry = {dictionary->bytes.size, .length = (uint32_t)length};
  text_append(&dictionary->bytes, bytes, length);
  text_append(&dictionary->bytes, "", 1);
  TRY(text_check(&dictionary->bytes));
  text_append(&dictionary->entries, &entry, sizeof entry);
  TRY(text_check(&dictionary->entries));
  place(dictionary->slots, dictionary->slot_mask,
        (uint64_t)hash_of(dictionary, bytes, length) << 32 | (count + 1));
  *number = (int64_t)count;
  return OK;
}

void dictionary_free(Dictionary *dictionary) {
  text_free(&dictionary->bytes);
  text_free(&dictionary->entries);
  free(dictionary->slots);
  *dictionary = (Dictionary){0};
}
