#include "host/array/result.h"

#include "host/base/public.h"
#include "host/engine/op.h"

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

Status result_create(const Job *job, uint64_t elements, Result **result) {
  if (!(*result = calloc(1, sizeof **result)))
    return OUT_OF_MEMORY();
  (*result)->info = (gpuprim_result_info){.size = sizeof(gpuprim_result_info),
                                          .primitive = job->primitive->section.name,
                                          .type = type_name(job->type),
                                          .elements = elements,
                                          .bytes = elements * type_size(job->type),
                                          .left_out = UINT64_MAX};
  warnings_add_all(&(*result)->warnings, &job->warnings);
  return OK;
}

Status result_add(Result *result, gpuprim_field field, void **values) {
  assert(result->info.field_count < MOST_FIELDS);
  field.size = sizeof field;
  field.length = 1;
  for (unsigned axis = 0; axis < field.rank; axis++)
    field.length *= field.shape[axis];
  size_t bytes = field_bytes(&field);
  void *copy = malloc(MAX(bytes, 1));
  if (!copy)
    return OUT_OF_MEMORY();
  if (field.values)
    memcpy(copy, field.values, bytes);
  if (values)
    *values = copy;
  field.values = copy;
  char *name = result->names[result->info.field_count];
  snprintf(name, sizeof(Key), "%s", field.name);
  field.name = name;
  result->fields[result->info.field_count++] = field;
  return OK;
}

Status result_add_scalar(Result *result, const char *name, Type type, const Scalar *value,
                         double tolerance) {
  gpuprim_field field = {.name = name, .type = GPUPRIM_FIELD_NULL, .values = value};
  if (value)
    field.type = type_is_real(type) ? GPUPRIM_FIELD_F64 : GPUPRIM_FIELD_I128;
  if (field.type == GPUPRIM_FIELD_F64 && isfinite(value->real) && isfinite(tolerance))
    field.tolerance = tolerance;
  return result_add(result, field, NULL);
}

Status result_add_count(Result *result, const char *name, uint64_t count) {
  return result_add(
      result, (gpuprim_field){.name = name, .type = GPUPRIM_FIELD_U64, .values = &count}, NULL);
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

Status gpuprim_result_compare(const Result *result, const Result *reference) {
  REQUIRE(result);
  REQUIRE(reference);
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

Status gpuprim_result_get_info(const Result *result, gpuprim_result_info *info) {
  REQUIRE(result);
  REQUIRE(info);
  TRY(warnings_check(&result->warnings));
  gpuprim_result_info found = result->info;
  found.warning = text_string(&result->warnings.lines);
  found.files = (const char *const *)result->files.items;
  found.file_count = result->files.count;
  return copy_sized(info, &found);
}

Status gpuprim_result_get_field(const Result *result, size_t index, gpuprim_field *field) {
  REQUIRE(result);
  REQUIRE(field);
  if (index >= result->info.field_count)
    return FAIL(INVALID, "no field %zu: the result has %zu", index, result->info.field_count);
  return copy_sized(field, &result->fields[index]);
}

Status gpuprim_result_find_field(const Result *result, const char *name, gpuprim_field *field) {
  REQUIRE(result);
  REQUIRE(name);
  REQUIRE(field);
  const gpuprim_field *found = result_field(result, name);
  return found ? copy_sized(field, found) : FAIL(INVALID, "the result has no field '%s'", name);
}

Status gpuprim_field_format(const gpuprim_field *field, uint64_t index,
                            char text[GPUPRIM_NUMBER_BYTES]) {
  REQUIRE(field);
  REQUIRE(text);
  if (index >= field->length)
    return FAIL(INVALID, "no value %" PRIu64 ": the field has %" PRIu64, index, field->length);
  Numeral numeral = field_numeral(field, index);
  memcpy(text, numeral.text, strlen(numeral.text) + 1);
  return OK;
}

void gpuprim_result_destroy(Result *result) {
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
