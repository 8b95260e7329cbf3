// What a primitive supplies. docs/design.md says how to add one.
#ifndef GPUPRIM_HOST_ENGINE_OP_H
#define GPUPRIM_HOST_ENGINE_OP_H

#include "host/array/result.h"
#include "host/engine/job.h"
#include "host/engine/launcher.h"
#include "kernels/common/outputs.h"

// A state is job->state_bytes of plain data, laid out alike on GPU and CPU. All zeros is empty.
struct Op {
  Section section;
  const char *const *algorithms; // the words of kernel.algorithm; auto is the first
  bool has_plain_launch; // ITEMS_PER_THREAD and COOPERATIVE change nothing, so they are not tuned
  bool is_users;         // its kernel and arguments are the user's
  size_t options_bytes;

  // Fills job->options and job->state_bytes.
  Status (*configure)(Job *job, const Config *config);
  // Optional: frees what job->options points to, also after a failed configure.
  void (*release)(Job *job);

  // Adds its kernels to the launcher, builds them, and sets the size of their scratch.
  Status (*specialise)(const Job *job, const Config *config, Launcher *launcher);
  Status (*launch)(const Job *job, Launcher *launcher, Batch chunk, CUstream stream);

  // The CPU's answer, and the reference of the kernels: plain code that shares no shortcut with
  // them.
  void (*reference)(const Job *job, Batch chunk);
  void (*merge)(const Job *job, void *state, const void *other); // not for one that emits
  Status (*finish)(const Job *job, const void *state, Result *result);

  // Optional: `finish` on the device, for the fields of these names, by a kernel of this name.
  const char *const *fields;
  Status (*answer)(const Job *job, Launcher *launcher, Answer answer, CUstream stream);
  const char *answer_kernel;

  // Only for those that also write a value for each element, to Batch.emitted, and set
  // job->emitted_type: the name of that array. They get their chunks in order, in one pass.
  const char *emits;

  // Only for those that read no input, and set job->type themselves: the whole of gpuprim_plan_run.
  Status (*run)(gpuprim_plan *plan, const gpuprim_run_options *options, Result **result);
  // Only for those whose result is an array: part of it. They have no state, nor its four
  // functions.
  Status (*generate)(const Job *job, Launcher *launcher, uint64_t first, uint64_t count, void *out,
                     CUstream stream);
};

extern const Op *const primitives[];
extern const size_t primitive_count;

// NULL for a section that is no primitive's.
const Op *primitive_of(const Section *section);

#endif
