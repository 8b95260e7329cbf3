// The configs that come with gpuprim, by their names.
#ifndef GPUPRIM_HOST_CONFIG_SHIPPED_H
#define GPUPRIM_HOST_CONFIG_SHIPPED_H

#include "runtime/error.h"

#include <limits.h>

// If `*path` is a plain name that no file has, it becomes `found`. An error lists the names.
Status shipped_config_find(const char **path, char found[PATH_MAX]);

#endif
