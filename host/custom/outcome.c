#include "host/custom/outcome.h"

#include "host/output/matrix_file.h"

#include <inttypes.h>
#include <math.h>

enum { SHOWN_VALUES = 8 };

bool custom_has_expectations(const Custom *custom) {
  for (size_t i = 0; i < custom->argument_count; i++)
    if (custom->arguments[i].expect)
      return true;
  return false;
}

bool outcome_is_wanted(const Custom *custom, size_t index) {
  for (size_t i = 0; i < custom->argument_count; i++)
    if (custom->arguments[i].is_output)
      return custom->arguments[index].is_output;
  return custom->arguments[index].is_buffer;
}

static Status show(const Argument *argument, const Text *outcome, Result *result) {
  bool is_real = type_is_real(argument->type);
  uint64_t count = MIN(argument->count, SHOWN_VALUES);
  double reals[SHOWN_VALUES];
  Wide wholes[SHOWN_VALUES];
  for (uint64_t i = 0; i < count; i++) {
    Scalar value = scalar_at(argument->type, outcome->data, i);
    if (is_real)
      reals[i] = value.real;
    else
      wholes[i] = value.whole;
  }
  return result_add(result,
                    (gpuprim_field){.name = argument->name,
                                    .type = is_real ? GPUPRIM_FIELD_F64 : GPUPRIM_FIELD_I128,
                                    .rank = 1,
                                    .shape = {count},
                                    .values = is_real ? (void *)reals : wholes,
                                    .tolerance = argument->tolerance},
                    NULL);
}

Status outcomes_show(const Custom *custom, Result *result) {
  for (size_t i = 0; i < custom->argument_count && result->info.field_count < MOST_FIELDS; i++)
    if (outcome_is_wanted(custom, i))
      TRY(show(&custom->arguments[i], &custom->outcomes[i], result));
  return OK;
}

static double as_real(Type type, Scalar value) {
  return type_is_real(type) ? value.real : (double)value.whole;
}

// What is expected is first rounded to the buffer's type, so that text or f64 can describe f32.
static bool agrees(const Argument *argument, Scalar got, Type wanted_type, Scalar wanted) {
  Type type = argument->type;
  if (!type_is_real(type) && !type_is_real(wanted_type) &&
      (got.whole == wanted.whole || argument->tolerance == 0))
    return got.whole == wanted.whole;
  double a = as_real(type, got), b = as_real(wanted_type, wanted);
  if (type_is_real(type))
    b = real_from_bits(type, real_to_bits(type, b));
  return a == b || (isnan(a) && isnan(b)) ||
         (isfinite(b) && fabs(a - b) <= argument->tolerance * fmax(1, fabs(b)));
}

static Status compare(const Argument *argument, const Text *outcome, Type wanted_type,
                      const Text *wanted, const char *judge) {
  Type type = argument->type;
  if (type == wanted_type && memcmp(text_string(outcome), text_string(wanted), outcome->size) == 0)
    return OK;
  uint64_t wrong = 0, first = 0;
  for (uint64_t i = 0; i < argument->count; i++)
    if (!agrees(argument, scalar_at(type, outcome->data, i), wanted_type,
                scalar_at(wanted_type, wanted->data, i)))
      first = wrong++ ? first : i;
  if (!wrong)
    return OK;
  return FAIL(MISMATCH,
              "verification failed: %s[%" PRIu64 "] is %s, but %s has %s; %" PRIu64 " of %" PRIu64
              " differ",
              argument->name, first, numeral_of(type, scalar_at(type, outcome->data, first)).text,
              judge, numeral_of(wanted_type, scalar_at(wanted_type, wanted->data, first)).text,
              wrong, argument->count);
}

Status outcomes_verify(const Custom *custom) {
  Status status = OK;
  for (size_t i = 0; status == OK && i < custom->argument_count; i++) {
    const Argument *argument = &custom->arguments[i];
    Argument expected = {0};
    if (argument->expect && (status = argument_load_expected(argument, &expected)) == OK)
      status = compare(argument, &custom->outcomes[i], expected.type, &expected.elements,
                       argument->expect->text);
    argument_unload(&expected);
  }
  return status;
}

Status outcomes_compare(const Custom *custom, const Custom *model) {
  for (size_t i = 0; i < custom->argument_count; i++) {
    const Argument *argument = &custom->arguments[i];
    if (!outcome_is_wanted(custom, i))
      continue;
    if (argument->count != model->arguments[i].count)
      return FAIL(
          MISMATCH,
          "%s changes in length, so it cannot be compared: give the true outputs save or tolerance",
          argument->name);
    TRY(compare(argument, &custom->outcomes[i], model->arguments[i].type, &model->outcomes[i],
                "the config as it stands"));
  }
  return OK;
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

static Status write_draft(const Custom *custom, size_t index, Output **output) {
  const Argument *argument = &custom->arguments[index];
  TRY(check_nothing_is_lost(custom, argument->save));
  TRY(gpuprim_output_open(output, argument->save->text, &(Config){0}, NULL));
  MatrixFile file = {*output, argument->type, argument->count, 1, .is_vector = true};
  Status status = matrix_file_open(&file);
  if (status == OK)
    status = matrix_file_write(&file, 0, custom->outcomes[index].data, argument->count);
  return matrix_file_close(&file, status);
}

Status outcomes_save(const Custom *custom) {
  Output *outputs[MOST_ARGUMENTS] = {0};
  Status status = OK;
  for (size_t i = 0; status == OK && i < custom->argument_count; i++)
    if (custom->arguments[i].save)
      status = write_draft(custom, i, &outputs[i]);
  for (size_t i = 0; i < custom->argument_count; i++) {
    if (status == OK && outputs[i])
      status = gpuprim_output_commit(outputs[i]);
    gpuprim_output_close(outputs[i]);
  }
  return status;
}
