#include "host/engine/stages.h"

#include "host/engine/finish.h"

// A kernel reads the values of group 0 even if there is none.
static Status make_room(Accumulator *accumulator, uint64_t groups) {
  Inheritance *inherited = &accumulator->inherited;
  TRY(groups_place_fields(accumulator->job, accumulator->launcher, &inherited->store,
                          MAX(groups, 1), false, &inherited->outputs));
  inherited->groups = groups;
  inherited->is_there = true;
  return OK;
}

static void aim_cpu(const Job *job, const Inheritance *inherited) {
  job->group_values->groups = inherited->groups;
  for (unsigned i = 0; i < job->group_values->count; i++)
    job->group_values->of[i] = inherited->outputs.fields[job->group_value_slots[i]];
}

Status stage_make_room(Plan *plan, uint64_t groups) {
  Job *job = &plan->job;
  TRY(make_room(&plan->accumulator, groups));
  if (!plan->device)
    aim_cpu(job, &plan->accumulator.inherited);
  for (unsigned i = 0; i < job->group_values->count; i++)
    job->code.numbers[i] =
        (uintptr_t)plan->accumulator.inherited.outputs.fields[job->group_value_slots[i]];
  job->code.numbers[job->group_values->count] = groups;
  return OK;
}

Status stage_take_over(Plan *plan, CUstream stream) {
  Shape shape;
  TRY(finish_group_shape(&plan->earlier->accumulator, &shape));
  TRY(stage_make_room(plan, shape_count(&shape, 0)));
  Outputs outputs = plan->accumulator.inherited.outputs;
  return finish_in_place(&plan->earlier->accumulator, &outputs, stream);
}

static Status put_fields(const Accumulator *accumulator, const Outputs *fields, CUstream stream) {
  const Job *job = accumulator->job;
  const Inheritance *inherited = &accumulator->inherited;
  for (size_t slot = 0; inherited->groups && slot < job->slot_count; slot++)
    if (inherited->outputs.fields[slot])
      TRY(memory_put(accumulator_device(accumulator), inherited->outputs.fields[slot],
                     fields->fields[slot],
                     inherited->groups * field_group_bytes(&job->fields[slot]), stream));
  return OK;
}

// The reference measures elements against the backend's group values. Its own may differ in the
// last bit, which would put an element on the other side of a threshold.
Status stage_take_over_fields(Plan *plan, Accumulator *reference, uint64_t groups,
                              const Outputs *fields, Outputs *of_reference) {
  const Job *job = &plan->job;
  TRY(stage_make_room(plan, groups));
  TRY(put_fields(&plan->accumulator, fields, plan->launcher.stream));
  if (!reference)
    return OK;
  for (unsigned i = 0; i < job->group_values->count; i++)
    memcpy(of_reference->fields[job->group_value_slots[i]],
           fields->fields[job->group_value_slots[i]], groups * sizeof(double));
  TRY(make_room(reference, groups));
  aim_cpu(job, &reference->inherited);
  return put_fields(reference, of_reference, NULL);
}

Plan *stage_current(Plan *plan) {
  while (plan->earlier && !plan->accumulator.inherited.is_there)
    plan = plan->earlier;
  return plan;
}

Plan *stage_after(Plan *plan, const Plan *earlier) {
  while (plan->earlier != earlier)
    plan = plan->earlier;
  return plan;
}
