// A text file as rows of cells. Empty rows are left out.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_ROWS_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_ROWS_H

#include "host/io/source.h"

#include <csv.h>

// In the order of separator_words, and of preference when several fit.
typedef enum { BY_TAB, BY_SEMICOLON, BY_COMMA, BY_BLANKS, BY_NOTHING, SEPARATOR_COUNT } Separator;
extern const char separator_letters[SEPARATOR_COUNT];

// What a line is that begins with #.
typedef enum {
  HASH_COMMENTS,
  HASH_TAGS, // a row, if it stands below another and looks like #1001,10
  HASH_ROWS
} Hashes;

typedef struct {
  Separator separator;
  Hashes hashes;
} Dialect;

typedef struct {
  uint64_t line;   // where it begins, from 1; 0 after the last row
  bool is_comment; // the cells are those after the #
  bool is_tagged;  // it is a row only by HASH_TAGS
  size_t count;
  size_t filled; // the count without empty cells at the end
  Text cells;    // each ends with a NUL
} Row;

// NULL if the row has no such cell.
const char *row_cell(const Row *row, size_t index);
static inline const char *row_cell_or_empty(const Row *row, size_t index) {
  const char *cell = row_cell(row, index);
  return cell ? cell : "";
}
#define EACH_CELL(cell, row)                                                                       \
  for (const char *(cell) = text_string(&(row)->cells);                                            \
       (cell) < text_string(&(row)->cells) + (row)->cells.size; (cell) += strlen(cell) + 1)

typedef struct {
  Cursor *cursor;
  Separator separator;
  Hashes hashes;
  Row row;

  struct csv_parser parser;
  Text unread; // from `begin` on
  size_t begin;
  uint64_t at, line;
  bool ended, row_ended, row_cut, has_quoted, has_had_row;
} Rows;

void rows_open(Rows *rows, Cursor *cursor, Dialect dialect);
// Puts the next row in rows->row.
Status rows_next(Rows *rows);
// For a reader that goes ahead of rows_next. This is where the next row begins in the file.
static inline uint64_t rows_position(const Rows *rows) {
  return rows->at - (rows->unread.size - rows->begin);
}
enum { ROWS_PADDING = 64 };
// Gives the text from there on: at least `wanted` bytes unless the file ends, then so many zeros.
Status rows_look_ahead(Rows *rows, size_t wanted, const char **text, size_t *size);
// Passes over whole rows of that text.
void rows_skip(Rows *rows, size_t bytes, uint64_t lines);

void rows_close(Rows *rows);

#endif
