#include "host/io/formats/text_plain.h"

#include "host/base/time.h"
#include "host/io/formats/text_delimiters.h"
#include "host/io/formats/text_plain_number.h"

_Static_assert((int)ROWS_PADDING >= DELIMITER_STEP, "the last step reads past the text");

// A run that turns out to be useless is read with care, so none is long.
enum { MOST_ROWS_IN_RUN = 1024, LONGEST_PLAIN_ROW = 1 << 20 };

typedef struct {
  const PlainRules *rules;
  char separator, blank; // the latter is passed over as a space is
  bool by_blanks;
  const char *at, *end, *text;
  Delimiters *delimiters;
  DelimiterCursor cursor;
  Cell *cells;       // of the row, with their quotes and blanks
  bool has_new_keys; // in the run so far

  // Of the row so far.
  uint64_t lines;
  bool has_quotes, is_unnamed;
} Scanner;

static bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }

static bool is_blank(const Scanner *scanner, char letter) {
  return letter == ' ' || letter == scanner->blank;
}

static const char *past_blanks(const Scanner *scanner, const char *at) {
  while (is_blank(scanner, *at))
    at++;
  return at;
}

static inline const char *next_delimiter(Scanner *scanner) {
  return delimiters_next(scanner->delimiters, &scanner->cursor);
}

// Goes past the closing quote. False unless the cell ends there.
static inline bool pass_quoted(Scanner *scanner) {
  scanner->has_quotes = true;
  for (const char *at; *(at = next_delimiter(scanner));) {
    if (*at == '"' && at[1] != '"')
      return at[1] == scanner->separator || ends_line(at[1]) ||
             (scanner->by_blanks && at[1] == '\t');
    if (*at == '"')
      next_delimiter(scanner);
    scanner->lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
  }
  return false;
}

// Leaves the scanner at the line's end. Gives how many cells it has, or 0 if they are not plain.
static inline size_t split_row(Scanner *scanner, bool by_blanks) {
  Cell *cell = scanner->cells, *last = cell + scanner->rules->width;
  const char separator = scanner->separator;
  for (const char *begin = by_blanks ? past_blanks(scanner, scanner->at) : scanner->at;;) {
    const char *at = next_delimiter(scanner);
    for (; !by_blanks && *at == separator && separator && cell < last;
         at = next_delimiter(scanner)) {
      *cell++ = (Cell){begin, at};
      begin = at + 1;
    }
    if (ends_line(*at) || (by_blanks && (*at == ' ' || *at == '\t'))) {
      if (cell > last || (by_blanks && begin[*begin == '"'] == '#'))
        return 0;
      *cell = (Cell){begin, at};
      cell += !by_blanks || at > begin;
      begin = by_blanks && at >= begin ? past_blanks(scanner, at) : begin;
      if (ends_line(*(scanner->at = at)))
        return cell == scanner->cells ? 1 : (size_t)(cell - scanner->cells);
    } else if (*at == '"' ? past_blanks(scanner, begin) != at || !pass_quoted(scanner)
                          : *at != '\t' || separator == '\t') {
      return 0;
    }
  }
}

// Without its quotes, or the blanks around it.
static inline Cell cell_at(const Scanner *scanner, size_t index) {
  Cell cell = scanner->cells[index];
  // Blanks and the quote come before all digits and letters.
  if (cell.end > cell.begin && (unsigned char)*cell.begin > '"' &&
      (unsigned char)cell.end[-1] > '"')
    return cell;
  while (cell.begin < cell.end && is_blank(scanner, *cell.begin))
    cell.begin++;
  if (*cell.begin == '"')
    return (Cell){cell.begin + 1, cell.end - 1};
  while (cell.end > cell.begin && is_blank(scanner, cell.end[-1]))
    cell.end--;
  return cell;
}

