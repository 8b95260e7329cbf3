// [histogram]: integers counted into the bin of their value.
#include "kernels/histogram.h"
#include "host/primitives/primitive.h"

typedef struct {
  unsigned bins;
} Histogram;

static const Option options[] = {
    {"bins", OPTION_COUNT, "how many bins; value v goes to bin v", .least = 1, .most = 1 << 26},
    {0},
};

static Status configure(Job *job, const Config *config) {
  Histogram *histogram = job->options;
  histogram->bins = (unsigned)config_count(config, "histogram.bins", 0);
  if (!histogram->bins)
    return REFUSE_SECTION(config, "histogram", "how many bins? Add a line such as bins = 256");
  if (type_is_real(job->type))
    return REFUSE_SECTION(config, "histogram", "the input is %s, but only integers can be binned",
                          type_name(job->type));
  job->state_bytes = (histogram->bins + EXTRA_SLOTS) * sizeof(uint64_t);
  return OK;
}

static Status specialise(const Job *job, const Config *config, Launcher *launcher) {
  const Histogram *histogram = job->options;
  const Device *device = launcher->device;
  unsigned copy_bytes = (histogram->bins + EXTRA_SLOTS) * sizeof(uint32_t);
  if (copy_bytes > (unsigned)device->shared_per_block)
    return REFUSE(config_find(config, "histogram.bins"), "the shared memory of %s holds %d at most",
                  device->name, device->shared_per_block / 4 - EXTRA_SLOTS);
  Kernel *kernel = launcher_add(launcher, job, "histogram",
                                (Tuning){.block_threads = 1024, .items_per_thread = 4});
  // Copies must not crowd out the 1,024 threads that a multiprocessor needs to keep memory busy.
  unsigned budget = (unsigned)device->shared_per_block / 1024 * kernel->block_threads, copies = 32;
  while (copies > 1 && copies * copy_bytes > budget)
    copies /= 2;
  kernel->shared_bytes = copies * copy_bytes;
  kernel_define(kernel, "BINS", "%u", histogram->bins);
  kernel_define(kernel, "COPIES", "%u", copies);
  return kernel_build(kernel, device);
}

static Status launch(const Job *job, Launcher *launcher, Chunk chunk, CUstream stream) {
  if (!launcher->kernels->cooperative)
    TRY(launcher_clear_state(job, &chunk, stream));
  return kernel_launch(launcher->kernels,
                       launcher_blocks(launcher, job, chunk.count, launcher->items_per_thread),
                       stream, (void *[]){&chunk});
}

static void reference(const Job *job, Chunk chunk) {
  const unsigned bins = ((const Histogram *)job->options)->bins;
  uint64_t *counts = chunk.state;
  for (size_t i = 0; i < chunk.count; i++) {
    Wide value = integer_at(job->type, chunk.data, i);
    counts[value < 0 ? bins + SLOT_BELOW : value >= bins ? bins + SLOT_ABOVE : (unsigned)value]++;
  }
}

static void merge(const Job *job, void *state, const void *other) {
  for (size_t i = 0; i < job->state_bytes / sizeof(uint64_t); i++)
    ((uint64_t *)state)[i] += ((const uint64_t *)other)[i];
}

static Status finish(const Job *job, const void *state, Result *result) {
  const unsigned bins = ((const Histogram *)job->options)->bins;
  const uint64_t *counts = state;
  void *edges;
  TRY(result_add(result,
                 (gpuprim_field){.name = "counts",
                                 .type = GPUPRIM_FIELD_U64,
                                 .rank = 1,
                                 .shape = {bins},
                                 .values = counts},
                 NULL));
  TRY(result_add(
      result,
      (gpuprim_field){.name = "edges", .type = GPUPRIM_FIELD_F64, .rank = 1, .shape = {bins + 1}},
      &edges));
  for (unsigned i = 0; i <= bins; i++)
    ((double *)edges)[i] = i;
  TRY(result_add_count(result, "below", counts[bins + SLOT_BELOW]));
  TRY(result_add_count(result, "above", counts[bins + SLOT_ABOVE]));
  return result_add_count(result, "nan", counts[bins + SLOT_NAN]);
}

const Primitive histogram_primitive = {
    .section = {.name = "histogram", options},
    .algorithms = (const char *const[]){"atomic", NULL},
    .options_bytes = sizeof(Histogram),
    .configure = configure,
    .specialise = specialise,
    .launch = launch,
    .reference = reference,
    .merge = merge,
    .finish = finish,
};
