// Where a table's text has a separator, a quote, or a byte up to the carriage return. They are
// found a block at a time, so that finding one does not wait for the one before. Of a run of
// spaces, all but the first may be left out.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_DELIMITERS_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_DELIMITERS_H

#include <stddef.h>
#include <stdint.h>

enum { DELIMITER_STEP = 64, DELIMITER_BLOCK = 64 * DELIMITER_STEP };

// The text is followed by DELIMITER_STEP zeros. The first of them is its last delimiter.
typedef struct {
  const char *end;
  char separator;
  const char *block, *block_end; // start both at the text
  size_t count;
  uint16_t offsets[DELIMITER_BLOCK];
} Delimiters;

// Goes through them in order. It is apart from the list, so that it can stay in registers.
typedef struct {
  const char *block;
  const uint16_t *next, *last;
} DelimiterCursor;

// Lists those from `from` on: at least one.
void delimiters_find(Delimiters *list, const char *from);
// At the first that is not before `from`.
DelimiterCursor delimiters_seek(Delimiters *list, const char *from);

static inline const char *delimiters_next(Delimiters *list, DelimiterCursor *cursor) {
  if (__builtin_expect(cursor->next == cursor->last, 0)) {
    delimiters_find(list, list->block_end);
    *cursor = (DelimiterCursor){list->block, list->offsets, list->offsets + list->count};
  }
  return cursor->block + *cursor->next++;
}

#endif
