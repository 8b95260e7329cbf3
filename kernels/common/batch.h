// What the host passes to every primitive's kernel and CPU reference. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_BATCH_H
#define GPUPRIM_KERNELS_COMMON_BATCH_H

// Longer data is split, so that kernels can index and count in 32 bits.
#define BATCH_MAX_COUNT (1U << 31)

// Lets the blocks of one launch meet. Zero at first; every launch leaves it ready for the next.
typedef struct {
  unsigned arrivals;
  unsigned generation;
  unsigned long long findings[2]; // of all blocks, for the last to collect
  // For schedule/flat.cuh: a counter for each warp of a block, each at the start of its own row.
  unsigned long long draws[32][32];
} GridSync;

typedef struct {
  const void *data;
  void *emitted;        // for a primitive that emits: where the value for data[0] goes
  void *state;          // the primitive's mergeable state, to which this batch is added
  const void *surveyed; // CPU only: the state that holds the first pass's findings
  GridSync *sync;       // GPU only
  void *scratch;        // GPU only; zero at first, then as the last launch left it
  void *answer;         // GPU only: if not NULL, where the result's one field goes after this batch
  unsigned long long first; // the position of data[0] in the whole input
  unsigned count;
  unsigned is_pre_pass; // this is the first pass of a primitive that takes two
  unsigned fresh;       // the state is left over from an earlier run, and counts as empty
} Batch;

#endif
