#include "host/io/formats/text_delimiters.h"

#include <string.h>

typedef unsigned char Bytes __attribute__((vector_size(16)));
typedef char Truths __attribute__((vector_size(16)));

// A bit for each byte.
static inline uint64_t bits_of(Truths truths) {
#ifdef __SSE2__
  return (unsigned)__builtin_ia32_pmovmskb128(truths);
#else
  uint64_t halves[2], bits = 0;
  memcpy(halves, &truths, sizeof halves);
  for (unsigned i = 0; i < 2; i++)
    bits |= (halves[i] & 0x8040201008040201) * 0x0101010101010101 >> 56 << 8 * i;
  return bits;
#endif
}

static inline uint64_t delimiters_in_step(const char *at, unsigned char separator) {
  uint64_t found = 0, spaces = 0;
  for (unsigned i = 0; i < DELIMITER_STEP; i += sizeof(Bytes)) {
    Bytes bytes;
    memcpy(&bytes, at + i, sizeof bytes);
    found |= bits_of((Truths)((bytes == separator) | (bytes == '"') | (bytes <= '\r'))) << i;
    spaces |= separator == ' ' ? bits_of((Truths)(bytes == ' ')) << i : 0;
  }
  return found & ~(spaces & spaces << 1);
}

void delimiters_find(Delimiters *list, const char *from) {
  unsigned char separator = (unsigned char)list->separator;
  for (list->count = 0; !list->count; from = list->block_end) {
    size_t left = (size_t)(list->end - from) + 1;
    unsigned offset = 0;
    uint16_t *to = list->offsets;
    for (; offset < DELIMITER_BLOCK && offset < left; offset += DELIMITER_STEP)
      for (uint64_t found = delimiters_in_step(from + offset, separator); found; found &= found - 1)
        *to++ = (uint16_t)(offset + (unsigned)__builtin_ctzll(found));
    list->block = from;
    list->block_end = from + offset;
    list->count = (size_t)(to - list->offsets);
  }
}

DelimiterCursor delimiters_seek(Delimiters *list, const char *from) {
  if (from < list->block || from >= list->block_end)
    delimiters_find(list, from);
  size_t low = 0;
  for (size_t high = list->count; low < high;) {
    size_t middle = (low + high) / 2;
    if (list->block + list->offsets[middle] < from)
      low = middle + 1;
    else
      high = middle;
  }
  return (DelimiterCursor){list->block, list->offsets + low, list->offsets + list->count};
}
