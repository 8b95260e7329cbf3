#include "host/array/result.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t value_bytes(int type) {
  return type == GPUPRIM_FIELD_NULL ? 0 : type == GPUPRIM_FIELD_I128 ? 16 : 8;
}

size_t field_bytes(const gpuprim_field *field) { return field->length * value_bytes(field->type); }

static const void *value_at(const gpuprim_field *field, uint64_t index) {
  return (const char *)field->values + index * value_bytes(field->type);
}

gpuprim_field field_describe(const Field *declared) {
  gpuprim_field field = {sizeof field, declared->name, declared->type, .length = 1, declared->rank};
  for (unsigned axis = 0; axis < field.rank; axis++)
    field.length *= field.shape[axis] = declared->shape[axis];
  return field;
}

Status result_add(Result *result, Field declared, void **values) {
  assert(result->info.field_count < MOST_FIELDS);
  gpuprim_field field = field_describe(&declared);
  size_t bytes = field_bytes(&field);
  if (!(field.values = *values = calloc(MAX(bytes, 1), 1)))
    return OUT_OF_MEMORY();
  char *name = result->names[result->info.field_count];
  snprintf(name, sizeof(Key), "%s", field.name);
  field.name = name;
  result->fields[result->info.field_count++] = field;
  return OK;
}

void result_tolerate(Result *result, const char *name, double tolerance) {
  gpuprim_field *field = (gpuprim_field *)result_field(result, name);
  if (field && field->type == GPUPRIM_FIELD_F64 && isfinite(*(const double *)field->values) &&
      isfinite(tolerance))
    field->tolerance = tolerance;
}

double result_real(const Result *result, const char *name) {
  const gpuprim_field *field = result_field(result, name);
  return field && field->type == GPUPRIM_FIELD_F64 ? *(const double *)field->values : NAN;
}

const gpuprim_field *result_field(const Result *result, const char *name) {
  for (size_t i = 0; i < result->info.field_count; i++)
    if (strcmp(result->fields[i].name, name) == 0)
      return &result->fields[i];
  return NULL;
}

// A caller's struct may be from before it had this member.
static const Wide *exact_at(const gpuprim_field *field, uint64_t index) {
  bool has_member = field->size >= offsetof(gpuprim_field, exact) + sizeof field->exact;
  const Wide *exact = has_member && field->exact ? (const Wide *)field->exact + index : NULL;
  return exact && *exact != NULL_WHOLE ? exact : NULL;
}

Numeral field_numeral(const gpuprim_field *field, uint64_t index) {
  if (exact_at(field, index))
    return numeral_of_whole(*exact_at(field, index));
  const void *value = value_at(field, index);
  switch (field->type) {
  case GPUPRIM_FIELD_U64:
    return numeral_of_whole(*(const uint64_t *)value);
  case GPUPRIM_FIELD_I128:
    return numeral_of_whole(*(const Wide *)value);
  case GPUPRIM_FIELD_F64:
    return numeral_of_real(*(const double *)value);
  default:
    return (Numeral){"null"};
  }
}

static bool agree(const gpuprim_field *field, const gpuprim_field *reference, uint64_t index) {
  const void *got = value_at(field, index), *wanted = value_at(reference, index);
  if (field->type != reference->type)
    return false;
  const Wide *exact = exact_at(field, index), *wanted_exact = exact_at(reference, index);
  if (reference->tolerance == 0 &&
      (exact && wanted_exact ? *exact != *wanted_exact : exact != wanted_exact))
    return false;
  if (memcmp(got, wanted, value_bytes(field->type)) == 0)
    return true;
  if (field->type != GPUPRIM_FIELD_F64)
    return false;
  double a = *(const double *)got, b = *(const double *)wanted;
  return (isnan(a) && isnan(b)) ||
         (reference->tolerance > 0 && fabs(a - b) <= reference->tolerance);
}

static bool same_layout(const Result *a, const Result *b) {
  bool same = a->info.field_count == b->info.field_count;
  for (size_t i = 0; same && i < a->info.field_count; i++)
    same =
        !strcmp(a->fields[i].name, b->fields[i].name) && a->fields[i].length == b->fields[i].length;
  return same;
}

Status result_compare(const Result *result, const Result *reference) {

  if (!same_layout(result, reference))
    return FAIL(MISMATCH, "verification failed: the results have different fields");
  for (size_t i = 0; i < reference->info.field_count; i++) {
    const gpuprim_field *field = &result->fields[i], *wanted = &reference->fields[i];
    for (uint64_t at = 0; at < wanted->length; at++) {
      if (agree(field, wanted, at))
        continue;
      error_format("is %s, but the reference gives %s", field_numeral(field, at).text,
                   field_numeral(wanted, at).text);
      if (field->rank)
        return FAIL(MISMATCH, "verification failed: %s[%" PRIu64 "] %s", field->name, at,
                    error_message());
      return FAIL(MISMATCH, "verification failed: %s %s", field->name, error_message());
    }
  }
  return OK;
}

Status result_keep_if_sound(Result **result, Status so_far) {
  if (so_far != OK && so_far != MISMATCH) {
    result_destroy(*result);
    *result = NULL;
  }
  return so_far;
}

void result_destroy(Result *result) {
  if (!result)
    return;
  for (size_t i = 0; i < result->info.field_count; i++) {
    free((void *)result->fields[i].values);
    free((void *)result->fields[i].exact);
  }
  warnings_free(&result->warnings);
  strings_free(&result->files);
  free(result);
}
