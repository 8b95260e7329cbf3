#include "host/array/offsets.h"

#include <inttypes.h>
#include <stdlib.h>

// Below 0 for a real that is no whole number.
static Wide offset_at(Type type, const void *offsets, uint64_t i) {
  Scalar value = scalar_at(type, offsets, i);
  return !type_is_real(type)                                            ? value.whole
         : value.real == floor(value.real) && fabs(value.real) < 0x1p64 ? (Wide)value.real
                                                                        : -1;
}

Status offsets_check(const Setting *setting, Type type, const void *offsets, uint64_t count,
                     uint64_t elements) {
  if (!count || count > INT32_MAX)
    return REFUSE(setting,
                  "there are %" PRIu64 " offsets, and there must be from 1 to %d: the start of "
                  "each segment, and the end of the last",
                  count, INT32_MAX);
  for (uint64_t i = 0; i < count; i++) {
    Wide own = offset_at(type, offsets, i), before = i ? offset_at(type, offsets, i - 1) : 0;
    if (own >= before && own <= MIN(elements, INT64_MAX))
      continue;
    error_format("at position %" PRIu64 " the offsets have %s", i,
                 numeral_of(type, scalar_at(type, offsets, i)).text);
    return own < 0 ? REFUSE(setting, "%s, which is no whole number from 0 on", error_message())
           : own < before ? REFUSE(setting, "%s after %s, but they may never decrease",
                                   error_message(), numeral_of_whole(before).text)
           : elements > INT64_MAX
               ? REFUSE(setting, "%s, which is past the end of any input", error_message())
               : REFUSE(setting, "%s, which is past the end of the %" PRIu64 " elements",
                        error_message(), elements);
  }
  return OK;
}

Status offsets_widen(Type type, const void *offsets, uint64_t count, int64_t **wide) {
  if (!(*wide = calloc(count, sizeof **wide)))
    return OUT_OF_MEMORY();
  for (uint64_t i = 0; i < count; i++)
    (*wide)[i] = (int64_t)offset_at(type, offsets, i);
  return OK;
}
