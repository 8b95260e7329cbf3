// Writes a matrix as .npy, .csv or raw bytes, a block at a time. The file appears whole or not at
// all.
#ifndef GPUPRIM_HOST_IO_MATRIX_FILE_H
#define GPUPRIM_HOST_IO_MATRIX_FILE_H

#include "host/types.h"
#include "runtime/error.h"

#include <limits.h>
#include <stdio.h>

typedef struct {
  const char *path;
  Type type; // U32, U64, F32 or F64
  uint64_t rows, columns;

  char draft[PATH_MAX];
  FILE *file;
  FILE *binary; // for CSV: the elements, until all are there to be printed in order
  uint64_t start;
} MatrixFile;

// The first four members are set. Close it even if this fails.
Status matrix_file_open(MatrixFile *matrix);
// `count` elements from position `at`, in C order.
Status matrix_file_write(MatrixFile *matrix, uint64_t at, const void *elements, uint64_t count);
// Gives the file its name if all went well, and removes it otherwise.
Status matrix_file_close(MatrixFile *matrix, Status so_far);

#endif
