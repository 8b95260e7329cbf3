// A field as a matrix of colours. Where there are more values than room, a cell pools its
// neighbours.
#ifndef GPUPRIM_HOST_IO_OUTPUT_HEAT_MAP_H
#define GPUPRIM_HOST_IO_OUTPUT_HEAT_MAP_H

#include "host/io/output/svg.h"

enum { LABEL_DIGITS = 3 };

// A field as a matrix: its last long axis across, and the others down. Each channel of an image is
// one.
typedef struct {
  FILE *file;
  const gpuprim_field *field;
  uint64_t rows, columns;
  bool is_log;
  uint64_t channel, channels;
  uint64_t shrink; // it is so many times smaller than a panel by itself, and has fewer cells
} Sheet;

// Of the finite values among some.
typedef struct {
  double least, greatest, mean;
  uint64_t finite, other, count; // `other` are infinite or NaN, and not null
} Pool;

static inline uint64_t step_for(uint64_t count, uint64_t most) {
  return MAX((count + most - 1) / most, 1);
}

Pool sheet_pool(const Sheet *sheet, uint64_t row, uint64_t rows, uint64_t column, uint64_t columns);
// From 0 to 1.
double sheet_place(const Sheet *sheet, const Pool *all, double value);

// With its key. Row 0 is at the top.
void heat_map_draw(const Sheet *sheet, const Pool *all);
// For a subtitle: what a cell is, if it pools several values.
void heat_map_describe_cells(const Sheet *sheet);

#endif
