// What becomes of a custom kernel's outputs: they are shown, checked and saved.
#ifndef GPUPRIM_HOST_CUSTOM_OUTCOME_H
#define GPUPRIM_HOST_CUSTOM_OUTCOME_H

#include "host/custom/custom.h"

// The buffers that are saved or checked; or all, if none is.
bool outcome_is_wanted(const Custom *custom, size_t index);
// A field for each, with its first few values.
Status outcomes_show(const Custom *custom, Result *result);
Status outcomes_verify(const Custom *custom);
Status outcomes_compare(const Custom *custom, const Custom *model);
// None is written unless all can be.
Status outcomes_save(const Custom *custom);

#endif
