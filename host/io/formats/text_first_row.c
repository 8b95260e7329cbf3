#include "host/io/formats/text_first_row.h"

#include "host/io/formats/text_cell.h"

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
