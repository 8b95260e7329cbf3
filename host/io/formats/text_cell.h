// A cell of a table as a number, with either decimal mark and with or without grouped thousands.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_CELL_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_CELL_H

#include "host/base/types.h"

#include <math.h>

#define DIGITS "0123456789"

typedef enum {
  CELL_MISSING,
  CELL_NUMBER,
  CELL_WORD,
} CellKind;

// What is known of a column's decimal mark.
typedef struct {
  bool point, comma;  // it is seen in the column, or configured
  bool is_configured; // the other is then never read as one
  bool is_guessed;    // no cell has proved the one that is set
  bool comma_is_usual, comma_is_nearby;
} Marks;

typedef struct {
  double real; // NaN if it is missing
  Wide whole;
  bool is_whole;   // `whole` is the number
  bool is_rounded; // it is written as a whole number, which `real` is not
  bool is_two_way; // the other decimal mark would give another number
  bool is_lacking; // it is no time, which is a fault unless the row is left out
} CellValue;

// The type of a column of text or times. Its values are whole, and count as no numbers.
#define CODED TYPE_COUNT

// As a value of F64, I64 or U64.
static inline uint64_t text_bits(Type type, const CellValue *value) {
  return type == F64 ? real_to_bits(F64, value->real) : (uint64_t)value->whole;
}

static inline double text_real(Type type, uint64_t bits) {
  return type == F64     ? real_from_bits(F64, bits)
         : type == CODED ? NAN
         : type == I64   ? (double)(int64_t)bits
                         : (double)bits;
}

// Whether it begins like #DIV/0! or #NAME?
bool is_spreadsheet_error(const char *text);
bool is_missing_word(const char *word, size_t length);
// 1 for true and 0 for false, in any letter case; else -1.
int truth_of_word(const char *word, size_t length);
CellKind cell_kind(const char *cell);
// Notes the decimal mark if the cell proves it.
void marks_learn(Marks *marks, const char *cell);
CellKind cell_read(const char *cell, Marks *marks, CellValue *value);

// A cell fit for a message: short, on one line, and valid UTF-8.
typedef struct {
  char text[128];
} Excerpt;
Excerpt cell_excerpt(const char *cell);

#endif
