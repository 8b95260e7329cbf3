#include "host/engine/caller_arrays.h"

#include "host/array/offsets.h"
#include "host/engine/finish.h"
#include "host/engine/stages.h"
#include "host/io/input_shape.h"

Status caller_array_shape(const Plan *plan, const CallerArray *given, Shape *shape) {
  if (!given->described)
    return input_shape_of_flat(given->array.count, plan->config, shape);
  array_shape(given->described, shape);
  return OK;
}

// Updates are joined along their first axis.
Status caller_array_set_shape(Plan *plan, const CallerArray *given, bool is_only_call) {
  Shape shape;
  if (!plan->job.arrays.along.setting)
    return OK;
  TRY(given->described || is_only_call ? caller_array_shape(plan, given, &shape)
                                       : input_shape_of_flat(UNKNOWN_COUNT, plan->config, &shape));
  if (!is_only_call && given->described && shape.rank && given->array.count)
    shape.lengths[0] = OPEN_LENGTH;
  return accumulator_set_shape(&plan->accumulator, &shape);
}

// On a device they are not looked at, since that would wait.
Status caller_array_aim(Plan *plan, const CallerArray *given, bool is_only_call, CUstream stream) {
  const Job *job = &plan->job;
  const Array *offsets = given->offsets;
  Keyed *keyed = &plan->accumulator.keyed;
  accumulator_aim(&plan->accumulator, given->operands);
  if (!offsets || keyed->offset_count)
    return OK;
  if (!plan->device || !offsets->count || offsets->count > INT32_MAX)
    TRY(offsets_check(job->grouping.setting, offsets->type, offsets->data, offsets->count,
                      is_only_call ? given->array.count : UINT64_MAX));
  return keyed_set_offsets(keyed, offsets->data, offsets->count,
                           is_only_call ? OFFSETS_FOR_ONE_CALL : OFFSETS_ON_BACKEND, stream);
}

static Status add_view(Plan *plan, size_t index, const CallerArray *given, CUstream stream) {
  const Array *array = &given->array;
  View view =
      array_view(given->described ? given->described : &(gpuprim_array){.data = array->data},
                 array->type, array->count);
  Accumulator *accumulator = &plan->accumulator;
  TRY(accumulator_add_view(accumulator, index, view, array->count, stream));
  if (!search_is_used(&accumulator->search))
    return OK;
  accumulator->position -= array->count;
  return accumulator_add_array(accumulator, plan->job.passes, array, stream);
}

// The first update shows whether more can follow.
static void expect_search(Plan *plan, const CallerArray *given) {
  const Grouped *grouped = &plan->accumulator.grouped;
  bool is_all = grouped_array_count(grouped) && !grouped->is_open_ended &&
                grouped->elements == given->array.count;
  if (!plan->accumulator.search.is_expected)
    search_expect(&plan->accumulator.search,
                  (Outlook){is_all ? grouped->elements : UNKNOWN_COUNT, .is_at_hand = is_all,
                            .most_bytes = config_count(plan->config, "input.chunk", 0)});
}

// An array that is at hand whole is gone over as often as its quantiles need.
static Status finish_search(Plan *plan, const CallerArray *given, CUstream stream) {
  Accumulator *accumulator = &plan->accumulator;
  while (search_is_used(&accumulator->search) && accumulator->search.outlook.is_at_hand) {
    bool goes_on;
    TRY(search_end_pass(&accumulator->search, stream, &goes_on));
    if (!goes_on)
      break;
    accumulator->position = 0;
    TRY(accumulator_add_array(accumulator, plan->job.passes, &given->array, stream));
  }
  return OK;
}

// More updates may follow, so a first axis that is reduced stays open.
static Status expect_updates(Plan *plan, const CallerArray *given) {
  Grouped *grouped = &plan->accumulator.grouped;
  Shape shape;
  if (given->described)
    array_shape(given->described, &shape);
  else
    TRY(input_shape_of_flat(UNKNOWN_COUNT, plan->config, &shape));
  bool may_grow = shape.rank && grouping_reduces_first_axis(&plan->job.grouping, shape.rank);
  if (given->described && may_grow)
    shape.lengths[0] = OPEN_LENGTH;
  if (shape_is_open(&shape) && !may_grow)
    return FAIL(
        INVALID,
        "the number of groups is not known: give input.shape in full, or update with an array");
  TRY(plan_expect(plan, &shape));
  Status status = grouped_place_fields(grouped, NULL);
  if (status != OK)
    grouped_clear(grouped);
  return status;
}

static Status check_joins(const Accumulator *accumulator, const CallerArray *given) {
  const Grouped *grouped = &accumulator->grouped;
  Shape so_far, next;
  if (!given->described)
    return OK;
  grouped_shape(grouped, grouped_array(grouped, 0), &so_far);
  array_shape(given->described, &next);
  if (!grouped->is_open_ended)
    return FAIL(INVALID, "a further array would add groups, since the first axis is not reduced: "
                         "reset the plan first");
  if (!shapes_match(&so_far, &next, 1) ||
      (grouped->elements && accumulator->position % shape_count(&so_far, 1)))
    return FAIL(INVALID, "an array of the shape %s cannot follow those of the shape %s",
                shape_text(&next).text, shape_text(&so_far).text);
  return OK;
}

