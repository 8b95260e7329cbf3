#include "host/io/formats/text_first_row.h"

#include "host/io/formats/text_cell.h"

#include <ctype.h>
#include <stdlib.h>

enum { MOST_CELLS_JUDGED = 16 };

// A word of the first row is surely data if it comes again, or has digits like the one below it.
static bool is_like_those_below(const Sample *sample, const Row *first, const char *word,
                                size_t column) {
  bool is_next = true;
  EACH_DATA_ROW(row, sample, first + 1) {
    const char *cell = row_cell_or_empty(row, column);
    if (strcmp(cell, word) == 0 || (is_next && strpbrk(word, DIGITS) && strpbrk(cell, DIGITS)))
      return true;
    is_next = false;
  }
  return false;
}

// -1 unless the cell is a plain whole number.
static long plain_whole(const char *cell) {
  size_t length = strspn(cell, DIGITS);
  return length && length < 10 && !cell[length] ? strtol(cell, NULL, 10) : -1;
}

static bool is_year(const char *cell) {
  return plain_whole(cell) >= 1800 && plain_whole(cell) <= 2200;
}

static bool counts_up(const Row *row) {
  long expected = plain_whole(text_string(&row->cells));
  bool counts = row->count > (expected ? 2 : 1);
  EACH_CELL(cell, row) { counts &= expected >= 0 && plain_whole(cell) == expected++; }
  return counts;
}

bool may_be_header(const Sample *sample, const Row *first, size_t column) {
  size_t index = 0, rows = 0, years = 0, fractions = 0, counting = 0;
  bool has_odd_word = false, has_data_word = false, is_all_whole = true;
  EACH_CELL(cell, first) {
    bool is_word = cell_kind(cell) == CELL_WORD;
    bool is_data = is_word && is_like_those_below(sample, first, cell, index);
    has_odd_word |= is_word && !is_data;
    has_data_word |= is_data;
    is_all_whole &= is_word || !*cell || plain_whole(cell) >= 0;
    if (++index == MOST_CELLS_JUDGED)
      break;
  }
  EACH_DATA_ROW(row, sample, first + 1) {
    rows++;
    years += is_year(row_cell_or_empty(row, column));
    fractions += strpbrk(row_cell_or_empty(row, column), ".,") != NULL;
    counting += counts_up(row);
  }
  const char *own = row_cell_or_empty(first, column);
  return rows &&
         ((has_odd_word && !has_data_word) || (is_year(own) && 2 * years < rows) ||
          (counts_up(first) && !counting) || (is_all_whole && rows > 1 && fractions == rows));
}

// In a unit a digit is a power, as in m2 or s^-1. So 5% and 2026-03-01 are none.
static bool may_be_unit(const char *cell) {
  size_t lead = strcspn(cell, DIGITS);
  return !is_spreadsheet_error(cell) &&
         (!cell[lead] || (lead && (isalpha((unsigned char)cell[lead - 1]) || strchr(cell, '^'))));
}

// As [kg] or m/s, but not a name with its unit, as speed (m/s).
static bool is_evident_unit(const char *cell) {
  return *cell == '[' || *cell == '(' ||
         (!strpbrk(cell, " [(_") && (strchr(cell, '/') || *cell == '%' || strstr(cell, "\u00b0")));
}

Units units_below(const Sample *sample, const Row *names) {
  const Row *row = names + 1, *end = sample->rows + sample->count, *next = row + (row < end);
  while (next < end && next->is_comment)
    next++;
  if (next == end || row->is_comment || row->line != names->line + 1 || row->filled > names->filled)
    return NO_UNITS;
  size_t words = 0;
  bool is_evident = false;
  const char *name = text_string(&names->cells), *below = text_string(&next->cells);
  size_t left = MIN(MIN(row->count, names->count), next->count);
  EACH_CELL(cell, row) {
    if (!may_be_unit(cell) || cell_kind(cell) == CELL_NUMBER)
      return NO_UNITS;
    if (!left)
      continue;
    bool is_unit = cell_kind(cell) == CELL_WORD && cell_kind(below) == CELL_NUMBER;
    words += is_unit;
    is_evident |=
        is_unit ? is_evident_unit(cell) : !*cell && *name && cell_kind(below) == CELL_WORD;
    name += strlen(name) + 1;
    below += strlen(below) + 1;
    left--;
  }
  return words && is_evident ? EVIDENT_UNITS : words > 1 ? POSSIBLE_UNITS : NO_UNITS;
}