static bool parse_coded(Scanner *scanner, const PlainColumn *column, Cell cell, uint64_t *bits) {
  const Coding *coding = column->coding;
  size_t length = (size_t)(cell.end - cell.begin);
  if ((scanner->has_quotes && memchr(cell.begin, '"', length)) || scanner->lines ||
      (scanner->by_blanks && memchr(cell.begin, '\t', length)) ||
      (length == column->name_length && memcmp(cell.begin, column->name, length) == 0))
    return false;
  if (coding_find(coding, cell.begin, length, (int64_t *)bits))
    return true;
  *bits = new_key((size_t)(cell.begin - scanner->text), length);
  scanner->has_new_keys = true;
  return coding->meaning == MEANS_KEY &&
         (!coding->every || time_parse(cell.begin, length, &(int64_t){0}));
}

static inline bool parse(Scanner *scanner, const PlainColumn *column, Cell cell, uint64_t *bits) {
  double real;
  if (column->type == CODED)
    return parse_coded(scanner, column, cell, bits);
  if (column->type != F64)
    return parse_whole(column->type, cell, bits);
  if (!parse_real(column, cell, &real))
    return false;
  memcpy(bits, &real, sizeof real);
  return true;
}

static bool holds(const Scanner *scanner, const char *row, char mark) {
  return (mark != scanner->separator || scanner->has_quotes) &&
         memchr(row, mark, (size_t)(scanner->at - row));
}

// A carriage return that ends the text may be half of a line's end.
static inline bool take_line_end(Scanner *scanner) {
  const char *at = scanner->at;
  if (*at == '\r' && at[1] == '\n')
    scanner->at = next_delimiter(scanner);
  scanner->at++;
  scanner->lines++;
  return *at == '\n' || at + 1 < scanner->end;
}

typedef enum { ROW_OTHER, ROW_EMPTY, ROW_PLAIN } RowKind;

static inline size_t first_filled(const Scanner *scanner, size_t count) {
  for (size_t index = 0; index < count; index++) {
    Cell cell = cell_at(scanner, index);
    if (cell.end > cell.begin)
      return index;
  }
  return count;
}

static inline bool may_have_label(const Scanner *scanner, size_t index, size_t count) {
  for (; index < count; index++) {
    if (!may_begin_word(*scanner->cells[index].begin))
      continue;
    Cell cell = cell_at(scanner, index);
    if (cell.end > cell.begin && may_begin_word(*cell.begin))
      return may_be_label(cell.begin, (size_t)(cell.end - cell.begin));
  }
  return false;
}

static inline RowKind take_row(Scanner *scanner, uint64_t *values) {
  const PlainRules *rules = scanner->rules;
  const char *row = scanner->at;
  scanner->has_quotes = false;
  scanner->lines = 0;
  if ((rules->has_comments && *past_blanks(scanner, row) == '#') ||
      (*row == '\xef' && row[1] == '\xbb'))
    return ROW_OTHER;
  size_t count = scanner->by_blanks ? split_row(scanner, true) : split_row(scanner, false);
  if (!count)
    return ROW_OTHER;
  size_t filled = first_filled(scanner, count);
  if (filled == count)
    return !scanner->has_quotes && take_line_end(scanner) ? ROW_EMPTY : ROW_OTHER;
  scanner->is_unnamed = filled;
  if (count > rules->width || count <= rules->columns[rules->count - 1].index ||
      (scanner->by_blanks && count != rules->width) || scanner->at - row >= LONGEST_PLAIN_ROW ||
      (rules->has_labels && may_have_label(scanner, filled, count)))
    return ROW_OTHER;
  for (const PlainColumn *column = rules->columns; column < rules->columns + rules->count; column++)
    if (!parse(scanner, column, cell_at(scanner, column->index), &values[column->slot]))
      return ROW_OTHER;
  return (rules->header_has_value && *values == rules->header_value) ||
                 (rules->bans_point && holds(scanner, row, '.')) ||
                 (rules->bans_comma && holds(scanner, row, ',')) || !take_line_end(scanner)
             ? ROW_OTHER
             : ROW_PLAIN;
}

static bool has_number(const PlainRules *rules, const uint64_t *values) {
  for (const PlainColumn *column = rules->columns; column < rules->columns + rules->count; column++)
    if (!isnan(text_real(column->type, values[column->slot])))
      return true;
  return false;
}

