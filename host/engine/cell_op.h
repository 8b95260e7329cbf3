// What a primitive supplies to have cells, beside its totals in the job and its GroupOp.
#ifndef GPUPRIM_HOST_ENGINE_CELL_OP_H
#define GPUPRIM_HOST_ENGINE_CELL_OP_H

#include "host/engine/launcher.h"

typedef struct {
  // It takes a Batch, a Split, Cells, a GroupSource, the numbers, and then any `argument`.
  const char *kernel;
  // Optional: writes that argument, of at most MOST_CELL_ARGUMENT_BYTES.
  void (*write_argument)(const Job *job, const Launcher *launcher, void *argument);
  // Optional, with GroupOp.prepare: the cell of each item within its group. The block of elements
  // begins at `position`.
  void (*find_slots)(const Job *job, void *context, const Items *items, uint64_t position,
                     unsigned *slots);
  // If it has a TOTAL_COMBINED: that total's word for a value, and the merge of two words.
  uint64_t (*combined_word)(const Job *job, Lane value);
  uint64_t (*combine)(const Job *job, uint64_t a, uint64_t b);
  void (*finish)(const Job *job, const Outputs *outputs, const Cells *cells, unsigned cell);
  // The same for all cells, on the device.
  Status (*launch_finish)(const Job *job, Launcher *launcher, const Outputs *outputs,
                          const Cells *cells, CUstream stream);
} CellOp;

enum { MOST_CELL_ARGUMENT_BYTES = 768 };

// For an op's `configure`. Gives the number of the total, which is added unless the job has it.
Status cells_declare_total(Job *job, const Loader *loader, int kind, unsigned value, int *number);
// Adds any key to the loader, as its last value.
Status cells_add_key(const Job *job, Loader *loader);
// Once all totals are declared. `outside` names the field in that slot which counts the elements
// with other keys.
void cells_define(Job *job, unsigned group_cells, bool omits_nan, int slot, const char *outside);

#endif
