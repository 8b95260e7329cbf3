#include "host/tuner/trial.h"

#include "host/custom/outputs.h"
#include "host/engine/array_output.h"
#include "host/engine/op.h"
#include "host/engine/stopwatch.h"

enum { MOST_INPUT_BYTES = 1 << 30, REPEATS = 11, PATIENCE_US = 10000 };

static Status upload(Bench *bench, const Text *elements) {
  TRY(memory_allocate(bench->device, elements->size, &bench->data));
  if (elements->size)
    TRY(CUDA(MemcpyHtoDAsync, device_address(bench->data), elements->data, elements->size, NULL));
  return CUDA(StreamSynchronize, NULL);
}

static Status judge_input(Bench *bench, Plan *on_cpu, Input *input, Text *elements,
                          Emission *emission) {
  size_t size = type_size(on_cpu->job.type), channels = MAX(on_cpu->job.channels, 1);
  TRY(input_load(input, MOST_INPUT_BYTES / size / channels * channels, elements));
  bench->count = elements->size / size;
  TRY(emission_reserve(emission, bench->count));
  TRY(gpuprim_plan_survey(on_cpu, elements->data, bench->count, NULL));
  TRY(gpuprim_plan_update(on_cpu, elements->data, bench->count, NULL));
  TRY(gpuprim_plan_finish(on_cpu, NULL, &bench->reference));
  TRY(emission_fetch(emission, bench->count, NULL));
  bench->emitted = emission->fetched;
  emission->fetched = (Text){0};
  TRY(device_enter(bench->device));
  return device_leave(bench->device, upload(bench, elements));
}

static Status judge_by_cpu(Bench *bench, const Config *config, Input *input) {
  Plan *plan;
  Text elements = {0};
  TRY(gpuprim_plan_create(&plan, config, NULL, input));
  Emission emission = {.accumulator = &plan->accumulator};
  Status status = judge_input(bench, plan, input, &elements, &emission);
  status = plan_destroy(plan, emission_close(&emission, status));
  text_free(&elements);
  return status;
}

// The CPU would take minutes over an integral, and cannot run one in CUDA.
static Status judge_by_defaults(Bench *bench, const Config *config) {
  Config *plain;
  Plan *plan = NULL;
  Status status = config_copy(config, &plain);
  for (size_t i = 0; status == OK && i < TUNING_KEYS; i++)
    status = config_add(plain, &(Heading){&kernel_section, "kernel"},
                        kernel_section.options[i].name, NULL, 0);
  if (status == OK)
    status = gpuprim_config_set(plain, "kernel.tuned", "no");
  if (status == OK)
    status = gpuprim_plan_create(&plan, plain, bench->device, NULL);
  if (status == OK)
    status = gpuprim_plan_run(plan, NULL, NULL, &bench->reference);
  gpuprim_config_destroy(plain);
  bench->judge = "default";
  return plan_destroy(plan, status);
}

static Status adopt_outcomes(Bench *bench, Plan *plan) {
  TRY(plan_enter(plan));
  TRY(device_leave(bench->device, custom_launch(plan, &bench->host, 0, &bench->reference)));
  outcomes_adopt(&bench->host);
  return OK;
}

static Status judge_custom(Bench *bench, const Config *config) {
  bool has_expectations = custom_has_expectations(config);
  bench->judge = has_expectations ? "expect" : "start";
  if (has_expectations)
    return OK;
  Plan *plan;
  TRY(gpuprim_plan_create(&plan, config, bench->device, NULL));
  return plan_destroy(plan, adopt_outcomes(bench, plan));
}

Status bench_open(Bench *bench, Device *device, const Config *config, Input *input) {
  *bench = (Bench){device, .judge = "cpu"};
  const Op *primitive = primitive_of(config_primitive(config)->section);
  return primitive->is_users   ? judge_custom(bench, config)
         : primitive->generate ? OK
         : primitive->run      ? judge_by_defaults(bench, config)
                               : judge_by_cpu(bench, config, input);
}

typedef struct {
  const Bench *bench;
  Stopwatch stopwatch;
} Pass;

