// The columns of a table as a part (text_part.c), and their reading (text.c).
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_PART_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_PART_H

#include "host/io/formats/text_layout.h"

// A part's details, in one allocation. Its columns share the header.
typedef struct {
  Type types[MOST_INPUTS];
  TextLayout layouts[MOST_INPUTS];
  char header[];
} TextDetails;

// That of the part's own column, which is number 0, or of one that was joined to it.
static inline const TextLayout *text_layout(const Part *part, unsigned column) {
  return &((const TextDetails *)part->details)->layouts[column];
}
// Before any column is joined to it.
void text_set_coding(Part *part, Coding coding);

// `search` may be NULL. With one, it ends once all lines are found.
Status text_read(const Part *part, Cursor *cursor, Sink *sink, Warnings *warnings,
                 LineSearch *search);

#endif
