// A result's fields, as primitives fill them.
#ifndef GPUPRIM_HOST_ARRAY_RESULT_H
#define GPUPRIM_HOST_ARRAY_RESULT_H

#include "host/engine/job.h"

enum { MOST_FIELDS = 16 };
#define NULL_WHOLE (-((Wide)1 << 126) * 2) // the least I128

typedef struct gpuprim_result {
  gpuprim_result_info info;
  gpuprim_field fields[MOST_FIELDS];
  Key names[MOST_FIELDS];
  Warnings warnings;
  Strings files;
} Result;

Status result_create(const Job *job, uint64_t elements, Result **result);

// Adds a field with the name, type, rank, shape and tolerance of `field`, and a copy of its values.
// If it has none, `*values` is where the caller writes them.
Status result_add(Result *result, gpuprim_field field, void **values);
// An I128 or an F64, as `type` is an integer or a real; null if `value` is.
Status result_add_scalar(Result *result, const char *name, Type type, const Scalar *value,
                         double tolerance);
Status result_add_count(Result *result, const char *name, uint64_t count);

// NULL if there is none.
const gpuprim_field *result_field(const Result *result, const char *name);
size_t field_bytes(const gpuprim_field *field);
Numeral field_numeral(const gpuprim_field *field, uint64_t index);

#endif