static Status pass_once(void *context) {
  Pass *pass = context;
  Plan *plan = pass->stopwatch.plan;
  accumulator_reset(&plan->accumulator);
  TRY(launcher_poison(&plan->launcher, plan->accumulator.state, plan->job.state_bytes));
  TRY(stopwatch_start(&pass->stopwatch));
  TRY(accumulator_add_all(&plan->accumulator, pass->bench->data, pass->bench->count,
                          plan->launcher.stream));
  return stopwatch_stop(&pass->stopwatch);
}

static Status try_on_input(const Bench *bench, Plan *plan, Result **result) {
  Pass pass = {.bench = bench};
  Emission emission = {.accumulator = &plan->accumulator};
  Status status = stopwatch_open(&pass.stopwatch, plan);
  if (status == OK)
    status = emission_reserve(&emission, bench->count);
  if (status == OK)
    status = stopwatch_finish(&pass.stopwatch, REPEATS, pass_once, &pass);
  if (status == OK)
    status = accumulator_finish(&plan->accumulator, plan->launcher.stream, result);
  if (status == OK)
    (*result)->info.kernel_us = pass.stopwatch.microseconds;
  if (status == OK)
    status = gpuprim_result_compare(*result, bench->reference);
  if (status == OK)
    status = emission_fetch(&emission, bench->count, plan->launcher.stream);
  if (status == OK)
    status = emission_compare(&emission, &bench->emitted, 0);
  return stopwatch_close(&pass.stopwatch, emission_close(&emission, status));
}

// A verified run works in smaller chunks, so it is not the one that is timed.
static Status try_by_running(const Bench *bench, Plan *plan, Result **result) {
  gpuprim_run_options options = {sizeof options, .verify = true};
  if (!bench->reference) {
    TRY(gpuprim_plan_run(plan, NULL, &options, result));
    gpuprim_result_destroy(*result);
  }
  TRY(launcher_poison(&plan->launcher, plan->accumulator.state, plan->job.state_bytes));
  options = (gpuprim_run_options){sizeof options, .repeat = REPEATS};
  TRY(gpuprim_plan_run(plan, NULL, &options, result));
  return bench->reference ? gpuprim_result_compare(*result, bench->reference) : OK;
}

static Status try_custom(Bench *bench, Plan *plan, Result **result) {
  TRY(custom_launch(plan, &bench->host, REPEATS, result));
  return outcomes_verify(plan->job.options, &bench->host);
}

static Status measure(Bench *bench, Plan *plan, gpuprim_trial *trial, Result **result) {
  const Op *primitive = plan->job.primitive;
  plan->patience_us = PATIENCE_US;
  TRY(primitive->is_users ? try_custom(bench, plan, result)
      : primitive->run    ? try_by_running(bench, plan, result)
                          : try_on_input(bench, plan, result));
  gpuprim_result_info info = {.size = sizeof info};
  TRY(gpuprim_result_get_info(*result, &info));
  trial->kernel_us = info.kernel_us;
  uint64_t bytes = info.bytes;
  if (bytes && bytes != bench->ceiling_bytes)
    TRY(stopwatch_ceiling(plan, bytes, primitive->generate, REPEATS, &bench->ceiling_us));
  bench->ceiling_bytes = bytes;
  trial->ceiling_us = bytes ? bench->ceiling_us : 0;
  return OK;
}

Status bench_try(Bench *bench, Plan *plan, gpuprim_trial *trial) {
  trial->judge = bench->judge;
  for (size_t i = 0; i < plan->launcher.own_count; i++) {
    const Resources *resources = &plan->launcher.kernels[i].binary.resources;
    trial->registers = MAX(trial->registers, resources->registers);
    trial->spill_bytes += resources->spill_store_bytes;
  }
  Result *result = NULL;
  TRY(plan_enter(plan));
  Status status = device_leave(bench->device, measure(bench, plan, trial, &result));
  gpuprim_result_destroy(result);
  return status;
}

Status bench_close(Bench *bench, Status so_far) {
  gpuprim_result_destroy(bench->reference);
  text_free(&bench->emitted);
  host_free(&bench->host);
  if (bench->data && device_enter_finally(bench->device, &so_far))
    so_far = device_leave(bench->device, memory_free(bench->device, bench->data, so_far));
  *bench = (Bench){0};
  return so_far;
}
