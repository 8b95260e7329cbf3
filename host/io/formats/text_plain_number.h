// The numbers in plain rows. Each function is false if the cell is to be read with care. The text
// goes on for at least eight bytes after a cell.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_PLAIN_NUMBER_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_PLAIN_NUMBER_H

#include "host/base/decimal.h"
#include "host/base/number.h"
#include "host/io/formats/text_plain.h"

#include <ctype.h>

enum { LONGEST_NUMBER = 63 };

typedef struct {
  const char *begin, *end;
} Cell;

static inline bool parse_slowly(Cell cell, char mark, double *value) {
  char text[LONGEST_NUMBER + 1];
  size_t length = (size_t)(cell.end - cell.begin);
  for (size_t i = 0; i < MIN(length, LONGEST_NUMBER); i++)
    text[i] = cell.begin[i] == mark ? '.' : cell.begin[i];
  text[MIN(length, LONGEST_NUMBER)] = '\0';
  return length <= LONGEST_NUMBER && real_parse(text, value);
}

// A missing value, a truth, or such as nan and -inf.
static inline bool parse_word(const PlainColumn *column, Cell cell, double *value) {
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
static inline const char *take_exponent(const char *at, long *exponent) {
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

static inline bool parse_whole(Type type, Cell cell, uint64_t *bits) {
  bool is_negative = *cell.begin == '-';
  const char *first = cell.begin + is_negative;
  uint64_t size = 0;
  if (first >= cell.end || decimal_append_digits(first, &size) != cell.end ||
      cell.end - first > DECIMAL_DIGITS)
    return false;
  *bits = is_negative ? -size : size;
  return type == U64 ? !is_negative : size <= INT64_MAX;
}

#endif
