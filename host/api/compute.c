// The public calls that work on the caller's memory.
#include "host/api/api.h"
#include "host/api/caller_inputs.h"
#include "host/api/fields.h"
#include "host/engine/checks.h"
#include "host/engine/finish.h"
#include "host/engine/op.h"
#include "host/engine/stages.h"

#include <inttypes.h>

Status gpuprim_array_from_dlpack(gpuprim_array *array, const void *tensor) {
  REQUIRE(array);
  REQUIRE(tensor);
  gpuprim_array found;
  TRY(array_from_dlpack(&found, tensor));
  return copy_sized(array, &found);
}

Status gpuprim_plan_reset(Plan *plan) {
  REQUIRE(plan);
  plan_clear(plan);
  return OK;
}

Status gpuprim_plan_reset_on(Plan *plan, void *stream) {
  REQUIRE(plan);
  TRY(plan_enter(plan, stream));
  plan_note_reset(plan);
  plan_clear(plan);
  return device_leave(plan->device, accumulator_clear_now(&plan->accumulator, stream));
}

static Status check_has_state(const Job *job) {
  return job->state_bytes ? OK
                          : FAIL(INVALID, "[%s] has no state: call gpuprim_plan_%s",
                                 job->op->section.name, job_has_arrays(job) ? "generate" : "run");
}

static Status read_flat(const Plan *plan, const void *data, uint64_t count, CallerArray *flat) {
  REQUIRE(plan);
  const Job *job = &plan->job;
  TRY(check_has_state(job));
  TRY(caller_check_one_input(job));
  if (count && job->op->reads == READS_INPUT)
    REQUIRE(data);
  TRY(caller_check_alignment(job->type, data));
  if (count > (UINTPTR_MAX - (uintptr_t)data) / type_size(job->type))
    return FAIL(INVALID, "%" PRIu64 " elements are more than memory can hold", count);
  array_flat(&flat->array, job->type, data, count);
  flat->described = NULL;
  flat->operands = NULL;
  flat->offsets = NULL;
  return OK;
}

// A survey is the pass before the last, if there is one.
static Status add(Plan *plan, bool is_survey, const CallerArray *given, CUstream stream) {
  const Array *array = &given->array;
  if (array->count > UINT64_MAX / type_size(array->type) - plan->accumulator.count)
    return FAIL(INVALID, "%" PRIu64 " more elements are more than a plan can count", array->count);
  TRY(plan_enter(plan, stream));
  unsigned passes = plan->job.passes;
  Status status = plan_check_replays(plan);
  if (status == OK && !(is_survey && passes == 1))
    status = caller_array_add(stage_current(plan), passes - 1 - is_survey, given, stream);
  accumulator_aim(&stage_current(plan)->accumulator, NULL);
  return device_leave(plan->device, status);
}

Status gpuprim_plan_survey(Plan *plan, const void *data, uint64_t count, void *stream) {
  CallerArray array;
  TRY(read_flat(plan, data, count, &array));
  return add(plan, true, &array, stream);
}

Status gpuprim_plan_survey_array(Plan *plan, const gpuprim_array *array, void *stream) {
  CallerArray checked;
  TRY(caller_read_array(plan, array, &checked));
  return add(plan, true, &checked, stream);
}

Status gpuprim_plan_update(Plan *plan, const void *data, uint64_t count, void *stream) {
  CallerArray array;
  TRY(read_flat(plan, data, count, &array));
  return add(plan, false, &array, stream);
}

Status gpuprim_plan_update_array(Plan *plan, const gpuprim_array *array, void *stream) {
  CallerArray checked;
  TRY(caller_read_array(plan, array, &checked));
  return add(plan, false, &checked, stream);
}

Status gpuprim_plan_survey_inputs(Plan *plan, const gpuprim_inputs *inputs, void *stream) {
  CallerInputs checked;
  TRY(caller_read_inputs(plan, inputs, false, &checked));
  return add(plan, true, &checked.given, stream);
}

Status gpuprim_plan_update_inputs(Plan *plan, const gpuprim_inputs *inputs, void *stream) {
  CallerInputs checked;
  TRY(caller_read_inputs(plan, inputs, false, &checked));
  return add(plan, false, &checked.given, stream);
}

Status gpuprim_plan_end_pass(Plan *plan, void *stream, int *needs_another) {
  REQUIRE(plan);
  REQUIRE(needs_another);
  bool goes_on = false;
  *needs_another = 0;
  TRY(plan_enter(plan, stream));
  Plan *current = stage_current(plan);
  Status status = finish_end_pass(&current->accumulator, stream, &goes_on);
  if (status == OK && !goes_on && (goes_on = current != plan))
    status = stage_take_over(stage_after(plan, current), stream);
  TRY(device_leave(plan->device, status));
  *needs_another = goes_on;
  return OK;
}

