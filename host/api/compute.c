// The public calls that leave a result's fields in the caller's memory.
#include "host/base/public.h"
#include "host/engine/op.h"
#include "host/engine/plan.h"

#include <math.h>
#include <stdlib.h>

static Status find_slot(const Job *job, const char *name, size_t *slot) {
  REQUIRE(name);
  if (!job->primitive->answer)
    return FAIL(INVALID, "[%s] gives its result only on the host", job->primitive->section.name);
  for (*slot = 0; job->primitive->fields[*slot]; ++*slot)
    if (!(job->absent_fields >> *slot & 1) && strcmp(job->primitive->fields[*slot], name) == 0)
      return OK;
  return FAIL(INVALID, "the result has no field '%s'", name);
}

// "exact_NAME" is the member `exact` of the field NAME. Its values may be NULL.
static Status find_field(const Result *result, const char *name, gpuprim_field *field) {
  static const char prefix[] = "exact_";
  bool is_exact = strncmp(name, prefix, strlen(prefix)) == 0;
  TRY(gpuprim_result_find_field(result, name + (is_exact ? strlen(prefix) : 0), field));
  if (is_exact) {
    field->type = GPUPRIM_FIELD_I128;
    field->values = field->exact;
  }
  field->name = name;
  field->exact = NULL;
  return OK;
}

// From an empty state that claims to have seen something, so that no field is null.
static Status describe(const Job *job, const char *name, gpuprim_field *field) {
  Result *result = NULL;
  void *state = calloc(1, job->state_bytes);
  Status status = state ? result_create(job, MAX(job->channels, 1), &result) : OUT_OF_MEMORY();
  if (status == OK)
    status = job->primitive->finish(job, state, result);
  if (status == OK)
    status = find_field(result, name, field);
  gpuprim_result_destroy(result);
  free(state);
  return status;
}

Status gpuprim_plan_describe_field(const Plan *plan, const char *name, gpuprim_field *field) {
  REQUIRE(plan);
  REQUIRE(field);
  size_t slot;
  gpuprim_field found = {.size = sizeof found};
  TRY(find_slot(&plan->job, name, &slot));
  TRY(describe(&plan->job, name, &found));
  found.name = plan->job.primitive->fields[slot];
  found.values = NULL;
  return copy_sized(field, &found);
}

static Status write_field(const Job *job, const Result *result, const char *name, void *out) {
  gpuprim_field field = {.size = sizeof field};
  TRY(find_field(result, name, &field));
  if (field.type != GPUPRIM_FIELD_NULL && field.values) {
    memcpy(out, field.values, field_bytes(&field));
    return OK;
  }
  gpuprim_field defined = {.size = sizeof defined};
  TRY(describe(job, name, &defined));
  uint64_t words[] = {defined.type == GPUPRIM_FIELD_F64   ? real_to_bits(F64, NAN)
                      : defined.type == GPUPRIM_FIELD_U64 ? UINT64_MAX
                                                          : 0,
                      NULL_HIGH_HALF};
  size_t size = field_bytes(&defined) / defined.length;
  for (uint64_t i = 0; i < defined.length; i++)
    memcpy((char *)out + i * size, words, size);
  return OK;
}

static Status write_on_cpu(Plan *plan, const Answer *answer) {
  const char *const *names = plan->job.primitive->fields;
  Result *result;
  Status status = accumulator_finish(&plan->accumulator, NULL, &result);
  for (size_t slot = 0; status == OK && names[slot]; slot++)
    if (answer->fields[slot])
      status = write_field(&plan->job, result, names[slot], answer->fields[slot]);
  gpuprim_result_destroy(result);
  return status;
}

static Status read_wishes(const Plan *plan, const char *const *names, void *const *outs,
                          size_t count, Answer *answer) {
  REQUIRE(plan);
  REQUIRE(names);
  REQUIRE(outs);
  *answer = (Answer){.state = plan->accumulator.state};
  size_t slot = 0;
  for (size_t i = 0; i < count; i++) {
    TRY(find_slot(&plan->job, names[i], &slot));
    if (!outs[i] || (uintptr_t)outs[i] % sizeof(uint64_t) || answer->fields[slot])
      return FAIL(INVALID, "field '%s' needs one place, aligned to 8 bytes", names[i]);
    answer->fields[slot] = outs[i];
  }
  return count ? OK : FAIL(INVALID, "name at least one field");
}

static Status write_answer(Plan *plan, Answer answer, CUstream stream) {
  if (!plan->device)
    return write_on_cpu(plan, &answer);
  // Only a launch empties a fresh state.
  if (plan->accumulator.fresh)
    TRY(accumulator_add_all(&plan->accumulator, NULL, 0, stream));
  answer.count = plan->accumulator.count;
  return plan->job.primitive->answer(&plan->job, &plan->launcher, answer, stream);
}

Status gpuprim_plan_write_fields(Plan *plan, const char *const *names, void *const *outs,
                                 size_t field_count, void *stream) {
  Answer answer;
  TRY(read_wishes(plan, names, outs, field_count, &answer));
  TRY(plan_enter(plan));
  return device_leave(plan->device, write_answer(plan, answer, stream));
}

static Status check_emitted_wish(const Job *job, const char *const *names, void *const *outs,
                                 size_t count) {
  const char *name = job->primitive->emits;
  bool is_sound = count == 1 && names && *names && strcmp(*names, name) == 0 && outs && *outs &&
                  (uintptr_t)*outs % sizeof(uint64_t) == 0;
  return is_sound ? OK : FAIL(INVALID, "name '%s' alone, with a place aligned to 8 bytes", name);
}

Status gpuprim_plan_compute(Plan *plan, const void *data, uint64_t count, const char *const *names,
                            void *const *outs, size_t field_count, void *stream) {
  Answer answer = {0};
  REQUIRE(plan);
  Accumulator *accumulator = &plan->accumulator;
  bool emits = plan->job.primitive->emits;
  TRY(emits ? check_emitted_wish(&plan->job, names, outs, field_count)
            : read_wishes(plan, names, outs, field_count, &answer));
  accumulator_reset(accumulator);
  TRY(plan_check_data(plan, data, count));
  TRY(plan_enter(plan));
  accumulator->emitted = emits ? outs[0] : NULL;
  accumulator->answer = plan->launcher.answers ? outs[0] : NULL;
  Status status = accumulator_add_all(accumulator, data, count, stream);
  if (status == OK && !accumulator->answer && !emits)
    status = write_answer(plan, answer, stream);
  accumulator->answer = accumulator->emitted = NULL;
  return device_leave(plan->device, status);
}
