#include "host/array/result.h"
#include "host/base/time.h"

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

gpuprim_field field_describe(const Field *declared, const Shape *groups, uint64_t *axes) {
  unsigned group_rank = groups && !declared->is_shared ? groups->rank : 0;
  gpuprim_field field = {sizeof field,
                         declared->name,
                         declared->type,
                         .length = 1,
                         group_rank + declared->rank,
                         .axes = axes,
                         .group_rank = group_rank,
                         .meaning = declared->meaning};
  for (unsigned axis = 0; axis < field.rank; axis++) {
    field.length *= axes[axis] =
        axis < group_rank ? groups->lengths[axis] : declared->shape[axis - group_rank];
    if (axis < LENGTH(field.shape))
      field.shape[axis] = axes[axis];
  }
  return field;
}

size_t field_group_bytes(const Field *declared) {
  size_t bytes = value_bytes(declared->type);
  for (unsigned axis = 0; axis < declared->rank; axis++)
    bytes *= declared->shape[axis];
  return bytes;
}

Wide field_whole(const gpuprim_field *field, uint64_t index) {
  return field->type == GPUPRIM_FIELD_I128
             ? ((const Wide *)field->values)[index]
             : integer_at(field->type == GPUPRIM_FIELD_I64 ? I64 : U64, field->values, index);
}

double field_real(const gpuprim_field *field, uint64_t index) {
  return field_is_null(field, index)        ? NAN
         : field->type == GPUPRIM_FIELD_F64 ? ((const double *)field->values)[index]
                                            : (double)field_whole(field, index);
}

Status result_create(Result **result) {
  if (!(*result = malloc(sizeof **result)))
    return OUT_OF_MEMORY();
  memset(*result, 0, offsetof(Result, fields[1]));
  return OK;
}

Status result_adopt(Result *result, const Field *declared, const Shape *groups, void *values) {
  assert(result->info.field_count < MOST_FIELDS);
  uint64_t *axes = calloc((groups ? groups->rank : 0) + LENGTH(declared->shape), sizeof *axes);
  if (!axes || !values) {
    free(axes);
    free(values);
    return OUT_OF_MEMORY();
  }
  gpuprim_field field = field_describe(declared, groups, axes);
  char *name = result->names[result->info.field_count];
  *(char *)mempcpy(name, field.name, strnlen(field.name, sizeof(Key) - 1)) = '\0';
  result->bounds[result->info.field_count] = (Bounds){0};
  field.name = name;
  field.values = values;
  result->fields[result->info.field_count++] = field;
  return OK;
}

Status result_add(Result *result, Field declared, void **values) {
  *values = calloc(MAX(field_group_bytes(&declared), 1), 1);
  return result_adopt(result, &declared, NULL, *values);
}

// Negative if the field has no finite real.
static double largest_of(const gpuprim_field *field) {
  double largest = -1;
  for (uint64_t i = 0; field && field->type == GPUPRIM_FIELD_F64 && i < field->length; i++) {
    double size = fabs(((const double *)field->values)[i]);
    largest = isfinite(size) && size > largest ? size : largest;
  }
  return largest;
}

void result_tolerate_relative(Result *result, const char *name, double absolute, double relative) {
  gpuprim_field *field = (gpuprim_field *)result_field(result, name);
  double largest = absolute > 0 || relative > 0 ? largest_of(field) : -1;
  if (largest < 0 || !isfinite(absolute))
    return;
  field->tolerance = absolute + relative * largest;
  result->bounds[field - result->fields].absolute = absolute;
  result->bounds[field - result->fields].relative = relative;
}

void result_tolerate_each(Result *result, const char *name, double *each) {
  gpuprim_field *field = (gpuprim_field *)result_field(result, name);
  result->bounds[field - result->fields].each = each;
  for (uint64_t i = 0; i < field->length; i++)
    field->tolerance = isfinite(each[i]) ? fmax(field->tolerance, each[i]) : field->tolerance;
}

// A single value that is null has a type of its own for that.
void result_set_nulls(Result *result, const char *name, uint8_t *nulls) {
  gpuprim_field *field = (gpuprim_field *)result_field(result, name);
  if (field->rank) {
    field->nulls = nulls;
    return;
  }
  field->type = *nulls ? GPUPRIM_FIELD_NULL : field->type;
  free(nulls);
}

