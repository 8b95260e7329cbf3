// The words with which a row says that it sums up others.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_LABEL_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_LABEL_H

#include "host/io/formats/text_rows.h"

// How surely it says so.
typedef enum { LABEL_NONE, LABEL_MAYBE, LABEL_LIKELY, LABEL_TOTAL, LABEL_COUNT } Label;

static inline bool may_begin_word(char letter) {
  return (unsigned)(letter - '0') > 9 && letter != '+' && letter != '-' && letter != '.';
}
// The first cell that may be a word, since an index may stand before it; "" if there is none.
const char *label_cell(const Row *row);
Label label_of(const Row *row);
// False only if a row with this label cell, as it stands in the file, has LABEL_NONE. The text must
// go on for seven bytes after it.
bool may_be_label(const char *cell, size_t length);

#endif