// Takes rows until one is not plain, and leaves the scanner at that one.
static void take_run(Scanner *scanner, const char *limit, uint64_t *values, PlainRun *run) {
  Unlabelled *rows = &run->rows;
  scanner->cursor = delimiters_seek(scanner->delimiters, scanner->at);
  while (scanner->at < limit && rows->count < MOST_ROWS_IN_RUN) {
    const char *row = scanner->at;
    RowKind kind = take_row(scanner, values);
    if (kind == ROW_OTHER) {
      scanner->at = row;
      return;
    }
    if (kind == ROW_PLAIN && has_number(scanner->rules, values)) {
      rows->last = rows->count;
      rows->last_line = run->lines + 1;
      rows->last_is_unnamed = scanner->is_unnamed;
    }
    rows->count += kind == ROW_PLAIN;
    values += kind == ROW_PLAIN ? scanner->rules->count : 0;
    run->lines += scanner->lines;
  }
}

static void add_run(Piece *piece, const PlainRules *rules, const PlainRun *run) {
  const uint64_t *values = (const uint64_t *)piece->values.data + run->first_value;
  Subtotal sums[MOST_INPUTS];
  for (const PlainColumn *column = rules->columns; column < rules->columns + rules->count;
       column++) {
    Subtotal sum = {0};
    for (size_t row = 0; column->type != CODED && row < run->rows.last; row++)
      subtotal_add(&sum, text_real(column->type, values[row * rules->count + column->slot]));
    sums[column->slot] = sum;
  }
  text_append(&piece->subtotals, sums, rules->count * sizeof *sums);
  text_append(&piece->runs, run, sizeof *run);
}

static void skip_line(Scanner *scanner, const char *limit) {
  while (scanner->at < limit && !ends_line(*scanner->at))
    scanner->at++;
  if (scanner->at < limit)
    scanner->at += 1 + (*scanner->at == '\r' && scanner->at[1] == '\n');
}

Status plain_scan(const PlainRules *rules, const char *text, size_t size, size_t begin, size_t end,
                  Piece *piece) {
  Delimiters delimiters = {text + size, separator_letters[rules->separator], .block = text,
                           .block_end = text};
  piece->cells.size = 0;
  Scanner scanner = {rules,
                     separator_letters[rules->separator],
                     rules->separator == BY_TAB ? ' ' : '\t',
                     rules->separator == BY_BLANKS,
                     text + begin - (begin > 0),
                     .end = text + size,
                     .text = text,
                     .delimiters = &delimiters,
                     .cells =
                         (Cell *)text_extend(&piece->cells, (rules->width + 1) * sizeof(Cell))};
  TRY(text_check(&piece->cells));
  size_t row_bytes = rules->count * sizeof(uint64_t);
  piece->runs.size = piece->values.size = piece->subtotals.size = 0;
  if (begin)
    skip_line(&scanner, text + end);
  while (scanner.at < text + end) {
    PlainRun run = {(size_t)(scanner.at - text),
                    .first_value = piece->values.size / sizeof(uint64_t),
                    .first_subtotal = piece->subtotals.size / sizeof(Subtotal)};
    uint64_t *values = (uint64_t *)text_extend(&piece->values, MOST_ROWS_IN_RUN * row_bytes);
    TRY(text_check(&piece->values));
    scanner.has_new_keys = false;
    take_run(&scanner, text + end, values, &run);
    run.has_new_keys = scanner.has_new_keys;
    piece->values.size -= (MOST_ROWS_IN_RUN - run.rows.count) * row_bytes;
    run.end = (size_t)(scanner.at - text);
    if (run.lines)
      add_run(piece, rules, &run);
    if (run.rows.count < MOST_ROWS_IN_RUN)
      skip_line(&scanner, text + end);
  }
  TRY(text_check(&piece->subtotals));
  return text_check(&piece->runs);
}

void piece_free(Piece *piece) {
  text_free(&piece->cells);
  text_free(&piece->runs);
  text_free(&piece->values);
  text_free(&piece->subtotals);
}
