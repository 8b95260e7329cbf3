// What the kernels of [scan] are given. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_SCAN_H
#define GPUPRIM_KERNELS_COMMON_SCAN_H

#include "kernels/common/look_back.h"
#include "kernels/common/outputs.h"

// The words of `op`, then the user's own operator.
enum { SCAN_SUM, SCAN_MIN, SCAN_MAX, SCAN_COMBINE };

// The state of one column.
typedef struct {
  ValueBits value; // its bits differ from those of the identity where they are set
  double error;    // what a sum of reals has lost to rounding
  double size;     // only on the CPU: the sum of the values' sizes, for tolerances
} ScanCarry;

// A dense matrix, each of whose columns is scanned downwards. A flat array is one column.
typedef struct {
  const void *data;
  void *out;          // NULL if only the carries are wanted
  ScanCarry *carries; // get the totals at the last row, unless this is NULL
  Chain chain;
  unsigned rows, columns;
  unsigned length, phase; // totals start afresh where (row + phase) % length is 0
  unsigned tile_rows, tile_columns;
} ScanMatrix;

// The most rows that a thread of scan_columns.cu has of a tile.
enum { LONGEST_COLUMN_RUN = 32 };

#endif
