// The positions that cut an array into segments.
#ifndef GPUPRIM_HOST_ARRAY_OFFSETS_H
#define GPUPRIM_HOST_ARRAY_OFFSETS_H

#include "host/config/config.h"

// An error that names the first which is no whole number, is negative, is less than the one before
// it, or is past so many elements.
Status offsets_check(const Setting *setting, Type type, const void *offsets, uint64_t count,
                     uint64_t elements);
// After that check, as `count` i64s to be freed.
Status offsets_widen(Type type, const void *offsets, uint64_t count, int64_t **wide);

#endif
