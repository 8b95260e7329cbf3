// [bits]: how often each bit of the elements is set, which shows a sensor's stuck bits.
// docs/extending.md says where this goes.
#include "host/engine/op.h"

static const Option options[] = {{0}};

static size_t bit_count(const Job *job) { return 8 * type_size(job->type); }

static Status configure(Job *job) {
  job->state_bytes = bit_count(job) * sizeof(uint64_t);
  job->fields[0] = (Field){"ones", GPUPRIM_FIELD_U64, 1, .shape = {bit_count(job)}};
  return OK;
}

static Status specialise(const Job *job, Launcher *launcher) {
  launcher_add(launcher, job, "bits", (Tuning){.block_threads = 256, .items_per_thread = 1});
  return launcher_build(launcher, job);
}

static Status launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream) {
  TRY(launcher_clear_state(job, &batch, stream));
  return kernel_launch(launcher->kernels, launcher_blocks(launcher->kernels, job, batch.count, 1),
                       stream, (void *[]){&batch});
}

static Status reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                        uint64_t end) {
  for (uint64_t i = begin; i < end; i++)
    for (size_t bit = 0; bit < bit_count(job); bit++)
      ((uint64_t *)state)[bit] += bits_at(job->type, batch->data, i) >> bit & 1;
  return OK;
}

static void merge(const Job *job, void *state, const void *other) {
  for (size_t bit = 0; bit < bit_count(job); bit++)
    ((uint64_t *)state)[bit] += ((const uint64_t *)other)[bit];
}

static unsigned finish(const Job *job, const Outputs *outputs) {
  for (size_t bit = 0; bit < bit_count(job); bit++)
    output_word(outputs, 0, bit, ((const uint64_t *)outputs->state)[bit]);
  return 0;
}

const Op bits_op = {
    .section = {"bits", options, .is_op = true},
    .algorithms = (const char *const[]){"auto", NULL},
    .configure = configure,
    .specialise = specialise,
    .launch = launch,
    .reference = reference,
    .merge = merge,
    .finish = finish,
};
