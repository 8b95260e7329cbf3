// [scan]: the running sum of unsigned integers, modulo 2^64. docs/design.md says where this goes.
#include "host/engine/op.h"

static const Option options[] = {{0}};

static Status configure(Job *job, const Config *config) {
  if (*type_name(job->type) != 'u')
    return REFUSE_SECTION(config, "scan", "it adds unsigned integers, not %s",
                          type_name(job->type));
  job->state_bytes = sizeof(uint64_t);
  job->emitted_type = U64;
  return OK;
}

static Status specialise(const Job *job, const Config *config, Launcher *launcher) {
  (void)config;
  Kernel *kernel =
      launcher_add(launcher, job, "scan", (Tuning){.block_threads = 256, .items_per_thread = 1});
  TRY(launcher_build(launcher, job));
  launcher->scratch_bytes = (1 + (size_t)kernel->grid_limit) * sizeof(uint64_t);
  return OK;
}

static Status launch(const Job *job, Launcher *launcher, Batch chunk, CUstream stream) {
  uint64_t blocks = launcher_blocks(launcher->kernels, job, chunk.count, 1);
  for (unsigned is_second = 0; is_second < 2; is_second++)
    TRY(kernel_launch(launcher->kernels, blocks, stream, (void *[]){&chunk, &is_second}));
  return OK;
}

static void reference(const Job *job, Batch chunk) {
  uint64_t *total = chunk.state, *sums = chunk.emitted;
  for (size_t i = 0; i < chunk.count; i++)
    sums[i] = *total += bits_at(job->type, chunk.data, i);
}

static Status finish(const Job *job, const void *state, Result *result) {
  (void)job;
  return result_add_count(result, "total", *(const uint64_t *)state);
}

const Op scan_primitive = {
    .section = {.name = "scan", options},
    .algorithms = (const char *const[]){"auto", NULL},
    .has_plain_launch = true,
    .configure = configure,
    .specialise = specialise,
    .launch = launch,
    .reference = reference,
    .finish = finish,
    .emits = "sums",
};
