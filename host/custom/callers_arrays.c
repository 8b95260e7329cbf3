// Launches a custom kernel on arrays of the caller's.
#include "host/base/names.h"
#include "host/custom/custom.h"
#include "host/engine/op.h"

#include <inttypes.h>

// By the kernel's arguments.
typedef struct {
  bool is_given[MOST_ARGUMENTS];
  uint64_t counts[MOST_ARGUMENTS];
  uint64_t words[MOST_ARGUMENTS]; // a buffer's address, or the bits of a scalar
} Given;

static Status read_buffer(const Plan *plan, const Argument *argument, const gpuprim_array *given,
                          const Array *array) {
  if (given->device != plan->device->index)
    return FAIL(INVALID, "the kernel needs an array on GPU %d", plan->device->index);
  if (argument->type != TYPE_COUNT && array->type != argument->type)
    return FAIL(INVALID, "the array holds %s, but [%s] has %s", type_name(array->type),
                argument->heading->title, type_name(argument->type));
  if (!array_is_dense(array) || (uintptr_t)array->data % type_size(array->type))
    return FAIL(INVALID, "the kernel gets only a pointer, so the array must be aligned, in C order "
                         "and without gaps");
  return OK;
}

static Status read_scalar(const Argument *argument, const gpuprim_array *given, const Array *array,
                          uint64_t *bits) {
  if (given->device != GPUPRIM_HOST || array->count != 1)
    return FAIL(INVALID, "[%s] is one number, which the host must hold", argument->heading->title);
  Scalar value = scalar_at(array->type, array->data, 0);
  return argument_convert(array->type, value, argument->type, bits)
             ? OK
             : FAIL(INVALID, "%s is no %s", numeral_of(array->type, value).text,
                    type_name(argument->type));
}

static Status find_argument(const Custom *custom, const char *name, size_t *index) {
  for (*index = 0; *index < custom->argument_count; ++*index)
    if (strcmp(custom->arguments[*index].name, name) == 0)
      return OK;
  NameSearch search = name_search(name, strlen(name));
  for (*index = 0; *index < custom->argument_count; ++*index)
    if (name_offer(&search, custom->arguments[*index].name))
      return OK;
  return name_unknown(&search, "argument");
}

static Status read_argument(const Plan *plan, const char *name, const gpuprim_array *described,
                            Given *given) {
  const Custom *custom = plan->job.options;
  size_t index;
  Array array;
  TRY(find_argument(custom, name, &index));
  const Argument *argument = &custom->arguments[index];
  if (given->is_given[index])
    return FAIL(INVALID, "two arrays are named %s", name);
  given->is_given[index] = true;
  Status status = array_describe(&array, described, F32, true);
  if (status == OK && argument->is_buffer) {
    given->counts[index] = array.count;
    given->words[index] = (uintptr_t)array.data;
  }
  if (status == OK)
    status = argument->is_buffer ? read_buffer(plan, argument, described, &array)
                                 : read_scalar(argument, described, &array, &given->words[index]);
  return status == OK ? OK : FAIL(status, "%s: %s", name, error_message());
}

// The other arguments and the grid may rely on a count, so another size could run past the end.
static Status check_count(const Argument *argument, const Constants *constants, uint64_t count) {
  Number wanted;
  if (!argument->count || argument->count->value.is_auto)
    return OK;
  TRY(expression_number(argument->count, constants->items, constants->count, &wanted));
  return wanted.is_whole && wanted.whole == count
             ? OK
             : REFUSE(argument->count,
                      "that is %.17g, but the array has %" PRIu64
                      " elements: change it, or write auto for any size",
                      wanted.real, count);
}

static Status load_scalar(const Argument *argument, const Constants *constants, uint64_t *bits,
                          Warnings *warnings) {
  Values values = {0};
  Strings files = {0};
  Status status = argument_load(argument, constants, &values, &files, warnings);
  if (status == OK)
    memcpy(bits, values.elements.data, type_size(values.type));
  values_free(&values);
  strings_free(&files);
  return status;
}

static Status size_launch(Plan *plan, const Given *given, Warnings *warnings) {
  Custom *custom = plan->job.options;
  SizedLaunch *sized = &custom->sized;
  Constants constants = custom->constants;
  *sized = (SizedLaunch){0};
  for (size_t i = 0; i < custom->argument_count; i++)
    if (custom->arguments[i].is_buffer)
      constants_add(&constants, custom->arguments[i].name, "_count",
                    sized->counts[i] = given->counts[i]);
  for (size_t i = 0; i < custom->argument_count; i++)
    TRY(custom->arguments[i].is_buffer
            ? check_count(&custom->arguments[i], &constants, sized->counts[i])
            : load_scalar(&custom->arguments[i], &constants, &sized->scalars[i], warnings));
  TRY(custom_choose_grid(plan, &constants, sized->grid, warnings));
  sized->is_known = true;
  return OK;
}

Status custom_launch_on(Plan *plan, const gpuprim_inputs *inputs, CUstream stream) {
  Custom *custom = plan->job.options;
  Given given = {0};
  for (size_t i = 0; i < inputs->count; i++)
    TRY(read_argument(plan, inputs->names[i], array_among(inputs->arrays, i), &given));
  for (size_t i = 0; i < custom->argument_count; i++)
    if (custom->arguments[i].is_buffer && !given.is_given[i])
      return FAIL(INVALID, "the kernel takes the buffer %s, but no array has that name",
                  custom->arguments[i].name);
  if (!custom->sized.is_known ||
      memcmp(custom->sized.counts, given.counts, sizeof given.counts) != 0) {
    Warnings warnings = {0};
    Status status = size_launch(plan, &given, &warnings);
    warnings_free(&warnings);
    TRY(status);
  }
  void *arguments[MOST_ARGUMENTS];
  for (size_t i = 0; i < custom->argument_count; i++)
    arguments[i] = given.is_given[i] ? &given.words[i] : &custom->sized.scalars[i];
  return kernel_launch_grid(plan->launcher.kernels, custom->sized.grid, stream, arguments);
}
