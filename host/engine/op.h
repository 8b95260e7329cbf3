// What a primitive supplies. docs/extending.md says how to add one.
#ifndef GPUPRIM_ENGINE_OP_H
#define GPUPRIM_ENGINE_OP_H

#include "host/engine/accumulator.h"
#include "host/engine/cell_op.h"
#include "host/engine/group_op.h"

// Where the items of its batches come from.
typedef enum {
  READS_INPUT,     // the elements of [input], or of the caller's arrays
  READS_INDICES,   // nothing but the numbers from 0 to Job.index_count
  READS_ARGUMENTS, // one item: the arguments of a kernel of the user's
} Reads;

// A state is job->state_bytes of plain data, laid out alike on GPU and CPU. All zeros is empty.
struct Op {
  Section section;
  Reads reads;
  const char *const *algorithms; // the words of kernel.algorithm; auto is the first
  size_t options_bytes;
  bool takes_fields;
  const char *const *aggregates; // the ops of [fields], if it has any
  const Section *companion;      // a further section that only it takes
  // Optional: notes the inputs that it reads where a key such as `map` is left out.
  void (*add_implied_inputs)(const Config *config, InputNames *names);

  // Reads job->config into job->options, and declares the job's fields, state and code.
  Status (*configure)(Job *job);
  // Optional: frees what job->options points to, also after a failed configure.
  void (*release)(Job *job);

  // Adds its kernels to the launcher, and builds them.
  Status (*specialise)(const Job *job, Launcher *launcher);
  // If job->table_bytes is not 0: writes the constants that its kernels find at launcher->table.
  void (*write_table)(const Job *job, void *table);
  // Optional: how much Batch.scratch a batch of so many items needs.
  size_t (*scratch_bytes)(const Job *job, const Launcher *launcher, uint64_t count);
  Status (*launch)(const Job *job, Launcher *launcher, Batch batch, CUstream stream);

  // Adds items `begin` to `end` of the batch to `state`, which is the batch's own or an empty one.
  // This is the CPU backend, and the reference of the kernels, so it shares no shortcut with them.
  Status (*reference)(const Job *job, const Batch *batch, void *state, uint64_t begin,
                      uint64_t end);
  // Lets threads and ranks share the work. Without it, a state gets its items in order.
  void (*merge)(const Job *job, void *state, const void *other);
  // In place of that, for a job with arrays: adds the state of the items that come next. It lets
  // ranks share the work, by a first pass that gives each the state before its share.
  void (*append)(const Job *job, void *state, const void *later);

  // Writes the declared fields from a state. Gives a bit for each that is null.
  unsigned (*finish)(const Job *job, const Outputs *outputs);
  // Optional: a kernel that does the same on the device, by the same code.
  const char *finish_kernel;
  Status (*launch_finish)(const Job *job, Launcher *launcher, Outputs outputs, CUstream stream);
  // Optional: adds what only a result on the host has, such as tolerances and warnings.
  void (*annotate)(const Job *job, const void *state, Result *result);

  // Optional: lets it take `axis` and `block`, and many arrays in one launch.
  const GroupOp *groups;
  // Optional, beside that: lets it take `by` and `offsets`.
  const CellOp *cells;

  // If job->is_adaptive: how many more indices a run with this result is to take.
  uint64_t (*extend)(const Job *job, const Result *result);
  // Optional: adds to the result of a whole run, with the backend that made it at hand.
  Status (*describe)(Accumulator *accumulator, CUstream stream, Result *result);
};

// NULL if the config names none. An Op begins with its section.
static inline const Op *op_of(const Config *config) {
  const Setting *heading = config_op(config);
  return heading ? (const Op *)heading->section : NULL;
}

#endif
