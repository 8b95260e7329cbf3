#include "host/io/formats/text_plain.h"

#include "host/base/decimal.h"
#include "host/base/number.h"
#include "host/base/time.h"

#include <ctype.h>

// A run that turns out to be useless is read with care, so none is long.
enum { MOST_ROWS_IN_RUN = 1024, LONGEST_NUMBER = 63, LONGEST_PLAIN_ROW = 1 << 20 };

typedef struct {
  const char *begin, *end; // without its quotes, or the blanks around it
} Cell;

typedef struct {
  const PlainRules *rules;
  char separator, blank; // the latter is passed over as a space is
  bool by_blanks;
  const char *at, *end, *text;
  bool has_new_keys; // in the run so far

  // Of the row so far.
  uint64_t lines;
  bool has_quotes, is_unnamed;
} Scanner;

static bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }

static bool is_blank(const Scanner *scanner, char letter) {
  return letter == ' ' || letter == scanner->blank;
}

// The first that is the separator, a quote, or at most a carriage return: 16 bytes at a time.
static inline const char *find_special(const char *at, char separator) {
  typedef unsigned char Bytes __attribute__((vector_size(16)));
  typedef uint64_t Halves __attribute__((vector_size(16)));
  for (Bytes bytes;; at += sizeof bytes) {
    memcpy(&bytes, at, sizeof bytes);
    Halves found = (Halves)((bytes == (unsigned char)separator) | (bytes == '"') | (bytes <= '\r'));
    uint64_t is_late = !found[0], first = found[0] | (found[1] & -is_late);
    if (first)
      return at + 8 * is_late + (unsigned)__builtin_ctzll(first) / 8;
  }
}

static bool take_quoted(Scanner *scanner, Cell *cell) {
  const char *at = cell->begin = scanner->at + 1;
  for (; *(at = find_special(at, '"')) != '"' || at[1] == '"'; at += 1 + (*at == '"')) {
    if (!*at)
      return false;
    scanner->lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
  }
  cell->end = at;
  scanner->at = at + 1;
  return scanner->has_quotes = true;
}

// Stops at what follows the cell.
static inline bool take_cell(Scanner *scanner, Cell *cell) {
  if (*scanner->at == '"')
    return take_quoted(scanner, cell);
  const char *at = find_special(cell->begin = scanner->at, scanner->separator);
  while (*at == '\t' && scanner->blank == '\t' && !scanner->by_blanks)
    at = find_special(at + 1, scanner->separator);
  for (scanner->at = at; at > cell->begin && is_blank(scanner, at[-1]);)
    at--;
  cell->end = at;
  return true;
}

static bool parse_slowly(Cell cell, char mark, double *value) {
  char text[LONGEST_NUMBER + 1];
  size_t length = (size_t)(cell.end - cell.begin);
  for (size_t i = 0; i < MIN(length, LONGEST_NUMBER); i++)
    text[i] = cell.begin[i] == mark ? '.' : cell.begin[i];
  text[MIN(length, LONGEST_NUMBER)] = '\0';
  return length <= LONGEST_NUMBER && real_parse(text, value);
}

// A missing value, a truth, or such as nan and -inf.
static bool parse_word(const PlainColumn *column, Cell cell, double *value) {
  size_t length = (size_t)(cell.end - cell.begin);
  int truth = column->takes_truths ? truth_of_word(cell.begin, length) : -1;
  *value = truth < 0 ? NAN : (double)truth;
  if (truth >= 0 || !length || is_missing_word(cell.begin, length))
    return true;
  for (const char *at = cell.begin + (*cell.begin == '-'); at < cell.end; at++)
    if (!isalpha((unsigned char)*at))
      return false;
  return parse_slowly(cell, '.', value);
}

// `at` is after the e. NULL unless there are one to three digits.
static const char *take_exponent(const char *at, long *exponent) {
  uint64_t size = 0;
  const char *first = at + (*at == '-' || *at == '+'), *end = decimal_append_digits(first, &size);
  if (end == first || end - first > 3)
    return NULL;
  *exponent += *at == '-' ? -(long)size : (long)size;
  return end;
}

static inline bool parse_real(const PlainColumn *column, Cell cell, double *value) {
  const char *first = cell.begin + (*cell.begin == '-' || *cell.begin == '+');
  uint64_t digits = 0;
  const char *at = decimal_append_digits(first, &digits), *end_of_whole = at;
  long lead = at - first, count = lead == 1 && !digits ? 0 : lead, exponent = 0;
  if (at < cell.end && *at == column->mark) {
    const char *fraction = ++at;
    while (!count && *at == '0')
      at++;
    const char *significant = at;
    at = decimal_append_digits(at, &digits);
    count += at - significant;
    exponent = fraction - at;
    if (!(exponent == -3 && lead && lead <= 3 && *first != '0' ? column->takes_two_way
                                                               : column->takes_proof))
      return false;
  }
  if (!lead && !exponent)
    return parse_word(column, cell, value);
  if (at < cell.end && (*at | ' ') == 'e')
    at = take_exponent(at + 1, &exponent);
  if (at != cell.end || (at == end_of_whole && count > 15 && !column->takes_rounded &&
                         (count > DECIMAL_DIGITS || !whole_fits_f64(digits))))
    return false;
  if (count > DECIMAL_DIGITS || exponent < -DECIMAL_EXPONENT || exponent > DECIMAL_EXPONENT)
    return parse_slowly(cell, column->mark, value);
  *value = copysign(decimal_to_real(digits, (int)exponent), *cell.begin == '-' ? -1 : 1);
  return true;
}

