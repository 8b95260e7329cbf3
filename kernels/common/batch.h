// What the host passes to every primitive's kernel and CPU reference. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_BATCH_H
#define GPUPRIM_KERNELS_COMMON_BATCH_H

#include "kernels/common/operands.h"

// Longer data is split, so that kernels can index and count in 32 bits.
#define BATCH_MAX_COUNT (1U << 31)

// So many of a job's numbers are arguments of its kernels. Any more are compiled in. Kernels that
// read inputs need the room for other arguments.
enum { MOST_NUMBERS = 384, MOST_NUMBERS_BESIDE_INPUTS = 128 };

enum { BYTE_COUNTER_BYTES = 257 * 32 * 4 }; // for schedule/bytes.cuh

enum { MOST_VALUES = 48 }; // that one element becomes
enum { MOST_ARRAYS = 2 };  // that a result has, side by side

// The state of a job that gives rows for only some of its items.
typedef struct {
  unsigned long long count;  // so far, also past any limit
  unsigned long long before; // the row that Batch.outs begins with
} RowCounts;

// Items come in C order. An axis has `length` steps of `inner` items each, and then begins again.
typedef struct {
  unsigned long long length, inner;
} AxisLayout;

typedef struct {
  unsigned small, large, blocks_done;
} RedoCounts;

// Lets the blocks of one launch meet. Zero at first; every launch leaves it ready for the next.
typedef struct {
  unsigned arrivals;
  unsigned generation;
  unsigned long long findings[8]; // of all blocks, for the last to collect
  // For schedule/flat.cuh: a counter for each warp of a block, each at the start of its own row.
  unsigned long long draws[32][32];
  RedoCounts redo_counts[MOST_VALUES]; // for reduce_redo.cu
} GridSync;

typedef struct {
  const void *data;         // NULL if the elements are only indices
  void *outs[MOST_ARRAYS];  // where this batch's rows of each array go; NULL if none is wanted
  void *state;              // the primitive's mergeable state, to which this batch is added
  const Operands *operands; // on the host, if `data` stands for several arrays
  const AxisLayout *axis; // on the host. `state` is one for each inner item, or NULL if not needed
  double *bounds;         // for a reference: if not NULL, gets how far each value may differ
  // Only on the GPU.
  GridSync *sync;
  void *mailboxes; // the plan's own: zero at first, and every launch leaves them so
  void *scratch;   // shared with other plans, so it holds anything when a batch begins
  void *result;    // if not NULL, where the result's one field goes after this batch

  unsigned long long first; // the position of data[0] in the whole input
  unsigned count;
  unsigned pass;  // from 0
  unsigned fresh; // the state is left over from an earlier run, and counts as empty
} Batch;

#endif
