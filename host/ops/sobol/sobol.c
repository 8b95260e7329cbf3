#include "host/ops/sobol/sobol.h"

#include "host/base/pool.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
  CHUNK_BYTES = 1 << 30,
  WARP = 32,
  SHORTEST_COLUMN = 4,
  COLUMNS_PER_POINT = 1024,
  BRIDGE_BATCH_VALUES = 4096
};

static const Option options[] = {
    {"points", OPTION_COUNT, "how many", .least = 1, .is_incidental = true},
    SEQUENCE_OPTIONS(MOST_DIMENSIONS, "none"),
    {"skip", OPTION_COUNT, .help = "points to pass over, at no cost", .is_incidental = true},
    {"bits", OPTION_COUNT, "32 or 64; the sequence has 2^bits points", .least = 32, .most = 64,
     .step = 32},
    {"type", OPTION_WORD, "f32 (default), f64, or the raw words as u32 or u64",
     .words = type_words},
    {"layout", OPTION_WORD, "point_major (default) or dimension_major",
     .words = (const char *const[]){"point_major", "dimension_major", NULL}},
    {0},
};

static Status configure(Job *job, const Config *config) {
  Sobol *sobol = job->options;
  Sequence *sequence = &sobol->sequence;
  job->type = (Type)config_count(config, "sobol.type", F32);
  *sobol = (Sobol){.sequence = {.bits = (unsigned)config_count(config, "sobol.bits", 32),
                                .replicates = 1,
                                .type = job->type},
                   .points = config_count(config, "sobol.points", 0),
                   .skip = config_count(config, "sobol.skip", 0),
                   .point_major = !config_count(config, "sobol.layout", 0),
                   .chunk_bytes = config_count(config, "input.chunk", CHUNK_BYTES)};
  TRY(sequence_configure(sequence, job, config));
  const Setting *points = config_find(config, "sobol.points"),
                *type = config_find(config, "sobol.type");
  if (!points)
    return REFUSE_SECTION(config, "sobol", "how many points? Add a line such as points = 1024");
  if (job->type != F32 && job->type != F64 && job->type != U32 && job->type != U64)
    return REFUSE(type, "points are f32, f64, u32 or u64");
  if (!type_is_real(job->type) && sequence->distribution != UNIFORM_POINTS)
    return REFUSE(type, "raw words are uniform: for this distribution use f32 or f64");
  if ((Wide)sobol->skip + sobol->points > (Wide)1 << sequence->bits)
    return REFUSE(points,
                  "after a skip of %" PRIu64
                  ", that runs past the 2^%u points that so many bits have%s",
                  sobol->skip, sequence->bits, sequence->bits == 32 ? ": set bits = 64" : "");
  if ((Wide)sobol->points * sequence->dimensions > UINT64_MAX / 8)
    return REFUSE(points, "with these dimensions, that is more bytes than 64 bits can count");
  job->work_bytes = sobol->points * sequence->dimensions * type_size(job->type);
  return sequence_prepare(sequence);
}

static void release(Job *job) { sequence_free(&((Sobol *)job->options)->sequence); }

static unsigned bridge_batch(const Sobol *sobol) {
  return MAX(BRIDGE_BATCH_VALUES / sobol->sequence.dimensions, sobol->point_major ? 1 : WARP);
}

static Status specialise(const Job *job, const Config *config, Launcher *launcher) {
  (void)config;
  Sobol *sobol = job->options;
  static const char *const names[] = {"sobol", "sobol_bridge"};
  for (int i = 0; i <= (sobol->sequence.distribution == BROWNIAN_POINTS); i++) {
    Kernel *kernel = launcher_add(launcher, job, names[i],
                                  (Tuning){.block_threads = i ? 256 : 128, .items_per_thread = 1});
    sequence_define(&sobol->sequence, kernel);
    kernel_define(kernel, "POINT_MAJOR", "%d", sobol->point_major);
    if (i)
      kernel_define(kernel, "BATCH", "%u", bridge_batch(sobol));
  }
  TRY(launcher_build(launcher, job));
  return sequence_upload(&sobol->sequence, launcher);
}