void result_tolerate(Result *result, const char *name, double tolerance) {
  result_tolerate_relative(result, name, tolerance, 0);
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

// `*values` may be NULL.
static Status pick(void **values, size_t each, const uint32_t *groups, uint64_t count) {
  char *picked = *values ? malloc(MAX(count * each, 1)) : NULL;
  if (!picked)
    return *values ? OUT_OF_MEMORY() : OK;
  for (uint64_t i = 0; i < count; i++)
    memcpy(picked + i * each, (const char *)*values + groups[i] * each, each);
  free(*values);
  *values = picked;
  return OK;
}

Status result_pick_groups(Result *result, const uint32_t *groups, uint64_t count) {
  for (size_t i = 0; i < result->info.field_count; i++) {
    gpuprim_field *field = &result->fields[i];
    uint64_t each = field_group_length(field);
    if (!field->group_rank)
      continue;
    TRY(pick((void **)&field->values, each * value_bytes(field->type), groups, count));
    TRY(pick((void **)&field->nulls, each, groups, count));
    TRY(pick((void **)&result->bounds[i].each, each * sizeof(double), groups, count));
    *(uint64_t *)field->axes = *field->shape = count;
    field->length = count * each;
  }
  return OK;
}

const gpuprim_field *result_keys(const Result *result) {
  const gpuprim_field *keys = result_field(result, "keys");
  return keys && keys->group_rank &&
                 (keys->type == GPUPRIM_FIELD_TEXT || keys->meaning == GPUPRIM_MEANS_TIME)
             ? keys
             : NULL;
}

const char *key_text(const gpuprim_field *keys, uint64_t group, Numeral *room) {
  if (keys->type == GPUPRIM_FIELD_TEXT)
    return ((const char *const *)keys->values)[group];
  *room = numeral_of_time(((const int64_t *)keys->values)[group]);
  return room->text;
}

// A caller's struct may be from before it had the member.
#define MEMBER_OR_NULL(field, member)                                                              \
  ((field)->size >= offsetof(gpuprim_field, member) + sizeof(void *) ? (field)->member : NULL)

static const Wide *exact_at(const gpuprim_field *field, uint64_t index) {
  const Wide *exact = MEMBER_OR_NULL(field, exact);
  return exact && exact[index] != NULL_WHOLE ? exact + index : NULL;
}

Numeral field_numeral(const gpuprim_field *field, uint64_t index) {
  const uint8_t *nulls = MEMBER_OR_NULL(field, nulls);
  if (exact_at(field, index))
    return numeral_of_whole(*exact_at(field, index));
  if (field->type == GPUPRIM_FIELD_NULL || (nulls && nulls[index]))
    return (Numeral){"null"};
  if (field->type == GPUPRIM_FIELD_TEXT)
    return (Numeral){"another text"};
  return field->type == GPUPRIM_FIELD_F64 ? numeral_of_real(((const double *)field->values)[index])
                                          : numeral_of_whole(field_whole(field, index));
}

static bool agree(const gpuprim_field *field, const Result *expected, size_t which,
                  uint64_t index) {
  const gpuprim_field *reference = &expected->fields[which];
  const void *got = value_at(field, index), *wanted = value_at(reference, index);
  if (field->type != reference->type ||
      field_is_null(field, index) != field_is_null(reference, index))
    return false;
  const Wide *exact = exact_at(field, index), *wanted_exact = exact_at(reference, index);
  if (reference->tolerance == 0 &&
      (exact && wanted_exact ? *exact != *wanted_exact : exact != wanted_exact))
    return false;
  if (field->type == GPUPRIM_FIELD_TEXT)
    return strcmp(*(const char *const *)got, *(const char *const *)wanted) == 0;
  if (memcmp(got, wanted, value_bytes(field->type)) == 0)
    return true;
  if (field->type != GPUPRIM_FIELD_F64)
    return false;
  double a = *(const double *)got, b = *(const double *)wanted,
         relative = expected->bounds[which].relative;
  double tolerance = expected->bounds[which].each ? expected->bounds[which].each[index]
                     : relative > 0 ? expected->bounds[which].absolute + relative * fabs(b)
                                    : reference->tolerance;
  return (isnan(a) && isnan(b)) || (tolerance > 0 && isfinite(b) && fabs(a - b) <= tolerance);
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
      if (agree(field, reference, i, at))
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
    free((void *)result->fields[i].axes);
    free((void *)result->fields[i].nulls);
    free((void *)result->fields[i].labels);
    free(result->bounds[i].each);
  }
  text_free(&result->mismatch);
  warnings_free(&result->warnings);
  strings_free(&result->files);
  strings_free(&result->checks);
  free(result);
}
