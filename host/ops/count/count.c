// [count]: how many elements satisfy a condition.
#include "kernels/common/count.h"
#include "host/engine/op.h"
#include "host/expression/selection.h"

static const Option options[] = {WHERE_OPTION, {0}};

static Status configure(Job *job, const Config *config) {
  const Setting *where = config_find(config, "count.where");
  if (!where)
    return REFUSE_SECTION(config, "count", "count what? Add a line such as where = x == 3");
  job->state_bytes = sizeof(uint64_t);
  return selection_parse(job->options, job->type, where, NULL);
}

static void release(Job *job) { selection_free(job->options); }

static Status specialise(const Job *job, const Config *config, Launcher *launcher) {
  (void)config;
  // With fewer warps a block, so many would share a counter of schedule/flat.cuh that they could
  // queue.
  Kernel *kernel =
      launcher_add(launcher, job, "count", (Tuning){.block_threads = 1024, .items_per_thread = 2});
  kernel_define(kernel, "ALGORITHM", "%d", MAX(job->tuning.algorithm, COUNT_TREE));
  selection_define(job->options, kernel);
  return launcher_build(launcher, job);
}

static Status launch(const Job *job, Launcher *launcher, Batch chunk, CUstream stream) {
  if (job->tuning.algorithm == COUNT_GLOBAL_ATOMIC && !launcher->kernels->cooperative)
    TRY(launcher_clear_state(job, &chunk, stream));
  return kernel_launch(launcher->kernels,
                       launcher_meeting_blocks(launcher->kernels, job, chunk.count), stream,
                       (void *[]){&chunk});
}

static void reference(const Job *job, Batch chunk) {
  uint64_t matches = 0;
  Scalar value;
  for (size_t i = 0; i < chunk.count; i++)
    matches += selection_take(job->options, chunk.data, i, &value);
  *(uint64_t *)chunk.state += matches;
}

static void merge(const Job *job, void *state, const void *other) {
  (void)job;
  *(uint64_t *)state += *(const uint64_t *)other;
}

static Status finish(const Job *job, const void *state, Result *result) {
  (void)job;
  result->info.left_out = result->info.elements - *(const uint64_t *)state;
  return result_add_count(result, "count", *(const uint64_t *)state);
}

static Status write_count(const Job *job, Launcher *launcher, Answer answer, CUstream stream) {
  return launcher_answer(launcher, job, 1, stream, (void *[]){&answer});
}

const Op count_primitive = {
    .section = {.name = "count", options},
    .algorithms = (const char *const[]){[COUNT_TREE] = "tree",
                                        [COUNT_BLOCK_ATOMIC] = "block_atomic",
                                        [COUNT_GLOBAL_ATOMIC] = "global_atomic",
                                        NULL},
    .options_bytes = sizeof(Selection),
    .configure = configure,
    .release = release,
    .specialise = specialise,
    .launch = launch,
    .reference = reference,
    .merge = merge,
    .finish = finish,
    .fields = (const char *const[]){"count", NULL},
    .answer = write_count,
    .answer_kernel = "count_finish",
};
