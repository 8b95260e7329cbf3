// What every function of the public header needs.
#ifndef GPUPRIM_HOST_BASE_PUBLIC_H
#define GPUPRIM_HOST_BASE_PUBLIC_H

#include "host/gpuprim.h"
#include "runtime/error.h"

#define REQUIRE(argument)                                                                          \
  do {                                                                                             \
    if (!(argument))                                                                               \
      return FAIL(INVALID, "%s: " #argument " is NULL", __func__);                                 \
  } while (0)

// Copies between two versions of a public struct the members that both have, `size` aside.
Status copy_sized(void *to, const void *from);

#endif