Status gpuprim_plan_finish(Plan *plan, void *stream, Result **result) {
  REQUIRE(result);
  *result = NULL;
  REQUIRE(plan);
  TRY(check_has_state(&plan->job));
  TRY(finish_check_one_result(&plan->accumulator));
  TRY(plan_enter(plan, stream));
  Status status = finish_to_result(&plan->accumulator, NULL, stream, result);
  if (status == OK)
    status = checks_judge(&plan->job, *result);
  return result_keep_if_sound(result, device_leave(plan->device, status));
}

Status gpuprim_plan_generate(Plan *plan, uint64_t first, uint64_t count, void *out, void *stream) {
  REQUIRE(plan);
  REQUIRE(out);
  const Job *job = &plan->job;
  if (job->op->reads != READS_INDICES || !job_has_arrays(job))
    return FAIL(INVALID, "[%s] generates nothing", job->op->section.name);
  TRY(caller_check_alignment(job->type, out));
  if (first > job->index_count || count > job->index_count - first || count > BATCH_MAX_COUNT)
    return FAIL(INVALID, "the plan has %" PRIu64 " %s, and one call makes at most 2^31",
                job->index_count, job->arrays.items->name);
  TRY(plan_enter(plan, stream));
  return device_leave(plan->device,
                      accumulator_generate(&plan->accumulator, first, count, out, stream));
}

// The fields that a caller wants, and where.
typedef struct {
  const char *const *names;
  void *const *outs;
  size_t count;
} Request;

static Status read_place(const Job *job, int which, void *out, Places *places) {
  const ArrayField *field = &job->arrays.items[which];
  if (!out || places->arrays[which])
    return FAIL(INVALID, "field '%s' needs one place", field->name);
  places->arrays[which] = out;
  return caller_check_alignment(field->type, out);
}

// `outputs` is NULL if the call takes only arrays, and `places` if it takes none.
static Status read_request(const Job *job, Request request, Outputs *outputs, Places *places) {
  REQUIRE(request.names);
  REQUIRE(request.outs);
  for (size_t i = 0, slot = 0; i < request.count; i++) {
    int which = field_find_array(job, request.names[i]);
    if (which >= 0 && !places)
      return FAIL(INVALID, "'%s' is written as it is made: call gpuprim_plan_place_arrays first",
                  request.names[i]);
    if (which >= 0) {
      TRY(read_place(job, which, request.outs[i], places));
      continue;
    }
    REQUIRE(request.names[i]);
    if (!outputs)
      return FAIL(INVALID, "[%s] has no array '%s'", job->op->section.name, request.names[i]);
    TRY(field_find_slot(job, request.names[i], &slot));
    if (!request.outs[i] || (uintptr_t)request.outs[i] % sizeof(uint64_t) || outputs->fields[slot])
      return FAIL(INVALID, "field '%s' needs one place, aligned to 8 bytes", request.names[i]);
    outputs->fields[slot] = request.outs[i];
  }
  return request.count ? OK : FAIL(INVALID, "name at least one field");
}

Status gpuprim_plan_write_fields(Plan *plan, const char *const *names, void *const *outs,
                                 size_t field_count, void *stream) {
  REQUIRE(plan);
  Outputs outputs = {0};
  TRY(read_request(&plan->job, (Request){names, outs, field_count}, &outputs, NULL));
  TRY(plan_enter(plan, stream));
  return device_leave(plan->device, finish_in_place(&plan->accumulator, &outputs, stream));
}

Status gpuprim_plan_place_arrays(Plan *plan, const char *const *names, void *const *outs,
                                 size_t array_count, void *stream) {
  REQUIRE(plan);
  Places places = {0};
  TRY(read_request(&plan->job, (Request){names, outs, array_count}, NULL, &places));
  TRY(plan_enter(plan, stream));
  return device_leave(plan->device, accumulator_place(&plan->accumulator, places, stream));
}

static Status the_one_array(const void *context, size_t index, CallerArray *given) {
  (void)index;
  *given = *(const CallerArray *)context;
  return OK;
}

