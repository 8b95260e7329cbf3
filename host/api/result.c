#include "host/array/result.h"

#include "host/api/api.h"
#include "host/base/time.h"

#include <inttypes.h>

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

Status gpuprim_result_get_check(const Result *result, size_t index, gpuprim_check *check) {
  REQUIRE(result);
  REQUIRE(check);
  if (index >= result->info.check_count)
    return FAIL(INVALID, "no check %zu: the result has %zu", index, result->info.check_count);
  char *const *texts = result->checks.items + 3 * index;
  return copy_sized(check,
                    &(gpuprim_check){sizeof *check, texts[0], texts[1], !*texts[2], texts[2]});
}

Status gpuprim_time_format(int64_t nanoseconds, char text[GPUPRIM_NUMBER_BYTES]) {
  REQUIRE(text);
  Numeral numeral = numeral_of_time(nanoseconds);
  memcpy(text, numeral.text, strlen(numeral.text) + 1);
  return OK;
}

Status gpuprim_field_format(const gpuprim_field *field, uint64_t index,
                            char text[GPUPRIM_NUMBER_BYTES]) {
  REQUIRE(field);
  REQUIRE(text);
  if (index >= field->length)
    return FAIL(INVALID, "no value %" PRIu64 ": the field has %" PRIu64, index, field->length);
  if (field->type == GPUPRIM_FIELD_TEXT)
    return FAIL(INVALID, "'%s' holds text, which needs no formatting", field->name);
  Numeral numeral = field_numeral(field, index);
  memcpy(text, numeral.text, strlen(numeral.text) + 1);
  return OK;
}

Status gpuprim_result_compare(const Result *result, const Result *reference) {
  REQUIRE(result);
  REQUIRE(reference);
  return result_compare(result, reference);
}

void gpuprim_result_destroy(Result *result) { result_destroy(result); }
