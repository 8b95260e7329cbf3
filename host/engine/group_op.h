// What a primitive supplies to have groups. Its passes before the last, and its shared fields,
// still use the state of the whole array.
#ifndef GPUPRIM_HOST_ENGINE_GROUP_OP_H
#define GPUPRIM_HOST_ENGINE_GROUP_OP_H

#include "host/engine/box_schedule.h"
#include "host/engine/launcher.h"

// Some elements of one group, in the host's memory.
typedef struct {
  Elements elements;
  unsigned count;
  // The position of element i is that of box_step(box, REDUCED, first + i, group).
  const Box *box;
  Place group;
  unsigned first;
  const void *earlier; // the record of what earlier chunks had of the group, or NULL
} Stretch;

// Boxes with one schedule.
typedef struct {
  Schedule schedule;
  Boxes boxes;
  Targets targets;
  unsigned most_teams; // in a block
  bool only_builds;    // the kernels are to be made ready, and not launched
} BoxLaunch;

// A record is the state of one group: job->record_bytes of plain data, alike on GPU and CPU, and
// empty when all zero. A group has one only while it waits for more elements.
typedef struct {
  // Its fields are sums, so pieces of a group are added straight to them, and no record waits.
  bool is_additive;

  // Optional: makes what `add` needs on one thread for so many elements, to be freed with free().
  Status (*prepare)(const Job *job, const void *state, uint64_t elements, void **context);
  void (*add)(const Job *job, void *context, void *record, const Stretch *stretch);
  void (*merge)(const Job *job, void *record, const void *other);
  // `record` is NULL for a group without elements.
  void (*finish)(const Job *job, const Outputs *outputs, const void *record, uint64_t group);

  Demands (*demands)(const Job *job, const Device *device, const Box *box);
  Status (*launch)(const Job *job, Launcher *launcher, BoxLaunch *launch, CUstream stream);
  // In place of those two, for an op that shares out each box in its own way.
  Status (*launch_box)(const Job *job, Launcher *launcher, const Box *box, const Targets *targets,
                       bool only_builds, CUstream stream);
  // Unless it is additive: `finish` on the device for the groups of a slab. For none, it only
  // builds.
  Status (*launch_finish)(const Job *job, Launcher *launcher, Outputs outputs, const void *records,
                          Slab slab, CUstream stream);

  // Optional: works out the fields that follow from others, on the backend of `launcher`.
  Status (*derive)(const Job *job, Launcher *launcher, const Outputs *outputs, uint64_t groups,
                   CUstream stream);
  // As Op.annotate. `outputs` has the hidden fields too. It also marks the values that are null.
  Status (*annotate)(const Job *job, const Outputs *outputs, uint64_t groups, Result *result);
} GroupOp;

#endif
