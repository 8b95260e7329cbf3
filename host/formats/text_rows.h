// A text file as rows of cells. Empty rows are left out.
#ifndef GPUPRIM_HOST_FORMATS_TEXT_ROWS_H
#define GPUPRIM_HOST_FORMATS_TEXT_ROWS_H

#include "host/io/source.h"

#include <csv.h>

// In the order of separator_words, and of preference when several fit.
typedef enum { BY_TAB, BY_SEMICOLON, BY_COMMA, BY_BLANKS, BY_NOTHING, SEPARATOR_COUNT } Separator;

typedef struct {
  uint64_t line;   // where it begins, from 1; 0 after the last row
  bool is_comment; // the cells are those after the #
  size_t count;
  size_t filled; // the count without empty cells at the end
  Text cells;    // each ends with a NUL
} Row;

// NULL if the row has no such cell.
const char *row_cell(const Row *row, size_t index);
#define EACH_CELL(cell, row)                                                                       \
  for (const char *(cell) = text_string(&(row)->cells);                                            \
       (cell) < text_string(&(row)->cells) + (row)->cells.size; (cell) += strlen(cell) + 1)

typedef struct {
  Tap *tap;
  Separator separator;
  Row row;

  struct csv_parser parser;
  Text unread; // from `begin` on
  size_t begin;
  uint64_t at, line;
  bool ended, row_ended, row_cut, has_quoted;
} Rows;

void rows_open(Rows *rows, Tap *tap, Separator separator);
// Puts the next row in rows->row.
Status rows_next(Rows *rows);
void rows_close(Rows *rows);

#endif
