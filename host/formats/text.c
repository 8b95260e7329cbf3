// One column of a table in text, as f64.
#include "host/config/names.h"
#include "host/formats/format.h"
#include "host/formats/text_layout.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

// A layout in one allocation, as a segment's details are.
typedef struct {
  Layout layout;
  char header[];
} Details;

static Status check_width(const Layout *layout, const Row *row) {
  bool exact = layout->separator == BY_BLANKS;
  if (row->filled <= layout->width && row->count > layout->column &&
      (!exact || row->count == layout->width))
    return OK;
  return FAIL(INVALID, "the row that begins '%s' has %zu cells, but the table has %zu columns%s",
              cell_excerpt(row_cell(row, 0)).text, row->count, layout->width,
              row->count > layout->width ? ": quote a cell that holds the separator" : "");
}

static Status read_value(Layout *layout, const Row *row, double *value) {
  TRY(check_width(layout, row));
  const char *cell = row_cell(row, layout->column);
  switch (cell_read(cell, &layout->marks, value)) {
  case CELL_WORD:
    return FAIL(INVALID,
                "'%s' in column %zu is not a number: a missing one is an empty cell or NA, and "
                "other lines begin with #",
                cell_excerpt(cell).text, layout->column + 1);
  case CELL_AMBIGUOUS:
    return FAIL(INVALID, "'%s' is ambiguous: set input.decimal to point or comma",
                cell_excerpt(cell).text);
  default:
    return OK;
  }
}

static bool is_labelled_total(const Row *row) {
  const char *cell = text_string(&row->cells);
  for (size_t i = 1; i < row->filled && !*cell; i++)
    cell++;
  return name_is_among(cell, strcspn(cell, ":"), "total|totals|grand total|sum");
}

// A spreadsheet's last row may be the sum of those above. It is held back until the next shows.
typedef struct {
  double sum, magnitude, held;
  uint64_t held_line; // 0 if no row is held
  bool is_category;   // a row in the table's midst has such a label
} Total;

static Status put_value(Total *total, double value, Sink *sink) {
  total->sum += isnan(value) ? 0 : value;
  total->magnitude += isnan(value) ? 0 : fabs(value);
  return sink_put(sink, &value, sizeof value);
}

static Status take_value(Total *total, const Row *row, double value, Sink *sink) {
  if (total->held_line) {
    total->is_category = true;
    TRY(put_value(total, total->held, sink));
  }
  total->held = value;
  total->held_line = !total->is_category && is_labelled_total(row) ? row->line : 0;
  return total->held_line ? OK : put_value(total, value, sink);
}

static Status check_total(const Total *total, const char *name) {
  if (!total->held_line || !(fabs(total->held - total->sum) > 1e-6 * total->magnitude))
    return OK;
  return FAIL(INVALID,
              "%s:%" PRIu64 ": the last row is labelled as a total, but is not the column's sum: "
              "put # before it, or rename it if it is data",
              name, total->held_line);
}

static Status read_rows(Rows *rows, Layout layout, Sink *sink) {
  const char *name = rows->tap->source->name;
  Total total = {0};
  for (const Row *row = &rows->row;;) {
    TRY(rows_next(rows));
    if (!row->line)
      return check_total(&total, name);
    if (row->is_comment || row->line < layout.first_line ||
        (row->cells.size == layout.header.size &&
         memcmp(row->cells.data, layout.header.data, layout.header.size) == 0))
      continue;
    double value;
    if (read_value(&layout, row, &value) != OK)
      return FAIL(INVALID, "%s:%" PRIu64 ": %s", name, row->line, error_message());
    TRY(take_value(&total, row, value, sink));
  }
}

static Status decode(const Segment *segment, Tap *tap, Sink *sink) {
  const Details *details = segment->details;
  Rows rows;
  rows_open(&rows, tap, details->layout.separator);
  Status status = read_rows(&rows, details->layout, sink);
  rows_close(&rows);
  return status;
}

static Status pack(Layout layout, void **packed) {
  Details *details = *packed = malloc(sizeof *details + layout.header.size);
  if (!details)
    return OUT_OF_MEMORY();
  layout.header.data = memcpy(details->header, text_string(&layout.header), layout.header.size);
  details->layout = layout;
  return OK;
}

Status text_open(SegmentList *parts, Source *source, const Config *config) {
  Layout layout;
  Text warning = {0};
  Segment segment = {source, decode, .type = F64, .count = UNKNOWN_COUNT, .is_text = true};
  Status status = layout_find(&layout, source, config, &warning);
  if (status == OK)
    status = pack(layout, &segment.details);
  text_free(&layout.header);
  segment.warning = warning.data;
  if (status == OK)
    return segment_add(parts, segment);
  segment_free(&segment);
  return status;
}
