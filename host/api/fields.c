// The public calls that describe a plan's fields.
#include "host/api/fields.h"

#include "host/api/api.h"
#include "host/api/caller_inputs.h"
#include "host/engine/finish.h"
#include "host/engine/op.h"

#include <inttypes.h>

Status field_find_slot(const Job *job, const char *name, size_t *slot) {
  REQUIRE(name);
  for (*slot = 0; *slot < job->slot_count; ++*slot)
    if (job->fields[*slot].name && job->fields[*slot].use == SHOWN &&
        strcmp(job->fields[*slot].name, name) == 0)
      return job->op->launch_finish || job->op->groups
                 ? OK
                 : FAIL(INVALID, "[%s] gives '%s' only on the host", job->op->section.name, name);
  return FAIL(INVALID, "the result has no field '%s'", name);
}

int field_find_array(const Job *job, const char *name) {
  for (unsigned i = 0; name && job->op->reads == READS_INPUT && i < job->arrays.count; i++)
    if (strcmp(job->arrays.items[i].name, name) == 0)
      return (int)i;
  return -1;
}

// For items of that shape, whose lengths become the field's. Without one it has no axes.
static Status describe_array(const Job *job, int which, const Shape *items, uint64_t *axes,
                             gpuprim_field *field) {
  const ArrayFields *arrays = &job->arrays;
  Shape shape = {0};
  if (items && arrays->along.setting) {
    TRY(grouping_axis_layout(&arrays->along, items, &(AxisLayout){0}));
    shape = *items;
  } else if (items) {
    uint64_t count = shape_count(items, 0);
    shape_set(&shape, 1, &(uint64_t){arrays->is_sparse ? MIN(count, arrays->limit) : count});
  }
  gpuprim_field found = field_describe(
      &(Field){arrays->items[which].name, .type = GPUPRIM_FIELD_ELEMENTS}, &shape, axes);
  found.group_rank = 0;
  found.element_type = type_name(arrays->items[which].type);
  return copy_sized(field, &found);
}

Status gpuprim_plan_describe_field(const Plan *plan, const char *name, gpuprim_field *field) {
  REQUIRE(plan);
  REQUIRE(field);
  size_t slot;
  if (field_find_array(&plan->job, name) >= 0)
    return describe_array(&plan->job, field_find_array(&plan->job, name), NULL, NULL, field);
  TRY(field_find_slot(&plan->job, name, &slot));
  Field declared = job_field_for(&plan->job, slot, NULL);
  gpuprim_field found = field_describe(&declared, NULL, (uint64_t[MOST_OWN_RANK]){0});
  found.axes = plan->job.lists.most ? &plan->job.lists.most : plan->job.fields[slot].shape;
  return copy_sized(field, &found);
}

Status field_check_groups_are_counted(const Job *job) {
  return job_finds_groups(job)
             ? REFUSE(job->grouping.setting,
                      "the size of the fields is not known ahead: give `groups`, or use an update")
             : OK;
}

static Status describe_field_of(Plan *plan, const char *name, const gpuprim_array *array,
                                const Array *offsets, gpuprim_field *field) {
  REQUIRE(field);
  const Job *job = &plan->job;
  size_t slot;
  Shape shape;
  Groups groups;
  TRY(array_check_shape(array, job->type, &(uint64_t){0}));
  array_shape(array, &shape);
  if (field_find_array(job, name) >= 0)
    return describe_array(job, field_find_array(job, name), &shape, plan->described_axes, field);
  TRY(field_find_slot(job, name, &slot));
  TRY(field_check_groups_are_counted(job));
  TRY(groups_of(&groups, &job->grouping, &shape));
  if (offsets || job->grouping.count) {
    groups.count = offsets ? offsets->count - 1 : job->grouping.count->value.count;
    shape_set(&groups.shape, 1, &groups.count);
  }
  Field declared = job_field_for(job, slot, &groups);
  if ((Wide)groups.count * field_group_bytes(&declared) > INT64_MAX)
    return FAIL(INVALID, "no memory can hold '%s' for %" PRIu64 " groups", name, groups.count);
  gpuprim_field found = field_describe(&declared, &groups.shape, plan->described_axes);
  return copy_sized(field, &found);
}

Status gpuprim_plan_describe_field_of(Plan *plan, const char *name, const gpuprim_array *array,
                                      gpuprim_field *field) {
  REQUIRE(plan);
  REQUIRE(array);
  TRY(caller_check_one_input(&plan->job));
  return describe_field_of(plan, name, array, NULL, field);
}

Status gpuprim_plan_describe_field_of_inputs(Plan *plan, const char *name,
                                             const gpuprim_inputs *inputs, gpuprim_field *field) {
  CallerInputs checked;
  TRY(caller_read_inputs(plan, inputs, true, &checked));
  return describe_field_of(plan, name, checked.given.described, checked.given.offsets, field);
}

const char *gpuprim_plan_field_name(const Plan *plan, size_t index) {
  const Job *job = plan ? &plan->job : NULL;
  if (!job || job->op->reads != READS_INPUT)
    return NULL;
  for (const Field *field = job->fields; field < job->fields + job->slot_count; field++)
    if (field->name && field->use == SHOWN && !field->exact_of &&
        (job->op->launch_finish || job->op->groups) && !index--)
      return field->name;
  return index < job->arrays.count ? job->arrays.items[index].name : NULL;
}

Status gpuprim_plan_describe_field_so_far(Plan *plan, const char *name, gpuprim_field *field) {
  REQUIRE(plan);
  REQUIRE(field);
  size_t slot;
  Shape shape;
  TRY(field_find_slot(&plan->job, name, &slot));
  TRY(plan_enter(plan, NULL));
  TRY(device_leave(plan->device, finish_group_shape(&plan->accumulator, &shape)));
  gpuprim_field found = field_describe(&plan->job.fields[slot], &shape, plan->described_axes);
  return copy_sized(field, &found);
}
