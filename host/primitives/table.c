#include "host/primitives/primitive.h"

extern const Primitive histogram_primitive, reduce_primitive, count_primitive, sobol_primitive,
    integrate_primitive, custom_primitive;

const Primitive *const primitives[] = {&histogram_primitive, &reduce_primitive,
                                       &count_primitive,     &sobol_primitive,
                                       &integrate_primitive, &custom_primitive};
const size_t primitive_count = LENGTH(primitives);

const Primitive *primitive_of(const Section *section) {
  for (size_t i = 0; i < primitive_count; i++)
    if (&primitives[i]->section == section)
      return primitives[i];
  return NULL;
}
