// A result's fields: how they are declared, and their values on the host.
#ifndef GPUPRIM_HOST_ARRAY_RESULT_H
#define GPUPRIM_HOST_ARRAY_RESULT_H

#include "host/base/number.h"
#include "host/base/warnings.h"
#include "host/config/option.h"
#include "kernels/common/outputs.h"

#define NULL_WHOLE (-((Wide)1 << 126) * 2) // the least I128

// It is known before the run. Results, files and the caller's device memory are all laid out by it.
typedef struct {
  const char *name;
  int type; // a GPUPRIM_FIELD_ type
  unsigned rank;
  uint64_t shape[2];
  const char *exact_of; // the field whose member `exact` this is on the host; such a one comes last
} Field;

// The type of a field that holds values of this one.
static inline int field_type_of(Type type) {
  return type_is_real(type) ? GPUPRIM_FIELD_F64 : GPUPRIM_FIELD_I128;
}
// It has no values yet.
gpuprim_field field_describe(const Field *declared);
size_t field_bytes(const gpuprim_field *field);
Numeral field_numeral(const gpuprim_field *field, uint64_t index);

typedef struct gpuprim_result {
  gpuprim_result_info info;
  gpuprim_field fields[MOST_FIELDS];
  Key names[MOST_FIELDS];
  Warnings warnings;
  Strings files;
} Result;

// `*values` is where the caller writes them.
Status result_add(Result *result, Field declared, void **values);
// NULL if there is none.
const gpuprim_field *result_field(const Result *result, const char *name);
// A field's first value; NaN unless there is such a field of reals.
double result_real(const Result *result, const char *name);
// Sets a field's tolerance, if there is such a field and it holds finite reals.
void result_tolerate(Result *result, const char *name, double tolerance);
// As gpuprim_result_compare.
Status result_compare(const Result *result, const Result *reference);
// Takes `*result` back after any failure but a mismatch.
Status result_keep_if_sound(Result **result, Status so_far);
// `result` may be NULL.
void result_destroy(Result *result);

#endif
