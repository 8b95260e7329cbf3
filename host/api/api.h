// What every function of the public header needs.
#ifndef GPUPRIM_HOST_API_API_H
#define GPUPRIM_HOST_API_API_H

#include "host/config/config.h"
#include "host/gpuprim.h"

#define REQUIRE(argument)                                                                          \
  do {                                                                                             \
    if (!(argument))                                                                               \
      return FAIL(INVALID, "%s: " #argument " is NULL", __func__);                                 \
  } while (0)

extern const Section *const all_sections[];

// Copies between two versions of a public struct the members that both have, `size` aside.
Status copy_sized(void *to, const void *from);

#endif