Status caller_array_add(Plan *plan, unsigned pass, const CallerArray *given, CUstream stream) {
  Accumulator *accumulator = &plan->accumulator;
  const Job *job = &plan->job;
  if (finish_result_count(accumulator) > 1 ||
      (!job_needs_shape(job) && accumulator_has_groups(accumulator)))
    return FAIL(INVALID, "an update cannot follow a call for several arrays: reset the plan first");
  if (accumulator->grouped.is_callers)
    return FAIL(INVALID,
                "an update cannot follow a compute call with groups: reset the plan first");
  TRY(caller_array_set_shape(plan, given, false));
  TRY(caller_array_aim(plan, given, false, stream));
  if (pass + 1 < job->passes)
    return accumulator_add_array(accumulator, pass, &given->array, stream);
  if (accumulator->search.passes)
    return search_is_over(&accumulator->search)
               ? FAIL(INVALID, "the quantiles have had their last pass: reset the plan first")
               : accumulator_add_array(accumulator, job->passes, &given->array, stream);
  // Without axes, arrays of any shapes can follow one another.
  CallerArray joined = {.described = job_has_axes(job) ? given->described : NULL};
  if (job_needs_shape(job))
    TRY(accumulator_has_groups(accumulator) ? check_joins(accumulator, &joined)
                                            : expect_updates(plan, &joined));
  expect_search(plan, given);
  if (!joined.described || job_has_cells(job)) {
    TRY(accumulator_add_array(accumulator, pass, &given->array, stream));
  } else {
    TRY(add_view(plan, 0, given, stream));
    TRY(grouped_flush(&accumulator->grouped, stream));
  }
  return finish_search(plan, given, stream);
}

static Status expect_all(Plan *plan, CallerArrays *arrays, const void *context, size_t count) {
  for (size_t i = 0; i < count; i++) {
    CallerArray given;
    Shape shape;
    Status status = arrays(context, i, &given);
    if (status == OK)
      status = caller_array_shape(plan, &given, &shape);
    if (status == OK)
      status = plan_expect(plan, &shape);
    if (status != OK) {
      grouped_clear(&plan->accumulator.grouped);
      return count > 1 ? FAIL(status, "array %zu: %s", i, error_message()) : status;
    }
  }
  return OK;
}

static Status compute_earlier(Plan *plan, CallerArrays *arrays, const void *context, size_t count,
                              CUstream stream) {
  const Job *job = &plan->job;
  CallerArray first;
  TRY(arrays(context, 0, &first));
  TRY(stage_make_room(plan, first.offsets         ? MAX(first.offsets->count, 1) - 1
                            : job->grouping.count ? job->grouping.count->value.count
                                                  : plan->accumulator.grouped.groups));
  Outputs outputs = plan->accumulator.inherited.outputs;
  Status status = caller_arrays_compute(plan->earlier, arrays, context, count, &outputs, stream);
  accumulator_aim(&plan->earlier->accumulator, NULL);
  return status;
}

Status caller_arrays_compute(Plan *plan, CallerArrays *arrays, const void *context, size_t count,
                             Outputs *outputs, CUstream stream) {
  Accumulator *accumulator = &plan->accumulator;
  accumulator_clear(accumulator);
  const Job *job = &plan->job;
  if (!job_has_cells(job) || job_has_axes(job))
    TRY(expect_all(plan, arrays, context, count));
  if (!job_has_cells(job))
    TRY(grouped_place_fields(&accumulator->grouped, outputs));
  if (plan->earlier)
    TRY(compute_earlier(plan, arrays, context, count, stream));
  for (unsigned pass = 0; pass < plan->job.passes; pass++)
    for (size_t i = 0; i < count; i++) {
      CallerArray given;
      TRY(arrays(context, i, &given));
      TRY(caller_array_aim(plan, &given, true, stream));
      search_expect(&accumulator->search, (Outlook){given.array.count, .is_at_hand = true});
      TRY(pass + 1 < job->passes || job_has_cells(job)
              ? accumulator_add_array(accumulator, pass, &given.array, stream)
              : add_view(plan, i, &given, stream));
      TRY(finish_search(plan, &given, stream));
    }
  if (job_has_cells(job)) {
    Status status = finish_in_place(accumulator, outputs, stream);
    // The caller's offsets may be gone by the time of a later call.
    accumulator->grouped.is_callers = job->grouping.kind == BY_OFFSETS;
    return status;
  }
  TRY(grouped_flush(&accumulator->grouped, stream));
  TRY(finish_write_others(accumulator, &accumulator->grouped.outputs, stream));
  TRY(grouped_derive(&accumulator->grouped, stream));
  for (size_t slot = 0; slot < job->slot_count; slot++)
    if (!plan->job.fields[slot].is_shared)
      outputs->fields[slot] = NULL;
  return finish_in_place(accumulator, outputs, stream);
}
