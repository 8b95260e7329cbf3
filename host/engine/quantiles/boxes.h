// The quantiles of groups that are whole in a box, in one pass and without a state.
#ifndef GPUPRIM_HOST_ENGINE_QUANTILES_BOXES_H
#define GPUPRIM_HOST_ENGINE_QUANTILES_BOXES_H

#include "host/engine/quantiles/ordering.h"

// Whether that is quicker than a search.
bool quantiles_suit_boxes(const Job *job, const Groups *groups);
Status quantiles_launch_box(const Job *job, Launcher *launcher, const Box *box,
                            const Outputs *outputs, bool only_builds, CUstream stream);
// The CPU backend, which is also the reference.
Status quantiles_of_box_on_cpu(const Job *job, const Operands *operands, const Box *box,
                               const Outputs *outputs);

#endif
