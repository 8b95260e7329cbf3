// How the cells of a column that holds no numbers become integers.
#ifndef GPUPRIM_HOST_IO_FORMATS_TEXT_CODING_H
#define GPUPRIM_HOST_IO_FORMATS_TEXT_CODING_H

#include "host/expression/expression.h"
#include "host/io/dictionary.h"

typedef struct {
  Meaning meaning;
  int64_t every;          // of keys that are times: the nanoseconds of an interval; else 0
  Dictionary *dictionary; // of text, or of keys
} Coding;

// False if it is not plain: no time, or a key that no row has had yet. It changes nothing.
bool coding_find(const Coding *coding, const char *cell, size_t length, int64_t *code);
// A new key is added.
Status coding_read(const Coding *coding, const char *cell, size_t length, int64_t *code);

#endif
