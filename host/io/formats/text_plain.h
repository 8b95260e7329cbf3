// The fast way through a table. A row is plain if reading it with care would only give its values:
// no error, no warning, and nothing learnt about the file. Any other row is left to be read so.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_PLAIN_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_PLAIN_H

#include "host/io/formats/text_totals.h"

// Which numbers are plain in a column.
typedef struct {
  size_t index;  // among the row's cells
  unsigned slot; // among its values
  Type type;
  char mark;          // the decimal one; 0 if none is known yet
  bool takes_proof;   // numbers such as 0.5, which prove the mark
  bool takes_two_way; // numbers such as 1.250
  bool takes_rounded; // whole numbers that f64 may not hold
  bool takes_truths;  // true and false
  // If its type is CODED.
  const Coding *coding;
  const char *name; // a cell that equals it may be the header again
  size_t name_length;
} PlainColumn;

// Rules are compared as bytes, so start from zeros.
typedef struct {
  Separator separator;
  bool has_comments, has_labels;
  bool bans_point, bans_comma; // in any cell
  bool header_has_value;       // so a row with that first value may be the header again
  uint64_t header_value;
  size_t width;
  unsigned count;
  PlainColumn columns[MOST_INPUTS]; // in the order of the cells
} PlainRules;

// A key without a number yet is where its cell stands in the text, with the top bit set.
enum { KEY_LENGTH_BITS = 21 };
static inline uint64_t new_key(size_t begin, size_t length) {
  return 1ULL << 63 | (uint64_t)begin << KEY_LENGTH_BITS | length;
}

// Plain rows that follow one another. They are what the file means only if a row begins at `begin`,
// which may turn out to be inside a quoted cell.
typedef struct {
  size_t begin, end; // in the text
  uint64_t lines;
  bool has_new_keys;                  // as new_key gives them
  size_t first_value, first_subtotal; // in the piece
  Unlabelled rows;                    // without its pointers; the run's first line is 1
} PlainRun;

// Start from {0}.
typedef struct {
  Text runs, values, subtotals;
  Text cells; // room for those of one row
} Piece;

// Fills the piece with the runs whose rows begin from `begin` up to `end`. The text's last byte is
// followed by ROWS_PADDING zeros.
Status plain_scan(const PlainRules *rules, const char *text, size_t size, size_t begin, size_t end,
                  Piece *piece);
void piece_free(Piece *piece);

#endif
