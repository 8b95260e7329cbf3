#include "host/tuner/trial.h"

#include "host/custom/outputs.h"
#include "host/engine/feeds.h"
#include "host/engine/op.h"
#include "host/engine/workspace.h"

enum { MOST_INPUT_BYTES = 1 << 30, REPEATS = 11, PATIENCE_US = 10000 };
enum { MOST_CHECKED_ITEMS = 1 << 22 }; // of arrays, for each candidate

static Status run_on(const Bench *bench, Plan *plan, const void *data, gpuprim_run_options options,
                     Result **result) {
  InputFeed files = input_feed(bench->input, false);
  uint64_t count = options.verify ? MIN(bench->count, MOST_CHECKED_ITEMS) : bench->count;
  RangeFeed feed = range_feed(
      data, plan->job.op->reads == READS_INPUT ? count : plan->job.index_count, &bench->shape);
  options.preview = 1;
  return run_plan(plan, bench->input ? &files.feed : &feed.feed, options, result);
}

static Status upload(Bench *bench, const Text *elements) {
  TRY(memory_allocate(bench->device, elements->size, &bench->data));
  return elements->size
             ? memory_put(bench->device, bench->data, elements->data, elements->size, NULL)
             : OK;
}

// Of a large input, the first rows stand for all.
static Status keep_first_rows(Bench *bench, const Job *job, Input *input, uint64_t *most) {
  Shape *shape = &bench->shape;
  input_put_in_order(input);
  TRY(input_feed_measure(job, input, &(gpuprim_run_options){0}));
  TRY(input_feed_shape(job, input, shape));
  uint64_t row = MAX(shape_count(shape, 1), 1);
  if (shape->rank && !shape_is_open(shape) && input->chosen.count != UNKNOWN_COUNT)
    shape->lengths[0] = MIN(shape->lengths[0], MAX(*most / row, 1));
  *most = shape_count(shape, 0);
  return OK;
}

static Status load_input(Bench *bench, Plan *on_cpu, Input *input, Text *elements) {
  size_t size = type_size(on_cpu->job.type), channels = MAX(on_cpu->job.channels, 1);
  uint64_t most = MOST_INPUT_BYTES / size / channels * channels;
  if (input->named || job_has_cells(&on_cpu->job) || on_cpu->job.has_only_boxes) {
    bench->input = input;
    return run_on(bench, on_cpu, NULL, (gpuprim_run_options){0}, &bench->reference);
  }
  if (job_reads_axes(&on_cpu->job))
    TRY(keep_first_rows(bench, &on_cpu->job, input, &most));
  TRY(input_load(input, most, elements));
  bench->count = elements->size / size;
  TRY(run_on(bench, on_cpu, elements->data, (gpuprim_run_options){0}, &bench->reference));
  TRY(device_enter(bench->device));
  return device_leave(bench->device, upload(bench, elements));
}

static Status refer_to_cpu(Bench *bench, const Config *config, Input *input) {
  Plan *plan;
  Text elements = {0};
  TRY(plan_create(&plan, config, NULL, input));
  Status status = plan_destroy(plan, load_input(bench, plan, input, &elements));
  text_free(&elements);
  return status;
}

// The CPU would take minutes over an integral, and cannot run one in CUDA.
static Status refer_to_defaults(Bench *bench, const Config *config) {
  Config *plain;
  Plan *plan = NULL;
  Status status = config_copy(config, &plain);
  for (size_t i = 0; status == OK && i < TUNING_KEYS; i++)
    status = config_add(plain, &(Heading){&kernel_section, "kernel"},
                        kernel_section.options[i].name, NULL, 0);
  if (status == OK)
    status = config_set(plain, "kernel.tuned", "no");
  if (status == OK)
    status = plan_create(&plan, plain, bench->device, NULL);
  if (status == OK && !job_has_arrays(&plan->job)) {
    bench->judge = "default";
    status = run_on(bench, plan, NULL, (gpuprim_run_options){0}, &bench->reference);
  }
  config_destroy(plain);
  return plan_destroy(plan, status);
}

static Status refer_to_buffers(Bench *bench, const Config *config) {
  bool has_expectations = custom_has_expectations(config);
  bench->judge = has_expectations ? "expect" : "start";
  if (has_expectations)
    return OK;
  Plan *plan;
  TRY(plan_create(&plan, config, bench->device, NULL));
  TRY(plan_destroy(plan, custom_launch(plan, &bench->host, 0, &bench->reference)));
  buffers_adopt(&bench->host);
  return OK;
}

Status bench_open(Bench *bench, Device *device, const Config *config, Input *input) {
  *bench = (Bench){device, .judge = "cpu"};
  Reads reads = op_of(config)->reads;
  return reads == READS_ARGUMENTS ? refer_to_buffers(bench, config)
         : reads == READS_INDICES ? refer_to_defaults(bench, config)
                                  : refer_to_cpu(bench, config, input);
}

// A verified run works in smaller chunks, so it is not the one that is timed.
static Status try_built_in(const Bench *bench, Plan *plan, Result **result) {
  if (job_has_arrays(&plan->job)) {
    TRY(run_on(bench, plan, bench->data, (gpuprim_run_options){.verify = true}, result));
    result_destroy(*result);
    *result = NULL;
  }
  TRY(workspace_poison(&plan->launcher, plan->accumulator.state, plan->job.state_bytes));
  TRY(run_on(bench, plan, bench->data, (gpuprim_run_options){.repeat = REPEATS}, result));
  return bench->reference ? result_compare(*result, bench->reference) : OK;
}

static Status try_custom(Bench *bench, Plan *plan, Result **result) {
  TRY(custom_launch(plan, &bench->host, REPEATS, result));
  return buffers_verify(plan->job.options, &bench->host);
}

static Status measure(Bench *bench, Plan *plan, gpuprim_trial *trial, Result **result) {
  Reads reads = plan->job.op->reads;
  plan->patience_us = PATIENCE_US;
  TRY(reads == READS_ARGUMENTS ? try_custom(bench, plan, result)
                               : try_built_in(bench, plan, result));
  trial->kernel_us = (*result)->info.kernel_us;
  uint64_t bytes = (*result)->info.bytes;
  if (bytes && bytes != bench->ceiling_bytes)
    TRY(stopwatch_ceiling(plan, bytes, reads == READS_INDICES, REPEATS, &bench->ceiling_us));
  bench->ceiling_bytes = bytes;
  trial->ceiling_us = bytes ? bench->ceiling_us : 0;
  return OK;
}

Status bench_try(Bench *bench, Plan *plan, gpuprim_trial *trial) {
  trial->judge = bench->judge;
  Result *result = NULL;
  TRY(plan_enter(plan, NULL));
  Status status = device_leave(bench->device, measure(bench, plan, trial, &result));
  result_destroy(result);
  // The kernels of groups are built only by running.
  const Kernel *kernel;
  bool is_helper;
  for (size_t i = 0; (kernel = launcher_kernel(&plan->launcher, i, &is_helper)) && !is_helper;
       i++) {
    trial->registers = MAX(trial->registers, kernel->binary.resources.registers);
    trial->spill_bytes += kernel->binary.resources.spill_store_bytes;
  }
  return status;
}

Status bench_close(Bench *bench, Status so_far) {
  result_destroy(bench->reference);
  buffers_free(&bench->host);
  if (bench->data && device_enter_finally(bench->device, &so_far))
    so_far = device_leave(bench->device, memory_free(bench->device, bench->data, so_far));
  *bench = (Bench){0};
  return so_far;
}
