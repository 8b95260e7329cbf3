// [scan]: the running sum of unsigned integers, modulo 2^64. docs/extending.md says where this
// goes.
#include "host/engine/op.h"

static const Option options[] = {{0}};

static Status configure(Job *job) {
  if (*type_name(job->type) != 'u')
    return REFUSE_SECTION(job->config, "scan", "it adds unsigned integers, not %s",
                          type_name(job->type));
  job->state_bytes = sizeof(uint64_t);
  job->fields[0] = (Field){"total", .type = GPUPRIM_FIELD_U64};
  job->array = (ArrayField){"sums", .type = U64};
  return OK;
}

static Status specialise(const Job *job, Launcher *launcher) {
  launcher_add(launcher, job, "scan", (Tuning){.block_threads = 256, .items_per_thread = 1});
  return launcher_build(launcher, job);
}

static size_t scratch_bytes(const Job *job, const Launcher *launcher, uint64_t count) {
  uint64_t blocks = launcher_blocks(launcher->kernels, job, count, 1);
  return (1 + kernel_grid(launcher->kernels, blocks)) * sizeof(uint64_t);
}

static Status launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream) {
  uint64_t blocks = launcher_blocks(launcher->kernels, job, batch.count, 1);
  for (unsigned is_second = 0; is_second < 2; is_second++)
    TRY(kernel_launch(launcher->kernels, blocks, stream, (void *[]){&batch, &is_second}));
  return OK;
}

static Status reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                        uint64_t end) {
  uint64_t *total = state, *sums = batch->out;
  for (uint64_t i = begin; i < end; i++)
    sums[i] = *total += bits_at(job->type, batch->data, i);
  return OK;
}

static unsigned finish(const Job *job, const Outputs *outputs) {
  (void)job;
  output_word(outputs, 0, 0, *(const uint64_t *)outputs->state);
  return 0;
}

const Op scan_op = {
    .section = {"scan", options, .is_op = true},
    .algorithms = (const char *const[]){"auto", NULL},
    .configure = configure,
    .specialise = specialise,
    .scratch_bytes = scratch_bytes,
    .launch = launch,
    .reference = reference,
    .finish = finish,
};