static bool parse_whole(Type type, Cell cell, uint64_t *bits) {
  bool is_negative = *cell.begin == '-';
  const char *first = cell.begin + is_negative;
  uint64_t size = 0;
  if (first >= cell.end || decimal_append_digits(first, &size) != cell.end ||
      cell.end - first > DECIMAL_DIGITS)
    return false;
  *bits = is_negative ? -size : size;
  return type == U64 ? !is_negative : size <= INT64_MAX;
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
static bool take_line_end(Scanner *scanner) {
  const char *at = scanner->at;
  scanner->at += 1 + (*at == '\r' && at[1] == '\n');
  scanner->lines++;
  return *at == '\n' || (*at == '\r' && at + 1 < scanner->end);
}

static inline void skip_blanks(Scanner *scanner) {
  while (is_blank(scanner, *scanner->at))
    scanner->at++;
}

typedef enum { ROW_OTHER, ROW_EMPTY, ROW_PLAIN } RowKind;

// Passes over unquoted cells, until the one with the index `wanted`. True if the line ends first.
static inline bool pass_cells(Scanner *scanner, size_t *index, size_t wanted) {
  const char *at = scanner->at, *cell = at, separator = scanner->separator;
  size_t reached = *index;
  for (; reached < wanted && *(at = find_special(cell, separator)) == separator; reached++)
    cell = at + 1;
  bool has_ended = reached < wanted && ends_line(*at);
  *index = reached;
  scanner->at = has_ended ? at : cell;
  skip_blanks(scanner);
  return has_ended;
}

// Leaves the scanner at the line's end. Gives how many cells it has, or 0 if one is not plain.
static inline size_t take_cells(Scanner *scanner, uint64_t *values, bool *is_filled) {
  const PlainRules *rules = scanner->rules;
  const PlainColumn *column = rules->columns, *last = column + rules->count;
  bool seeks_label = rules->has_labels;
  for (size_t index = 0;; index++) {
    if (*is_filled && !seeks_label && rules->separator < BY_BLANKS &&
        pass_cells(scanner, &index, column < last ? column->index : SIZE_MAX))
      return index + 1;
    Cell cell;
    if (!take_cell(scanner, &cell) || (scanner->by_blanks && *cell.begin == '#'))
      return 0;
    *is_filled |= cell.end > cell.begin;
    scanner->is_unnamed = index ? scanner->is_unnamed : cell.end == cell.begin;
    if (seeks_label && cell.end > cell.begin && may_begin_word(*cell.begin)) {
      if (may_be_label(cell.begin, (size_t)(cell.end - cell.begin)))
        return 0;
      seeks_label = false;
    }
    for (; column < last && column->index == index; column++)
      if (!parse(scanner, column, cell, &values[column->slot]))
        return 0;
    char next = *scanner->at;
    if (ends_line(next))
      return index + 1;
    if (!next || !(next == scanner->separator || (scanner->by_blanks && next == '\t')))
      return 0;
    scanner->at++;
    skip_blanks(scanner);
    if (scanner->by_blanks && ends_line(*scanner->at))
      return index + 1;
  }
}

static inline RowKind take_row(Scanner *scanner, uint64_t *values) {
  const PlainRules *rules = scanner->rules;
  const char *row = scanner->at;
  bool is_filled = scanner->has_quotes = false;
  scanner->lines = 0;
  skip_blanks(scanner);
  if ((*scanner->at == '#' && rules->has_comments) || (*row == '\xef' && row[1] == '\xbb'))
    return ROW_OTHER;
  size_t count = ends_line(*scanner->at) ? 1 : take_cells(scanner, values, &is_filled);
  if (!count || !take_line_end(scanner) || scanner->at - row > LONGEST_PLAIN_ROW)
    return ROW_OTHER;
  if (!is_filled)
    return scanner->has_quotes ? ROW_OTHER : ROW_EMPTY;
  return count > rules->width || count <= rules->columns[rules->count - 1].index ||
                 (scanner->by_blanks && count != rules->width) ||
                 (rules->header_has_value && *values == rules->header_value) ||
                 (rules->bans_point && holds(scanner, row, '.')) ||
                 (rules->bans_comma && holds(scanner, row, ','))
             ? ROW_OTHER
             : ROW_PLAIN;
}

static bool has_number(const PlainRules *rules, const uint64_t *values) {
  bool any = false;
  for (const PlainColumn *column = rules->columns; column < rules->columns + rules->count; column++)
    any |= !isnan(text_real(column->type, values[column->slot]));
  return any;
}

// Takes rows until one is not plain, and leaves the scanner at that one.
static void take_run(Scanner *scanner, const char *limit, uint64_t *values, PlainRun *run) {
  Unlabelled *rows = &run->rows;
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
    take_line_end(scanner);
}

Status plain_scan(const PlainRules *rules, const char *text, size_t size, size_t begin, size_t end,
                  Piece *piece) {
  Scanner scanner = {rules,
                     separator_letters[rules->separator],
                     rules->separator == BY_TAB ? ' ' : '\t',
                     rules->separator == BY_BLANKS,
                     text + begin - (begin > 0),
                     .end = text + size,
                     .text = text};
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
  text_free(&piece->runs);
  text_free(&piece->values);
  text_free(&piece->subtotals);
}
