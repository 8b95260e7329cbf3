// Keeps a spreadsheet's totals, and the notes below them, out of the values of its columns. A row
// is taken or left out whole.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_TOTALS_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_TOTALS_H

#include "host/io/formats/text_cell.h"
#include "host/io/formats/text_coding.h"
#include "host/io/formats/text_label.h"
#include "host/io/part.h"
#include "kernels/common/operands.h"

#include <math.h>

typedef enum { TOTALS_KEEP, TOTALS_SKIP, TOTALS_AUTO } TotalsRule; // the words of input.totals

typedef struct {
  double sum, magnitude;
  uint64_t terms; // that are not 0
} Subtotal;

static inline void subtotal_add(Subtotal *rows, double value) {
  if (fabs(value) > 0)
    *rows = (Subtotal){rows->sum + value, rows->magnitude + fabs(value), rows->terms + 1};
}

// Rows without a label, whose values are as the sink takes them.
typedef struct {
  const uint64_t *values;
  size_t count;
  size_t last; // the last that has a number, if `last_line` is not 0
  uint64_t last_line;
  bool last_is_unnamed;        // its first cell is empty
  const Subtotal *before_last; // for each column
} Unlabelled;

// Rows whose lines are wanted.
typedef struct {
  const uint64_t *rows; // rising
  size_t count, found;
  uint64_t *lines;
  uint64_t passed; // rows so far
} LineSearch;

// Start from the members up to `search`.
typedef struct {
  TotalsRule rule;
  unsigned width; // the columns that are read
  const Type *types;
  Sink *sink;
  const char *name;
  Warnings *warnings;
  const Coding *keys; // NULL unless a column holds them
  unsigned key_column;
  LineSearch *search; // NULL unless the file is read for that

  Subtotal all[MOST_INPUTS], part[MOST_INPUTS]; // the part is the rows since the last total
  bool is_category[LABEL_COUNT];                // a row with such a label was data
  bool has_warned_of_sum, has_warned_of_data;
  uint64_t sum_line; // of the last number, if it has no such label but is the sum of the others

  // What has come since a labelled row. It is data only if another number follows.
  bool is_after_label;
  struct {
    uint64_t line; // 0: none is held
    CellValue values[MOST_INPUTS];
    Excerpt label;
  } held;
  Text missing; // rows without a number, each as its line and its CellValues
  uint64_t footer_line;
  Text fault;
} Totals;

Status totals_take(Totals *totals, const Row *row, const CellValue *values);
// Unless totals->is_after_label, this does what totals_take would for each row.
Status totals_take_unlabelled(Totals *totals, Unlabelled rows);
// For a row that cannot be read: the current error, unless the row turns out to be a footer.
Status totals_take_fault(Totals *totals, const Row *row);
// Also frees it.
Status totals_finish(Totals *totals, Status so_far);

#endif
