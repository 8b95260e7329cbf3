// A job's kernels on one GPU, with the memory they keep between launches.
#ifndef GPUPRIM_ENGINE_LAUNCHER_H
#define GPUPRIM_ENGINE_LAUNCHER_H

#include "host/engine/job.h"
#include "runtime/capture.h"
#include "runtime/kernel.h"

enum { WARP_THREADS = 32, MOST_BLOCK_THREADS = 1024 };
enum { MOST_KERNELS = 8 + TYPE_COUNT, MOST_VARIANT_MACROS = 12 };

static inline unsigned tuned_or(int tuned, unsigned otherwise) {
  return tuned == AUTO ? otherwise : (unsigned)tuned;
}

// A kernel whose macros depend on the data's shape, so that it is built when it is first needed.
typedef struct {
  const char *name;
  unsigned block_threads, items_per_thread;
  unsigned shared_bytes; // the most that it is launched with
  struct {
    const char *name;
    int value;
  } macros[MOST_VARIANT_MACROS];
  bool reads;         // the inputs, so it depends on how several of them are laid out
  const Kernel *like; // if not NULL, it is that kernel of the op for another such layout
} Variant;

static inline void variant_define(Variant *variant, const char *name, int value) {
  size_t at = 0;
  while (at + 1 < MOST_VARIANT_MACROS && variant->macros[at].name)
    at++;
  variant->macros[at].name = name;
  variant->macros[at].value = value;
}

// The macros of load/arrays.cuh. All 0 is dense.
typedef struct {
  unsigned access, rank;
} Access;

typedef struct BuiltVariant {
  struct BuiltVariant *next;
  Variant variant;
  Access access;
  Kernel kernel;
} BuiltVariant;

// Memory for the length of a launch. It is the device's, unless a graph is to keep using it.
typedef struct {
  void *memory;
  void *own;
  size_t own_bytes;
} Loan;

typedef struct {
  Device *device;
  Kernel kernels[MOST_KERNELS]; // the op's, then any helpers
  Type helper_types[MOST_KERNELS];
  size_t kernel_count, own_count;
  BuiltVariant *variants; // in the order that they were built

  // The op's `specialise` sets those that it needs.
  size_t mailbox_bytes;
  uint64_t most_per_launch; // items
  bool finishes;            // its kernel heeds Batch.result, which saves the launch of another

  // Of several inputs: the job's numbers with their Operands after them.
  uint64_t numbers[MOST_NUMBERS];
  Access access;

  // Set only on a real device.
  CUstream stream; // for the library's own runs
  void *sync, *mailboxes, *table;
  bool table_is_current, table_is_captured;
  Loan scratch, gathered;
  Captures captures;
  Text retired; // pointers to memory that graphs may still use
} Launcher;

// Builds the op's kernels. Free the launcher even if this fails.
Status launcher_create(Launcher *launcher, Device *device, const Job *job);
Status launcher_unload(Launcher *launcher, Status so_far);
void launcher_free(Launcher *launcher);

// For ops. Adds kernels/NAME.cu with the job's tuning, `defaults` standing in for AUTO, the job's
// macros, and TYPE, BLOCK_THREADS, ITEMS_PER_THREAD and COOPERATIVE. Add any more to those. A
// kernel of the user's gets no source and no TYPE.
Kernel *launcher_add(Launcher *launcher, const Job *job, const char *name, Tuning defaults);
// Whether, on that device, its kernels get the macro SLOW_F64.
bool job_avoids_f64(const Job *job, const Device *device);
// Once all are added: compiles them side by side, with the helpers that the job is sure to need,
// and loads them.
Status launcher_build(Launcher *launcher, const Job *job);
// Says where several inputs stand, for the launches that follow.
void launcher_aim(Launcher *launcher, const Job *job, const Operands *operands);
// The argument `numbers` of a kernel that reads the inputs.
static inline void *launcher_numbers(Launcher *launcher, const Job *job) {
  return job_has_operands(job) ? launcher->numbers : (void *)job->code.numbers;
}
// That kernel of the op, or the variant of it that reads the inputs as they stand now.
Status launcher_reader(Launcher *launcher, const Job *job, size_t index, Kernel **kernel);

// The blocks that `count` elements fill, at so many 16-byte loads a thread.
uint64_t launcher_blocks(const Kernel *kernel, const Job *job, uint64_t count, unsigned loads);
// The grid for a kernel whose blocks meet at the end to make one result.
unsigned launcher_meeting_blocks(const Kernel *kernel, const Job *job, uint64_t count);
// Empties the batch's state if it is fresh, for kernels that only add to it.
Status launcher_clear_state(const Job *job, Batch *batch, CUstream stream);
// Launches the op's finish_kernel, with so many threads or more.
Status launcher_finish(Launcher *launcher, const Job *job, uint64_t threads, CUstream stream,
                       void **arguments);

// Finds so many, and builds side by side those that are missing. One without a name gives NULL.
Status launcher_variants(Launcher *launcher, const Job *job, const Variant *wanted, size_t count,
                         Kernel **kernels);
// The variants, then the op's kernels, then the helpers; NULL past the last.
const Kernel *launcher_kernel(const Launcher *launcher, size_t index, bool *is_helper);

// A kernel that is no part of the op, built on first use.
Status launcher_helper(Launcher *launcher, const char *name, Type type, Kernel **kernel);
// The size that the kernel cache may have.
Status cache_limit(uint64_t *bytes);

#endif
