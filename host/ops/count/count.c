// [count]: how many elements satisfy a condition. By groups it is the op `count` of [reduce].
#include "host/ops/count/count.h"

#include "host/ops/reduce/reduce.h"
#include "kernels/common/count.h"

static const Option options[] = {WHERE_OPTION, GROUPING_OPTIONS, {0}};

static Status configure(Job *job) {
  if (!config_find(job->config, "count.where") && job->grouping.kind <= BY_BLOCK)
    return REFUSE_SECTION(job->config, "count", "count what? Add a line such as where = x == 3");
  Reduce *reduce = job->options;
  TRY(loader_open(&reduce->loader, &job->input.variables, job->config, &job->code));
  TRY(loader_add_any(&reduce->loader, job->config));
  reduce_add_value(job, OP_COUNT);
  TRY(reduce_declare(job));
  job->state_bytes = sizeof(uint64_t);
  return OK;
}

static Status specialise(const Job *job, Launcher *launcher) {
  if (!job_is_flat(job))
    return launcher_build(launcher, job);
  // With fewer warps a block, so many would share a counter of schedule/flat.cuh that they could
  // queue.
  Kernel *kernel =
      launcher_add(launcher, job, "count",
                   (Tuning){.block_threads = 1024, .items_per_thread = job_loads(job, 2)});
  kernel_define(kernel, "ALGORITHM", "%d", MAX(job->tuning.algorithm, COUNT_TREE));
  return launcher_build(launcher, job);
}

static Status launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream) {
  if (job->tuning.algorithm == COUNT_GLOBAL_ATOMIC && !launcher->kernels->cooperative)
    TRY(launcher_clear_state(job, &batch, stream));
  Kernel *kernel;
  TRY(launcher_reader(launcher, job, 0, &kernel));
  return kernel_launch(kernel, launcher_meeting_blocks(kernel, job, batch.count), stream,
                       (void *[]){&batch, launcher_numbers(launcher, job)});
}

static Status reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                        uint64_t end) {
  for (Items items; begin < end; begin += MOST_ITEMS) {
    loader_read(&((const Reduce *)job->options)->loader, batch_elements(batch), begin, end, &items);
    *(uint64_t *)state += items.count;
  }
  return OK;
}

void count_merge(const Job *job, void *state, const void *other) {
  (void)job;
  *(uint64_t *)state += *(const uint64_t *)other;
}

unsigned count_finish(const Job *job, const Outputs *outputs) {
  (void)job;
  count_finish_fields(outputs, FIELD_COUNT);
  return 0;
}

Status count_launch_finish(const Job *job, Launcher *launcher, Outputs outputs, CUstream stream) {
  return launcher_finish(launcher, job, 1, stream, (void *[]){&outputs, &(int){FIELD_COUNT}});
}

void count_annotate(const Job *job, const void *state, Result *result) {
  (void)job;
  result->info.left_out = result->info.elements - *(const uint64_t *)state;
}

const Op count_op = {
    .section = {"count", options, .is_op = true},
    .algorithms = (const char *const[]){[COUNT_TREE] = "tree",
                                        [COUNT_BLOCK_ATOMIC] = "block_atomic",
                                        [COUNT_GLOBAL_ATOMIC] = "global_atomic",
                                        NULL},
    .options_bytes = sizeof(Reduce),
    .configure = configure,
    .release = reduce_release,
    .specialise = specialise,
    .launch = launch,
    .reference = reference,
    .merge = count_merge,
    .finish = count_finish,
    .finish_kernel = "count_finish",
    .launch_finish = count_launch_finish,
    .annotate = count_annotate,
    .groups = &reduce_group_op,
    .cells = &reduce_cell_op,
};
