// What a file's first bytes say that it is.
#ifndef GPUPRIM_HOST_IO_FORMATS_SIGNATURE_H
#define GPUPRIM_HOST_IO_FORMATS_SIGNATURE_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  char bytes[4096];
  size_t size;
} Lead;

typedef struct {
  const char *name;    // as in "a zip archive"
  const char *way_out; // as in "unpack it"
  const char *format;  // the word of input.format that reads it, or NULL
  const char *mark;    // ? stands for any byte
  size_t length, at;
} Signature;

// NULL if the file has no well-known signature.
const Signature *signature_find(const Lead *lead);
// Whether it is free of the control characters that binary data has.
bool lead_is_text(const Lead *lead);
// Whether it could be a number as text, without even the end of a line.
bool lead_is_one_number(const Lead *lead);
// Whether it is text, with lines and digits or with nothing but several numbers.
bool lead_is_table(const Lead *lead);

#endif
