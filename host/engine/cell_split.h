// The kernels of schedule/split_cells.cuh, for far more cells than shared memory holds.
#ifndef GPUPRIM_HOST_ENGINE_CELL_SPLIT_H
#define GPUPRIM_HOST_ENGINE_CELL_SPLIT_H

#include "host/engine/split.h"

typedef struct {
  SplitShape shape; // it has no parts if the cells cannot be split
  unsigned part_keys;
  unsigned carried_values; // a bit for each that the records have
} CellSplit;

// `fitting` cells fit in a block's table, which has so many words.
CellSplit cell_split_plan(const Job *job, unsigned cells, unsigned fitting, unsigned table_words);
// For PHASE_SPLIT.
Variant cell_split_variant(const Job *job, CellSplit split);
// For PHASE_ADD_PARTS.
Variant cell_parts_variant(const Job *job, CellSplit split, unsigned threads, unsigned table_words);

#endif
