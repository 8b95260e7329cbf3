// Titles and cells hold other separators too. So each is judged by the longest run of rows that it
// makes into a table, and the preferred one wins if its run is not much shorter than the best.
#include "host/formats/text_sample.h"

#include "host/formats/text_cell.h"

#include <stdlib.h>

enum { MOST_ROWS = 1000, LEAST_ROWS = 8, ENOUGH_BYTES = 1 << 20, MOST_COMMENTS = 64 };

void sample_free(Sample *sample) {
  for (size_t i = 0; i < sample->count; i++)
    text_free(&sample->rows[i].cells);
  free(sample->rows);
  *sample = (Sample){0};
}

// Of many comments in a row, the later ones may name the columns.
static void keep_row(Sample *sample, Row *row, size_t *comments) {
  *comments = row->is_comment ? *comments + 1 : 0;
  if (*comments > MOST_COMMENTS) {
    Row *oldest = sample->rows + sample->count-- - MOST_COMMENTS;
    text_free(&oldest->cells);
    memmove(oldest, oldest + 1, (MOST_COMMENTS - 1) * sizeof *oldest);
  }
  sample->rows[sample->count++] = *row;
  row->cells = (Text){0};
}

// The sample ends before a row that cannot be split. Reading the file will report that.
static Status fill(Sample *sample, Source *source, uint64_t first_line) {
  if (!(sample->rows = calloc(MOST_ROWS, sizeof *sample->rows)))
    return OUT_OF_MEMORY();
  Rows rows;
  Status status = OK;
  rows_open(&rows, &(Tap){.source = source}, sample->separator);
  for (size_t comments = 0, bytes = 0; sample->count < MOST_ROWS &&
                                       (sample->count < LEAST_ROWS || bytes < ENOUGH_BYTES) &&
                                       (status = rows_next(&rows)) == OK && rows.row.line;) {
    if (rows.row.line < first_line)
      continue;
    bytes += rows.row.is_comment ? 0 : rows.row.cells.size;
    keep_row(sample, &rows.row, &comments);
  }
  rows_close(&rows);
  return status == INVALID ? OK : status;
}

static bool has_kind(const Row *row, CellKind kind) {
  EACH_CELL(cell, row) {
    if (cell_kind(cell) == kind)
      return true;
  }
  return false;
}

static bool has_comma(const Row *row) { return row && strchr(text_string(&row->cells), ','); }

typedef struct {
  size_t length;
  const Row *last;
} Run;

static Run longest_run(const Sample *sample, bool needs_number) {
  Run best = {0}, run = {0};
  bool has_number = false;
  const Row *above = NULL;
  EACH_ROW(row, sample) {
    if (row->is_comment)
      continue;
    // Under a header with commas, commas are not decimal marks.
    bool belongs = sample->separator == BY_NOTHING
                       ? !has_kind(row, CELL_WORD) && !(has_comma(row) && has_comma(above))
                       : row->count > 1;
    above = belongs ? above : row;
    run = belongs ? (Run){run.length + 1, row} : (Run){0};
    has_number = belongs && (has_number || has_kind(row, CELL_NUMBER));
    if (belongs && (has_number || !needs_number) && run.length >= best.length)
      best = run;
  }
  return best;
}

static bool names_column(const Sample *sample, const Setting *column) {
  if (!column || cell_kind(column->text) != CELL_WORD)
    return false;
  EACH_ROW(row, sample) {
    EACH_CELL(cell, row) {
      if (strcasecmp(cell, column->text) == 0)
        return true;
    }
  }
  return false;
}

// SEPARATOR_COUNT if none makes a table.
static Separator choose(const Sample *samples, const Setting *column, bool needs_number) {
  Run runs[SEPARATOR_COUNT], best = {0};
  for (Separator each = 0; each < SEPARATOR_COUNT; each++) {
    Run run = runs[each] =
        each == BY_BLANKS && !needs_number ? (Run){0} : longest_run(&samples[each], needs_number);
    if (run.last && (run.length > best.length ||
                     (run.length == best.length && best.last && run.last->line > best.last->line)))
      best = run;
  }
  // "0 1,5" is two numbers rather than a word and a number.
  const Row *by_comma = runs[BY_COMMA].last, *by_blanks = runs[BY_BLANKS].last;
  if (by_comma && by_blanks && by_comma->line == by_blanks->line && has_kind(by_comma, CELL_WORD) &&
      !has_kind(by_blanks, CELL_WORD))
    runs[BY_COMMA] = (Run){0};
  // So is a column of 1,5 with a 2 among them.
  if (runs[BY_NOTHING].length > runs[BY_COMMA].length)
    runs[BY_COMMA] = (Run){0};

  Separator chosen = SEPARATOR_COUNT;
  for (Separator each = 0; each < SEPARATOR_COUNT && best.last; each++) {
    if (!runs[each].last || 2 * runs[each].length <= best.length ||
        runs[each].last->line < best.last->line)
      continue;
    if (names_column(&samples[each], column))
      return each;
    chosen = MIN(chosen, each);
  }
  return chosen;
}

Status sample_take(Sample *sample, Source *source, const Config *config) {
  uint64_t first_line = config_count(config, "input.header_line", 0);
  *sample =
      (Sample){.separator = (Separator)config_count(config, "input.separator", SEPARATOR_COUNT)};
  if (sample->separator != SEPARATOR_COUNT)
    return fill(sample, source, first_line);
  Sample samples[SEPARATOR_COUNT] = {0};
  Status status = OK;
  for (Separator each = 0; each < SEPARATOR_COUNT && status == OK; each++) {
    samples[each].separator = each;
    status = fill(&samples[each], source, first_line);
  }
  const Setting *column = config_find(config, "input.column");
  Separator chosen = choose(samples, column, true);
  chosen = chosen < SEPARATOR_COUNT ? chosen : MIN(choose(samples, column, false), BY_NOTHING);
  *sample = samples[chosen];
  for (Separator each = 0; each < SEPARATOR_COUNT; each++)
    if (each != chosen)
      sample_free(&samples[each]);
  return status;
}
