// Adds boxes to their groups, on either backend.
#ifndef GPUPRIM_HOST_ENGINE_BOX_WORK_H
#define GPUPRIM_HOST_ENGINE_BOX_WORK_H

#include "host/engine/group_op.h"

// In a launch or a few for each schedule among them. If there are records, no two of the boxes
// share a group. This changes the boxes.
Status boxes_launch(const Job *job, Launcher *launcher, Box *boxes, size_t count, BoxLaunch *launch,
                    CUstream stream);
// The macros of a launch's schedule.
Variant box_launch_variant(const Job *job, const BoxLaunch *launch, const char *name,
                           unsigned threads);
// Launches a block for each task of that numbering.
Status box_launch_tasks(Kernel *kernel, const BoxLaunch *launch, int numbering, unsigned rows,
                        CUstream stream, void **arguments);

// The CPU backend, which is also the reference. It calls `op` with records of that size.
Status box_reference(const Job *job, const GroupOp *op, size_t record_bytes,
                     const Operands *operands, const Targets *targets, const Box *box);

#endif
