#include "host/formats/text_cell.h"

#include "host/formats/format.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { LONGEST_NUMBER = 1200, LONGEST_EXCERPT = 40 };
#define DIGITS "0123456789"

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

static bool parse_with(const char *cell, char mark, double *value) {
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
  return (!*cell || *cell == '#') && real_parse(plain, value);
}

static bool is_missing(const char *cell) {
  return !cell[strspn(cell, " ")] || !strcasecmp(cell, "NA") || !strcasecmp(cell, "N/A") ||
         !strcasecmp(cell, "#N/A");
}

bool is_spreadsheet_error(const char *text) {
  size_t length = *text == '#' ? strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
  return length && (text[1 + length] == '!' || text[1 + length] == '?');
}

CellKind cell_kind(const char *cell) {
  double value;
  return is_missing(cell)                                                 ? CELL_MISSING
         : parse_with(cell, '.', &value) || parse_with(cell, ',', &value) ? CELL_NUMBER
                                                                          : CELL_WORD;
}

typedef struct {
  bool point, comma;
  double with_point, with_comma;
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
  return readings;
}

void marks_learn(Marks *marks, const char *cell) { readings_of(cell, marks); }

CellKind cell_read(const char *cell, Marks *marks, double *value) {
  Readings readings = readings_of(cell, marks);
  *value = readings.point ? readings.with_point : readings.comma ? readings.with_comma : NAN;
  if (!readings.point && !readings.comma)
    return is_missing(cell) ? CELL_MISSING : CELL_WORD;
  if (readings.point != readings.comma || !(fabs(readings.with_point - readings.with_comma) > 0))
    return CELL_NUMBER;
  if (!marks->point && !marks->comma) {
    marks->point = strchr(cell, '.') && !marks->comma_is_nearby;
    marks->comma = strchr(cell, ',') && marks->comma_is_usual;
  }
  *value = marks->point ? readings.with_point : readings.with_comma;
  return marks->point == marks->comma ? CELL_AMBIGUOUS : CELL_NUMBER;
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
