// Inputs as the reader gives them, and files to read. All results live until the test ends.
#ifndef GPUPRIM_TESTS_SUPPORT_READING_H
#define GPUPRIM_TESTS_SUPPORT_READING_H

#include "host/io/input.h"
#include "tests/support/harness.h"

Input *keep_input(Input *input);
Input *opened(const char *settings);
Status read_span(Span span, Text *bytes);
// The selected parts' values, joined by spaces.
Status list_values(const Input *input, char **listed);
const char *values_of(const char *settings);
// Those after its values have been read.
const char *warnings_of(const char *settings);
Status open_and_read(const char *settings);
// The path of a pipe that gives this file.
const char *piped(const char *path);

void write_safetensors(const char *path, const char *header, const void *bytes, size_t size);
// Three f32 tensors, one of bf16, and one of a type that is not read; none is aligned.
void write_checkpoint(const char *path);

typedef struct {
  unsigned width, height;
  int depth, colour_type; // as libpng's
  bool interlaced;
  int alpha_count; // of the palette, whose colour i is i, 10 + i, 20 + i, with alpha 100 + i
} PngShape;
// `samples` are in C order. The file states a gamma.
void write_png(const char *path, PngShape shape, const uint16_t *samples);

#endif
