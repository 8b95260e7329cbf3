#include "host/engine/op.h"

#define PRIMITIVES(ROW)                                                                            \
  ROW(histogram)                                                                                   \
  ROW(reduce)                                                                                      \
  ROW(count)                                                                                       \
  ROW(sobol)                                                                                       \
  ROW(integrate)                                                                                   \
  ROW(custom)

#define DECLARE(name) extern const Op name##_primitive;
#define LIST(name) &name##_primitive,
PRIMITIVES(DECLARE)
const Op *const primitives[] = {PRIMITIVES(LIST)};
const size_t primitive_count = LENGTH(primitives);

const Op *primitive_of(const Section *section) {
  for (size_t i = 0; i < primitive_count; i++)
    if (&primitives[i]->section == section)
      return primitives[i];
  return NULL;
}
