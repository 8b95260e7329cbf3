// Titles and cells hold other separators too. So each is judged by the longest run of rows that it
// makes into a table, and the preferred one wins if its run is not much shorter than the best.
#include "host/io/formats/text_sample.h"

#include "host/io/formats/text_cell.h"
#include "host/io/formats/text_totals.h"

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
static Status fill(Sample *sample, Source *source, uint64_t first_line, bool *has_tags) {
  if (!(sample->rows = calloc(MOST_ROWS, sizeof *sample->rows)))
    return OUT_OF_MEMORY();
  Rows rows;
  Status status = OK;
  rows_open(&rows, &(Cursor){.source = source}, (Dialect){sample->separator, sample->hashes});
  for (size_t comments = 0, bytes = 0; sample->count < MOST_ROWS &&
                                       (sample->count < LEAST_ROWS || bytes < ENOUGH_BYTES) &&
                                       (status = rows_next(&rows)) == OK && rows.row.line;) {
    if (rows.row.line < first_line)
      continue;
    *has_tags |= rows.row.is_tagged;
    bytes += rows.row.is_comment ? 0 : rows.row.cells.size;
    keep_row(sample, &rows.row, &comments);
  }
  *has_tags |= rows.row.is_tagged;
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

static Status take(Sample *sample, Source *source, const Config *config, Hashes hashes,
                   bool *has_tags) {
  uint64_t first_line = config_count(config, "input.header_line", 0);
  *sample = (Sample){
      .separator = (Separator)config_count(config, "input.separator", SEPARATOR_COUNT), hashes};
  if (sample->separator != SEPARATOR_COUNT)
    return fill(sample, source, first_line, has_tags);
  Sample samples[SEPARATOR_COUNT] = {0};
  Status status = OK;
  for (Separator each = 0; each < SEPARATOR_COUNT && status == OK; each++) {
    samples[each] = (Sample){.separator = each, hashes};
    status = fill(&samples[each], source, first_line, has_tags);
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

// Whether a header stands above rows like #1001,10, and no other row has a number. Among other rows
// they may as well be rows that someone has taken out.
static bool tags_are_the_data(const Sample *sample) {
  const Row *header = NULL;
  bool has_begun = false;
  EACH_ROW(row, sample) {
    if (row->is_comment)
      continue;
    bool has_number = has_kind(row, CELL_NUMBER);
    if (!row->is_tagged && has_number && (has_begun || (header && header->count == row->count)) &&
        label_of(row) == LABEL_NONE)
      return false;
    has_begun |= row->is_tagged && has_number && header && header->count == row->count;
    header = has_begun || row->is_tagged ? header : row;
  }
  return has_begun && !has_kind(header, CELL_NUMBER);
}

Status sample_take(Sample *sample, Source *source, const Config *config) {
  const Setting *comments = config_find(config, "input.comments");
  bool has_tags = false;
  TRY(take(sample, source, config,
           !comments               ? HASH_TAGS
           : comments->value.count ? HASH_COMMENTS
                                   : HASH_ROWS,
           &has_tags));
  if (comments || tags_are_the_data(sample))
    return OK;
  sample->hashes = HASH_COMMENTS;
  if (!has_tags)
    return OK;
  sample_free(sample);
  return take(sample, source, config, HASH_COMMENTS, &has_tags);
}
