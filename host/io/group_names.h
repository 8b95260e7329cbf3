// The field `keys`. The reader numbers keys as they come, and a result has them in order.
#ifndef GPUPRIM_HOST_IO_GROUP_NAMES_H
#define GPUPRIM_HOST_IO_GROUP_NAMES_H

#include "host/array/result.h"
#include "host/io/dictionary.h"

// With `are_times`, each entry is an int64_t.
Status groups_name(Result *result, const Dictionary *keys, bool are_times);

#endif
