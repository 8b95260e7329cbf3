// Keeps a spreadsheet's totals, and the notes below them, out of the values of its columns. A row
// is taken or left out whole.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_TOTALS_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_TOTALS_H

#include "host/io/formats/text_cell.h"
#include "host/io/formats/text_rows.h"
#include "host/io/part.h"
#include "kernels/common/operands.h"

// How surely a row's first word says that it sums up others.
typedef enum { LABEL_NONE, LABEL_MAYBE, LABEL_LIKELY, LABEL_TOTAL, LABEL_COUNT } Label;
Label label_of(const Row *row);

typedef enum { TOTALS_KEEP, TOTALS_SKIP, TOTALS_AUTO } TotalsRule; // the words of input.totals

typedef struct {
  double sum, magnitude;
  uint64_t terms; // that are not 0
} Subtotal;

// Start from the first six members.
typedef struct {
  TotalsRule rule;
  unsigned width; // the columns that are read
  const Type *types;
  Sink *sink;
  const char *name;
  Warnings *warnings;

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
  uint64_t missing, footer_line;
  Text fault;
} Totals;

Status totals_take(Totals *totals, const Row *row, const CellValue *values);
// For a row that cannot be read: the current error, unless the row turns out to be a footer.
Status totals_take_fault(Totals *totals, const Row *row);
// Also frees it.
Status totals_finish(Totals *totals, Status so_far);

#endif
