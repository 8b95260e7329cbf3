// A job's kernels on one GPU, with the memory they keep between launches.
#ifndef GPUPRIM_HOST_ENGINE_LAUNCHER_H
#define GPUPRIM_HOST_ENGINE_LAUNCHER_H

#include "host/engine/job.h"
#include "kernels/common/batch.h"
#include "runtime/kernel.h"

enum { MOST_KERNELS = 8 };

typedef struct {
  const Device *device;
  Kernel kernels[MOST_KERNELS]; // the primitive's, then any helpers
  size_t kernel_count, own_count;
  const void *host_table; // constants for the kernels, copied to `table`
  size_t table_bytes, scratch_bytes;
  uint64_t most_per_launch; // elements; 0: as many as a chunk can have
  bool answers; // the kernels heed Batch.answer, which saves the launch of an answer_kernel

  // Set only on a real device.
  CUstream stream; // for the library's own runs
  void *sync, *scratch, *table;
} Launcher;

// Builds the primitive's kernels. Free the launcher even if this fails.
Status launcher_create(Launcher *launcher, const Device *device, const Job *job,
                       const Config *config);
Status launcher_unload(Launcher *launcher, Status so_far);
void launcher_free(Launcher *launcher);

// For primitives. Adds kernels/NAME.cu with the job's tuning, `defaults` standing in for AUTO, and
// the macros TYPE, BLOCK_THREADS, ITEMS_PER_THREAD and COOPERATIVE. Add any more to those.
// A kernel of the user's gets no source and no TYPE.
Kernel *launcher_add(Launcher *launcher, const Job *job, const char *name, Tuning defaults);
// Once all are added: compiles them side by side, with the one that generates the job's input, and
// loads them.
Status launcher_build(Launcher *launcher, const Job *job);
// The blocks that `count` elements fill, at so many 16-byte loads a thread.
uint64_t launcher_blocks(const Kernel *kernel, const Job *job, uint64_t count, unsigned loads);
// The grid for a kernel whose blocks meet at the end to make one result.
unsigned launcher_meeting_blocks(const Kernel *kernel, const Job *job, uint64_t count);
// Empties the chunk's state if it is fresh, for kernels that only add to it.
Status launcher_clear_state(const Job *job, Batch *chunk, CUstream stream);

Status launcher_allocate_zeros(const Launcher *launcher, size_t bytes, void **memory);
// For memory whose content is to be checked: it may still hold an earlier run's right answer.
Status launcher_poison(const Launcher *launcher, void *memory, size_t bytes);

// A kernel that is no part of the primitive, built on first use.
Status launcher_helper(Launcher *launcher, const char *name, Type type, Kernel **kernel);
// Launches the primitive's answer_kernel, with so many threads or more.
Status launcher_answer(Launcher *launcher, const Job *job, uint64_t threads, CUstream stream,
                       void **arguments);

#endif
