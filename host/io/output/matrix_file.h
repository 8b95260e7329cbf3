// Writes a matrix to an output, a block at a time and in any order.
#ifndef GPUPRIM_HOST_IO_OUTPUT_MATRIX_FILE_H
#define GPUPRIM_HOST_IO_OUTPUT_MATRIX_FILE_H

#include "host/io/output/output.h"

typedef struct MatrixFile {
  Output *output;
  Type type;
  uint64_t rows, columns;
  bool is_vector; // it has one column, and no second axis

  TemporaryFile *elements; // the output's own file, or `unprinted`
  TemporaryFile unprinted; // for CSV: the elements, until all are there to be printed in order
  uint64_t start;
  struct MatrixFile *next; // for the output's next file
} MatrixFile;

// The first five members are set. Close it even if this fails.
Status matrix_file_open(MatrixFile *matrix);
// `count` elements from position `at`, in C order.
Status matrix_file_write(MatrixFile *matrix, uint64_t at, const void *elements, uint64_t count);
// The output can be committed afterwards only if all went well.
Status matrix_file_close(MatrixFile *matrix, Status so_far);

#endif