static Status compute(Plan *plan, const CallerArray *given, Request request, CUstream stream) {
  const Array *array = &given->array;
  Outputs outputs = {0};
  Places places = {0};
  TRY(read_request(&plan->job, request, &outputs, &places));
  TRY(field_check_groups_are_counted(&plan->job));
  TRY(plan_enter(plan, stream));
  plan_note_reset(plan);
  if (!job_is_flat(&plan->job))
    return device_leave(plan->device,
                        caller_arrays_compute(plan, the_one_array, given, 1, &outputs, stream));
  Accumulator *accumulator = &plan->accumulator;
  accumulator_clear(accumulator);
  accumulator_aim(accumulator, given->operands);
  accumulator->places = places;
  for (size_t slot = 0; plan->launcher.finishes && slot < plan->job.slot_count; slot++)
    accumulator->result = outputs.fields[slot] ? outputs.fields[slot] : accumulator->result;
  Status status = caller_array_set_shape(plan, given, true);
  for (unsigned pass = 0; status == OK && pass < plan->job.passes; pass++)
    status = accumulator_add_array(accumulator, pass, array, stream);
  if (status == OK && !accumulator->result)
    status = finish_in_place(accumulator, &outputs, stream);
  accumulator->result = NULL;
  accumulator->places = (Places){0};
  return device_leave(plan->device, status);
}

Status gpuprim_plan_compute(Plan *plan, const void *data, uint64_t count, const char *const *names,
                            void *const *outs, size_t field_count, void *stream) {
  CallerArray array;
  TRY(read_flat(plan, data, count, &array));
  return compute(plan, &array, (Request){names, outs, field_count}, stream);
}

Status gpuprim_plan_compute_array(Plan *plan, const gpuprim_array *array, const char *const *names,
                                  void *const *outs, size_t field_count, void *stream) {
  CallerArray checked;
  TRY(caller_read_array(plan, array, &checked));
  return compute(plan, &checked, (Request){names, outs, field_count}, stream);
}

Status gpuprim_plan_compute_inputs(Plan *plan, const gpuprim_inputs *inputs,
                                   const char *const *names, void *const *outs, size_t field_count,
                                   void *stream) {
  CallerInputs checked;
  TRY(caller_read_inputs(plan, inputs, false, &checked));
  Status status = compute(plan, &checked.given, (Request){names, outs, field_count}, stream);
  accumulator_aim(&plan->accumulator, NULL);
  return status;
}

typedef struct {
  const Plan *plan;
  const gpuprim_array *arrays;
} ArrayList;

static Status listed_array(const void *context, size_t index, CallerArray *given) {
  const ArrayList *list = context;
  return caller_read_array(list->plan, array_among(list->arrays, index), given);
}

// Each array's fields follow those of the one before.
static Status compute_in_turn(Plan *plan, const ArrayList *list, size_t count, Outputs outputs,
                              CUstream stream) {
  const Job *job = &plan->job;
  for (size_t i = 0; i < count; i++) {
    CallerArray given;
    Outputs own = outputs;
    Status status = listed_array(list, i, &given);
    if (status == OK)
      status = caller_arrays_compute(plan, the_one_array, &given, 1, &own, stream);
    if (status != OK)
      return FAIL(status, "array %zu: %s", i, error_message());
    for (size_t slot = 0; slot < job->slot_count; slot++)
      if (outputs.fields[slot])
        outputs.fields[slot] =
            (char *)outputs.fields[slot] +
            plan->accumulator.grouped.groups * field_group_bytes(&job->fields[slot]);
  }
  return OK;
}

Status gpuprim_plan_compute_each(Plan *plan, const gpuprim_array *arrays, size_t array_count,
                                 const char *const *names, void *const *outs, size_t field_count,
                                 void *stream) {
  REQUIRE(plan);
  const Job *job = &plan->job;
  if (!job->op->groups || job->channels > 1 || (job_has_cells(job) && array_count > 1))
    return FAIL(INVALID, "[%s] takes one array at a time%s", job->op->section.name,
                job->channels > 1    ? " if it has channels"
                : job_has_cells(job) ? " if it has keys or weights"
                                     : "");
  TRY(field_check_groups_are_counted(job));
  if (!array_count)
    return OK;
  REQUIRE(arrays);
  Outputs outputs = {0};
  TRY(read_request(job, (Request){names, outs, field_count}, &outputs, NULL));
  TRY(plan_enter(plan, stream));
  ArrayList list = {plan, arrays};
  return device_leave(plan->device, job_takes_arrays_singly(job)
                                        ? compute_in_turn(plan, &list, array_count, outputs, stream)
                                        : caller_arrays_compute(plan, listed_array, &list,
                                                                array_count, &outputs, stream));
}