// A block for each tile of columns lets the hardware even out the load. Long columns pay better for
// their start, and many end more evenly, so their length and number grow together. No array that
// fits a GPU comes near 2^30 columns.
static unsigned log_stride(const Sobol *sobol, const Device *device, unsigned points) {
  for (unsigned log = sobol->point_major ? 2 : 5;; log++) {
    uint64_t next_columns = (uint64_t)sobol->sequence.dimensions << (log + 1),
             next_length = points >> (log + 1);
    if (next_length < SHORTEST_COLUMN ||
        next_columns > next_length * COLUMNS_PER_POINT * (unsigned)device->multiprocessors)
      return log;
  }
}

static Status generate_on_gpu(const Sobol *sobol, Launcher *launcher, Points points, void *out,
                              CUstream stream) {
  Kernel *kernel = launcher->kernels;
  points.log_stride = log_stride(sobol, launcher->device, points.count);
  uint64_t columns = (uint64_t)sobol->sequence.dimensions << points.log_stride,
           per_block = kernel->block_threads * 16 / type_size(sobol->sequence.type);
  unsigned blocks = (unsigned)MIN((columns - 1) / per_block + 1, kernel_most_blocks(kernel));
  void *arguments[] = {&points, &out};
  TRY(kernel_launch_grid(kernel, (unsigned[]){blocks, 1, 1}, stream, arguments));
  if (sobol->sequence.distribution != BROWNIAN_POINTS)
    return OK;
  return kernel_launch(kernel + 1, points.count / bridge_batch(sobol) + 1, stream, arguments);
}

typedef struct {
  const Sobol *sobol;
  Points points;
  void *out;
  atomic_bool out_of_memory;
} Values;

static void generate_part(void *context, size_t part, uint64_t begin, uint64_t end) {
  (void)part;
  Values *batch = context;
  const Sequence *sequence = &batch->sobol->sequence;
  size_t dimensions = sequence->dimensions;
  Type type = sequence->type;
  Walk walk = {sequence, .words = calloc(dimensions, sizeof(uint64_t)),
               .values = calloc(dimensions, sizeof(Scalar))};
  for (uint64_t point = begin; walk.words && walk.values && point < end; point++) {
    walk_to(&walk, batch->points.first + point);
    for (size_t i = 0; i < dimensions; i++)
      set_bits_at(type, batch->out,
                  batch->sobol->point_major ? point * dimensions + i
                                            : i * batch->points.count + point,
                  type_is_real(type) ? real_to_bits(type, walk.values[i].real)
                                     : (uint64_t)walk.values[i].whole);
  }
  if (!walk.words || !walk.values)
    batch->out_of_memory = true;
  free(walk.words);
  free(walk.values);
}

Status sobol_generate(const Job *job, Launcher *launcher, uint64_t first, uint64_t count, void *out,
                      CUstream stream) {
  const Sobol *sobol = job->options;
  if (first > sobol->points || count > sobol->points - first || count > BATCH_MAX_COUNT)
    return FAIL(INVALID, "the plan has %" PRIu64 " points, and one call makes at most 2^31",
                sobol->points);
  Values batch = {sobol,
                  {launcher ? launcher->table : NULL, sobol->skip + first, (unsigned)count, 0},
                  out,
                  false};
  if (launcher)
    return count ? generate_on_gpu(sobol, launcher, batch.points, out, stream) : OK;
  parallel_run(parallel_parts(count, (1 << 16) / sobol->sequence.dimensions), count, generate_part,
               &batch);
  return batch.out_of_memory ? OUT_OF_MEMORY() : OK;
}

const Op sobol_primitive = {
    .section = {.name = "sobol", options},
    .algorithms = (const char *const[]){"auto", NULL},
    .has_plain_launch = true,
    .options_bytes = sizeof(Sobol),
    .configure = configure,
    .release = release,
    .specialise = specialise,
    .run = sobol_run,
    .generate = sobol_generate,
};
