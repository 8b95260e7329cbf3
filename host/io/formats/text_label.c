#include "host/io/formats/text_label.h"

#include <string.h>
#include <strings.h>

enum { LONGEST_WORD = 11 };

static const struct {
  const char *word;
  size_t length;
  Label alone, in_phrase;
} words[] = {
#define WORD(text) text, sizeof(text) - 1
    {WORD("total"), LABEL_TOTAL, LABEL_LIKELY},     {WORD("totals"), LABEL_TOTAL, LABEL_LIKELY},
    {WORD("grand total"), LABEL_TOTAL, LABEL_NONE}, {WORD("sum"), LABEL_TOTAL, LABEL_MAYBE},
    {WORD("subtotal"), LABEL_LIKELY, LABEL_LIKELY}, {WORD("sub-total"), LABEL_LIKELY, LABEL_LIKELY},
    {WORD("all"), LABEL_LIKELY, LABEL_MAYBE},       {WORD("overall"), LABEL_LIKELY, LABEL_MAYBE},
    {WORD("average"), LABEL_LIKELY, LABEL_NONE},    {WORD("mean"), LABEL_LIKELY, LABEL_NONE},
    {WORD("world"), LABEL_MAYBE, LABEL_NONE},       {WORD("gesamt"), LABEL_LIKELY, LABEL_MAYBE},
    {WORD("insgesamt"), LABEL_LIKELY, LABEL_MAYBE}, {WORD("summe"), LABEL_LIKELY, LABEL_MAYBE},
    {WORD("somme"), LABEL_MAYBE, LABEL_MAYBE},      {WORD("suma"), LABEL_MAYBE, LABEL_MAYBE},
    {WORD("totale"), LABEL_LIKELY, LABEL_MAYBE},    {WORD("totaal"), LABEL_LIKELY, LABEL_MAYBE},
    {WORD("Итого"), LABEL_LIKELY, LABEL_MAYBE},     {WORD("合計"), LABEL_LIKELY, LABEL_MAYBE},
    {WORD("合计"), LABEL_LIKELY, LABEL_MAYBE},
#undef WORD
};

const char *label_cell(const Row *row) {
  EACH_CELL(cell, row) {
    if (*cell && may_begin_word(*cell))
      return cell;
  }
  return "";
}

Label label_of(const Row *row) {
  const char *cell = label_cell(row);
  size_t length = strcspn(cell, ":"), first = strcspn(cell, ": ");
  const char *blank = memrchr(cell, ' ', length), *last = blank ? blank + 1 : cell;
  Label label = LABEL_NONE;
  for (size_t i = 0; length && i < LENGTH(words); i++) {
    size_t size = words[i].length;
    if (size == length && strncasecmp(cell, words[i].word, size) == 0)
      return words[i].alone;
    if ((size == first && strncasecmp(cell, words[i].word, size) == 0) ||
        (last + size == cell + length && strncasecmp(last, words[i].word, size) == 0))
      label = MAX(label, words[i].in_phrase);
  }
  return label;
}

// Unrolled, this compares with constants, and most rows of a large table come here.
static inline bool is_listed(const char *word, size_t length) {
#pragma GCC unroll 32
  for (size_t i = 0; i < LENGTH(words); i++)
    if (words[i].length == length && (*word | ' ') == (*words[i].word | ' ') &&
        strncasecmp(word, words[i].word, length) == 0)
      return true;
  return false;
}

// Whether it has no blank or colon: eight bytes at a time, so it may read seven past the end.
static inline bool is_one_word(const char *cell, size_t length) {
  const uint64_t ones = 0x0101010101010101;
  for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
    uint64_t word;
    memcpy(&word, cell + at, sizeof word);
    uint64_t found =
        (((word ^ ':' * ones) - ones) | (word - (' ' + 1) * ones)) & ~word & 0x80 * ones;
    if (found)
      return at + (unsigned)__builtin_ctzll(found) / 8 >= length;
  }
  return true;
}

bool may_be_label(const char *cell, size_t length) {
  if (is_one_word(cell, length))
    return length <= LONGEST_WORD && is_listed(cell, length);
  const char *colon = memchr(cell, ':', length);
  size_t first = 0, last = 0;
  length = colon ? (size_t)(colon - cell) : length;
  while (first < MIN(length, LONGEST_WORD + 1) && (unsigned char)cell[first] > ' ')
    first++;
  while (first < length && last < MIN(length, LONGEST_WORD + 1) &&
         (unsigned char)cell[length - 1 - last] > ' ')
    last++;
  return is_listed(cell, first) || (last && is_listed(cell + length - last, last));
}
