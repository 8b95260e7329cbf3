// What the benchmark measures, and the targets.
#ifndef GPUPRIM_TOOLS_BENCH_ROWS_H
#define GPUPRIM_TOOLS_BENCH_ROWS_H

#include "tools/bench/peers.h"

#include <stdbool.h>

enum { REPLICATES = 16 };

typedef struct {
  char name[192];
  char settings[1024]; // section.key=value, joined by ';'
  Data data;
  Work *peer;           // or NULL
  double ceiling_share; // the targets; 0: none
  double peer_ratio;
  bool as_fast_as_uniform; // as the last uniform row above it
  // A matrix is as wide as the data's span. A model has the tensors of a transformer of that width.
  enum { READS, WRITES, INTEGRATES, MATRIX, MODEL, INPUTS, ARRAYS } kind;
  const char *fields; // that are computed, between blanks, unless it only reads or writes
  uint32_t width;     // of a matrix, where the span is that of its values
  // Of inputs: x, and then y if the data is two arrays. If this is not 0, there are also the
  // offsets o, and the chance of a segment's length falls by this power of it, from 0 to 2^20.
  double power;
  uint32_t k;      // of a list
  float threshold; // that a match is above
  // Of a histogram: so many bins over the span have listed edges, at random or evenly.
  uint32_t listed_bins;
  bool is_even;
  bool is_transposed; // a matrix
  uint32_t offset;    // of a matrix, in elements from a line's start
} Row;

// Ends with a row without a name.
extern const Row rows[];
// Likewise: every size and number of bins, without targets.
const Row *sweep_rows(void);
// Likewise: rows and columns of many widths, without targets.
const Row *width_rows(void);
// Likewise: so many jobs drawn from the seed, of 256 MiB or of 2^10 to 2^22 elements.
const Row *random_rows(unsigned count, unsigned seed, bool are_small);
extern const char *const shape_names[SHAPE_COUNT];

#endif
