#include "host/custom/outputs.h"

#include "host/expression/operator.h"
#include "host/io/output/array_file.h"

#include <inttypes.h>
#include <math.h>

enum { SHOWN_VALUES = 8 };

void buffers_free(HostBuffers *host) {
  for (size_t i = 0; i < MOST_ARGUMENTS; i++) {
    values_free(&host->initial[i]);
    values_free(&host->final[i]);
    values_free(&host->expected[i]);
  }
}

bool custom_has_expectations(const Config *config) {
  for (const Setting *each = config->settings; each; each = each->next)
    if (each->section == &argument_section && strcmp(each->key, "expect") == 0)
      return true;
  return false;
}

bool buffer_is_fetched(const Custom *custom, size_t index) {
  for (size_t i = 0; i < custom->argument_count; i++)
    if (custom->arguments[i].is_output)
      return custom->arguments[index].is_output;
  return custom->arguments[index].is_buffer;
}

static Scalar value_at(const Values *values, uint64_t i) {
  return scalar_at(values->type, values->elements.data, i);
}

static Status show(const Argument *argument, const Values *final, Result *result) {
  uint64_t count = MIN(final->count, SHOWN_VALUES);
  void *shown;
  TRY(result_add(result, (Field){argument->name, field_type_of(final->type), 1, .shape = {count}},
                 &shown));
  result->fields[result->info.field_count - 1].tolerance = argument->tolerance;
  for (uint64_t i = 0; i < count; i++) {
    if (type_is_real(final->type))
      ((double *)shown)[i] = value_at(final, i).real;
    else
      ((Wide *)shown)[i] = value_at(final, i).whole;
  }
  return OK;
}

Status buffers_show(const Custom *custom, const HostBuffers *host, Result *result) {
  for (size_t i = 0; i < custom->argument_count && result->info.field_count < MOST_FIELDS; i++)
    if (buffer_is_fetched(custom, i))
      TRY(show(&custom->arguments[i], &host->final[i], result));
  return OK;
}

// What is expected is first rounded to the buffer's type, so that text or f64 can describe f32.
static bool agrees(const Values *final, const Values *expected, uint64_t i, double tolerance) {
  Type type = final->type;
  Scalar got = value_at(final, i), wanted = value_at(expected, i);
  if (!type_is_real(type) && !type_is_real(expected->type) &&
      (got.whole == wanted.whole || tolerance == 0))
    return got.whole == wanted.whole;
  double a = scalar_convert(type, F64, got).real;
  double b = scalar_convert(expected->type, F64, wanted).real;
  if (type_is_real(type))
    b = real_from_bits(type, real_to_bits(type, b));
  return a == b || (isnan(a) && isnan(b)) ||
         (isfinite(b) && fabs(a - b) <= tolerance * fmax(1, fabs(b)));
}

static Status compare(const Argument *argument, const Values *final, const Values *expected) {
  if (final->count != expected->count && argument->expect)
    return REFUSE(argument->expect, "it has %" PRIu64 " values, and the buffer %" PRIu64,
                  expected->count, final->count);
  if (final->count != expected->count)
    return FAIL(MISMATCH, "%s changes in length: give the true outputs a save or a tolerance",
                argument->name);
  if (final->type == expected->type &&
      memcmp(text_string(&final->elements), text_string(&expected->elements),
             values_bytes(final)) == 0)
    return OK;
  uint64_t wrong = 0, first = 0;
  for (uint64_t i = 0; i < final->count; i++)
    if (!agrees(final, expected, i, argument->tolerance))
      first = wrong++ ? first : i;
  if (!wrong)
    return OK;
  return FAIL(MISMATCH,
              "verification failed: %s[%" PRIu64 "] is %s, but %s has %s; %" PRIu64 " of %" PRIu64
              " differ",
              argument->name, first, numeral_of(final->type, value_at(final, first)).text,
              argument->expect ? argument->expect->text : "the start",
              numeral_of(expected->type, value_at(expected, first)).text, wrong, final->count);
}

Status buffers_verify(const Custom *custom, HostBuffers *host) {
  for (size_t i = 0; i < custom->argument_count; i++) {
    const Argument *argument = &custom->arguments[i];
    if (argument->expect && !host->expected[i].is_there)
      TRY(argument_load_expected(argument, host->final[i].type, &host->expected[i]));
    if (host->expected[i].is_there)
      TRY(compare(argument, &host->final[i], &host->expected[i]));
  }
  return OK;
}

void buffers_adopt(HostBuffers *host) {
  for (size_t i = 0; i < MOST_ARGUMENTS; i++) {
    values_free(&host->expected[i]);
    host->expected[i] = host->final[i];
    host->final[i] = (Values){0};
  }
}

static bool is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return strcmp(a, b) == 0 || (stat(a, &first) == 0 && stat(b, &second) == 0 &&
                               first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static Status check_nothing_is_lost(const Custom *custom, const Setting *save) {
  for (const Setting *each = custom->config->settings; each; each = each->next)
    if (each != save && each->option && each->option->kind == OPTION_PATH &&
        is_same_file(each->text, save->text))
      return REFUSE(save, "that is also %s.%s, which would be lost: name another file", each->title,
                    each->key);
  return OK;
}

static Status write_temporary(const Custom *custom, const Argument *argument, const Values *final,
                              Output **output) {
  TRY(check_nothing_is_lost(custom, argument->save));
  TRY(output_open(output, argument->save->text, custom->config, NULL));
  ArrayFields fields = {1, .items = {{"values", .type = final->type}}};
  Shape shape = {1, .lengths = {final->count}};
  ArrayFile file = {*output, &fields, .items = &shape};
  Status status = array_file_open(&file);
  if (status == OK)
    status = array_file_write(&file, (Rows){0, final->count, {final->elements.data}});
  return array_file_close(&file, status);
}

Status buffers_save(const Custom *custom, const HostBuffers *host) {
  Output *outputs[MOST_ARGUMENTS] = {0};
  Status status = OK;
  for (size_t i = 0; status == OK && i < custom->argument_count; i++)
    if (custom->arguments[i].save)
      status = write_temporary(custom, &custom->arguments[i], &host->final[i], &outputs[i]);
  for (size_t i = 0; i < custom->argument_count; i++) {
    if (status == OK && outputs[i])
      status = output_commit(outputs[i]);
    output_close(outputs[i]);
  }
  return status;
}
