#include "host/io/formats/text_cell.h"

#include "host/io/formats/format.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { LONGEST_NUMBER = 1200, LONGEST_EXCERPT = 40 };

const char *const decimal_words[] = {"point|dot|period|.", "comma|,", NULL};

static size_t prefix_length(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
}

// The length of a thousands mark at `at`, if three digits follow it.
static size_t group_mark(const char *at, char other_mark) {
  size_t length = *at == other_mark || *at == ' ' || *at == '\''
                      ? 1
                      : prefix_length(at, "\u00a0") + prefix_length(at, "\u202f");
  return length && strspn(at + length, DIGITS) == 3 ? length : 0;
}

static bool parse_plain(const char *plain, CellValue *value) {
  *value = (CellValue){0};
  if (!real_parse(plain, &value->real))
    return false;
  Number number;
  if (fabs(value->real) < 0x1p50) {
    value->whole = (int64_t)value->real;
    value->is_whole = (double)(int64_t)value->real == value->real;
  } else if (number_parse(plain, strlen(plain), &number) && number.is_whole) {
    value->whole = number.whole;
    value->is_whole = true;
    value->is_rounded = !strpbrk(plain, ".eE") && !whole_fits_f64(number.whole);
  }
  return true;
}

static bool parse_with(const char *cell, char mark, CellValue *value) {
  char plain[LONGEST_NUMBER + 1], *to = plain, other_mark = mark == '.' ? ',' : '.';
  if (strnlen(cell, sizeof plain) == sizeof plain)
    return false;
  cell += strspn(cell, " ");
  size_t sign = *cell == '-' || *cell == '+' ? 1 : prefix_length(cell, "\u2212");
  if (sign && *cell != '+')
    *to++ = '-';
  cell += sign;
  size_t lead = strspn(cell, DIGITS);
  if (lead >= 1 && lead <= 3 && *cell != '0') {
    to = mempcpy(to, cell, lead);
    cell += lead;
    for (size_t length; (length = group_mark(cell, other_mark)); cell += length + 3)
      to = mempcpy(to, cell + length, 3);
  }
  for (; *cell && *cell != ' '; cell++) {
    if (*cell == other_mark)
      return false;
    *to++ = *cell == mark ? '.' : *cell;
  }
  *to = '\0';
  cell += strspn(cell, " ");
  return (!*cell || *cell == '#') && parse_plain(plain, value);
}

bool is_missing_word(const char *word, size_t length) {
  static const char words[][5] = {"NA", "N/A", "#N/A", "NULL", "None"};
  for (size_t i = 0; length < sizeof *words && i < LENGTH(words); i++)
    if (strlen(words[i]) == length && strncasecmp(word, words[i], length) == 0)
      return true;
  return false;
}

int truth_of_word(const char *word, size_t length) {
  bool is_true = length == strlen("true");
  return (is_true || length == strlen("false")) &&
                 strncasecmp(word, is_true ? "true" : "false", length) == 0
             ? is_true
             : -1;
}

static bool is_missing(const char *cell) {
  return !cell[strspn(cell, " ")] || is_missing_word(cell, strlen(cell));
}

bool is_spreadsheet_error(const char *text) {
  size_t length = *text == '#' ? strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
  return length && (text[1 + length] == '!' || text[1 + length] == '?');
}

CellKind cell_kind(const char *cell) {
  CellValue value;
  return is_missing(cell)                                                 ? CELL_MISSING
         : parse_with(cell, '.', &value) || parse_with(cell, ',', &value) ? CELL_NUMBER
                                                                          : CELL_WORD;
}

typedef struct {
  bool point, comma;
  CellValue with_point, with_comma;
} Readings;

static Readings readings_of(const char *cell, Marks *marks) {
  Readings readings = {0};
  if (!marks->is_configured || marks->point)
    readings.point = parse_with(cell, '.', &readings.with_point);
  if (readings.point && !strpbrk(cell, ".,"))
    return readings;
  if (!marks->is_configured || marks->comma)
    readings.comma = parse_with(cell, ',', &readings.with_comma);
  marks->point |= readings.point && !readings.comma;
  marks->comma |= readings.comma && !readings.point;
  marks->is_guessed &= readings.point == readings.comma;
  return readings;
}

void marks_learn(Marks *marks, const char *cell) { readings_of(cell, marks); }

CellKind cell_read(const char *cell, Marks *marks, CellValue *value) {
  Readings readings = readings_of(cell, marks);
  if (!readings.point && !readings.comma) {
    *value = (CellValue){.real = NAN};
    return is_missing(cell) ? CELL_MISSING : CELL_WORD;
  }
  *value = readings.point ? readings.with_point : readings.with_comma;
  if (readings.point != readings.comma ||
      !(fabs(readings.with_point.real - readings.with_comma.real) > 0))
    return CELL_NUMBER;
  if (!marks->point && !marks->comma) {
    marks->point = strchr(cell, '.') && !marks->comma_is_nearby;
    marks->comma = strchr(cell, ',') && marks->comma_is_usual;
    marks->is_guessed = true;
  }
  *value = marks->point ? readings.with_point : readings.with_comma;
  value->is_two_way = true;
  return CELL_NUMBER;
}

Excerpt cell_excerpt(const char *cell) {
  Excerpt excerpt;
  int length = (int)MIN(strcspn(cell, "\n"), LONGEST_EXCERPT);
  snprintf(excerpt.text, sizeof excerpt.text, "%.*s%s", length, cell, cell[length] ? "..." : "");
  char *valid = utf8_copy(excerpt.text);
  snprintf(excerpt.text, sizeof excerpt.text, "%s", valid ? valid : "...");
  free(valid);
  return excerpt;
}
