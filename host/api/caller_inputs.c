#include "host/api/caller_inputs.h"

#include "host/api/api.h"
#include "host/array/broadcast.h"
#include "host/engine/op.h"

Status caller_check_alignment(Type type, const void *elements) {
  return (uintptr_t)elements % type_size(type)
             ? FAIL(INVALID, "%s elements must be aligned to %zu bytes", type_name(type),
                    type_size(type))
             : OK;
}

Status caller_check_one_input(const Job *job) {
  return job_has_operands(job) || job->grouping.kind == BY_OFFSETS
             ? FAIL(INVALID, "the plan reads several arrays: give them by name, as to "
                             "gpuprim_plan_update_inputs")
             : OK;
}

static Status refuse_device(int given, int wanted) {
  return FAIL(INVALID, "the array is on %s%s, but the plan is for %s%s",
              given == GPUPRIM_HOST ? "the CPU" : "GPU ",
              given == GPUPRIM_HOST ? "" : numeral_of_whole(given).text,
              wanted == GPUPRIM_HOST ? "the CPU" : "GPU ",
              wanted == GPUPRIM_HOST ? "" : numeral_of_whole(wanted).text);
}

static Status check_array(const Plan *plan, const gpuprim_array *array, Type type, bool in_order,
                          Array *checked) {
  if (plan->job.op->reads != READS_INPUT)
    return FAIL(INVALID, "[%s] reads no array", plan->job.op->section.name);
  if (array->size < sizeof *array)
    return FAIL(INVALID, "the array's size must be set to sizeof(gpuprim_array)");
  TRY(array_describe(checked, array, type, in_order));
  if (checked->type != type)
    return FAIL(INVALID, "the array holds %s, but the plan is for %s", type_name(checked->type),
                type_name(type));
  int device = plan->device ? plan->device->index : GPUPRIM_HOST;
  return array->device == device ? caller_check_alignment(type, checked->data)
                                 : refuse_device(array->device, device);
}

Status caller_read_array(const Plan *plan, const gpuprim_array *array, CallerArray *read) {
  REQUIRE(plan);
  REQUIRE(array);
  read->described = array;
  read->operands = NULL;
  read->offsets = NULL;
  TRY(caller_check_one_input(&plan->job));
  return check_array(plan, array, plan->job.type, plan->job.needs_order, &read->array);
}

static Status find_array(const gpuprim_inputs *inputs, const char *name,
                         const gpuprim_array **found) {
  *found = NULL;
  for (size_t i = 0; i < inputs->count; i++) {
    if (strcmp(inputs->names[i], name) != 0)
      continue;
    if (*found)
      return FAIL(INVALID, "two arrays are named %s", name);
    *found = array_among(inputs->arrays, i);
  }
  return *found ? OK : FAIL(INVALID, "the plan reads %s, but no array has that name", name);
}

static Status read_named(const Plan *plan, const gpuprim_array *array, const char *name, Type type,
                         bool only_shapes, Array *checked) {
  array_flat(checked, type, NULL, 0);
  Status status = only_shapes
                      ? array_check_shape(array, type, &checked->count)
                      : check_array(plan, array, type,
                                    plan->job.needs_order || job_has_operands(&plan->job), checked);
  return status == OK ? OK : FAIL(status, "%s: %s", name, error_message());
}

static Status read_offsets(const Plan *plan, const gpuprim_inputs *inputs, bool only_shapes,
                           CallerInputs *read) {
  const char *name = plan->job.grouping.setting->text;
  const gpuprim_array *array;
  TRY(find_array(inputs, name, &array));
  TRY(read_named(plan, array, name, plan->job.input.offset_type, only_shapes, &read->offsets));
  read->given.offsets = &read->offsets;
  return array->rank == 1 && array_is_dense(&read->offsets) && read->offsets.count
             ? OK
             : FAIL(INVALID, "%s: offsets are a flat array without gaps, of at least one element",
                    name);
}

static Status broadcast(const Plan *plan, const Shaped *shapes, const void *const *data,
                        CallerInputs *read) {
  const Variables *variables = &plan->job.input.variables;
  TRY(broadcast_shape(shapes, variables->count, &read->shape));
  TRY(broadcast_axes(shapes, variables->count, &read->shape, &read->operands));
  for (unsigned i = 0; i < variables->count; i++)
    read->operands.arrays[i].address = (uintptr_t)data[i];
  broadcast_choose_access(variables, &read->operands);
  read->whole = (gpuprim_array){sizeof read->whole, operands_data(), .rank = (int)read->shape.rank,
                                (const int64_t *)read->shape.lengths};
  array_flat(&read->given.array, plan->job.type, operands_data(), shape_count(&read->shape, 0));
  read->given.described = &read->whole;
  read->given.operands = &read->operands;
  return OK;
}

Status caller_check_inputs(const gpuprim_inputs *inputs) {
  REQUIRE(inputs);
  if (inputs->size < sizeof *inputs)
    return FAIL(INVALID, "the inputs' size must be set to sizeof(gpuprim_inputs)");
  if (inputs->count) {
    REQUIRE(inputs->names);
    REQUIRE(inputs->arrays);
  }
  for (size_t i = 0; i < inputs->count; i++)
    REQUIRE(inputs->names[i]);
  return OK;
}

Status caller_read_inputs(const Plan *plan, const gpuprim_inputs *inputs, bool only_shapes,
                          CallerInputs *read) {
  REQUIRE(plan);
  TRY(caller_check_inputs(inputs));
  const Job *job = &plan->job;
  const Variables *variables = &job->input.variables;
  Shaped shapes[MOST_INPUTS];
  const void *data[MOST_INPUTS];
  if (job->op->reads != READS_INPUT)
    return FAIL(INVALID, "[%s] reads no array", job->op->section.name);
  read->given.operands = NULL;
  read->given.offsets = NULL;
  for (unsigned i = 0; i < variables->count; i++) {
    const gpuprim_array **array = &read->given.described;
    TRY(find_array(inputs, shapes[i].name = variables->names[i], array));
    TRY(read_named(plan, *array, variables->names[i], variables->types[i], only_shapes,
                   &read->given.array));
    array_shape(*array, &shapes[i].shape);
    shapes[i].strides = (*array)->strides;
    data[i] = (*array)->data;
  }
  if (job->grouping.kind == BY_OFFSETS)
    TRY(read_offsets(plan, inputs, only_shapes, read));
  return job_has_operands(job) ? broadcast(plan, shapes, data, read) : OK;
}
