// Scans the text ahead of the careful reader, a piece on each thread, and takes the runs of plain
// rows that the reader arrives at. So the result does not depend on where the pieces were cut.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_AHEAD_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_AHEAD_H

#include "host/io/formats/text_plain.h"

enum { MOST_PIECES = 32 };

// Start from {0}.
typedef struct {
  PlainRules rules;    // that the pieces were scanned by
  uint64_t start, end; // of the pieces, in the file
  size_t count;
  size_t piece, run; // the next to look at
  Piece pieces[MOST_PIECES];
} Ahead;

// Goes on until the next row is not plain.
Status ahead_take(Ahead *ahead, const PlainRules *rules, Rows *rows, Totals *totals);
void ahead_free(Ahead *ahead);

#endif
