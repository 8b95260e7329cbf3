// The size that the kernel cache may have.
#ifndef GPUPRIM_HOST_CACHE_H
#define GPUPRIM_HOST_CACHE_H

#include "runtime/error.h"

#include <stdint.h>

Status cache_limit(uint64_t *bytes);

#endif
