// The size that the kernel cache may have.
#ifndef GPUPRIM_HOST_ENGINE_CACHE_LIMIT_H
#define GPUPRIM_HOST_ENGINE_CACHE_LIMIT_H

#include "runtime/error.h"

#include <stdint.h>

Status cache_limit(uint64_t *bytes);

#endif
