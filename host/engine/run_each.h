// A result for each part of an input, with many parts in one run where that gives the same.
#ifndef GPUPRIM_HOST_ENGINE_RUN_EACH_H
#define GPUPRIM_HOST_ENGINE_RUN_EACH_H

#include "host/engine/feeds.h"

// As gpuprim_plan_run_each, with sound arguments.
Status run_each(Plan *plan, Input *input, size_t first, size_t count, gpuprim_run_options options,
                gpuprim_receiver *receiver, void *context);

#endif
