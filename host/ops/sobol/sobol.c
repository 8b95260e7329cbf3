// [sobol]: an array with a row for each point.
#include "host/engine/op.h"
#include "host/ops/sobol/sequence.h"

#include <inttypes.h>
#include <stdlib.h>

enum { WARP = 32, SHORTEST_COLUMN = 4, COLUMNS_PER_POINT = 1024, BRIDGE_BATCH_VALUES = 4096 };
enum { SHOWN_POINTS = 5, SHOWN_DIMENSIONS = 6 };
enum { FIELD_POINTS, FIELD_DIMENSIONS };

typedef struct {
  Sequence sequence;
  uint64_t skip;
  bool point_major;
} Sobol;

static const Option options[] = {
    {"points", OPTION_COUNT, "how many", .least = 1, .change = CHANGES_FREELY,
     .is_incidental = true},
    SEQUENCE_OPTIONS(MOST_DIMENSIONS, "none"),
    {"skip", OPTION_COUNT, .help = "points to pass over, at no cost", .change = CHANGES_FREELY,
     .is_incidental = true},
    {"bits", OPTION_COUNT, "32 or 64; the sequence has 2^bits points", .least = 32, .most = 64,
     .step = 32},
    {"type", OPTION_WORD, "f32 (default), f64, or the raw words as u32 or u64",
     .words = type_words},
    {"layout", OPTION_WORD, "point_major (default) or dimension_major",
     .words = (const char *const[]){"point_major", "dimension_major", NULL}},
    {0},
};

// Relative to the value's size, or to 1 if that is more.
static double tolerance_of(const Sequence *sequence) {
  double normal = sequence->type == F32 ? 2e-6 : 1e-13;
  return sequence->distribution == UNIFORM_POINTS  ? 0
         : sequence->distribution == NORMAL_POINTS ? normal
                                                   : 4 * normal;
}

static Status configure(Job *job) {
  const Config *config = job->config;
  Sobol *sobol = job->options;
  Sequence *sequence = &sobol->sequence;
  job->type = (Type)config_count(config, "sobol.type", F32);
  *sobol = (Sobol){.sequence = {.bits = (unsigned)config_count(config, "sobol.bits", 32),
                                .replicates = 1,
                                .type = job->type},

                   .skip = config_count(config, "sobol.skip", 0),
                   .point_major = !config_count(config, "sobol.layout", 0)};
  job->index_count = job->most_items = config_count(config, "sobol.points", 0);
  TRY(sequence_configure(sequence, job));
  const Setting *points = config_find(config, "sobol.points"),
                *type = config_find(config, "sobol.type");
  if (!points)
    return REFUSE_SECTION(config, "sobol", "how many points? Add a line such as points = 1024");
  if (job->type != F32 && job->type != F64 && job->type != U32 && job->type != U64)
    return REFUSE(type, "points are f32, f64, u32 or u64");
  if (!type_is_real(job->type) && sequence->distribution != UNIFORM_POINTS)
    return REFUSE(type, "raw words are uniform: for this distribution use f32 or f64");
  if ((Wide)sobol->skip + job->index_count > (Wide)1 << sequence->bits)
    return REFUSE(points,
                  "after a skip of %" PRIu64
                  ", that runs past the 2^%u points that so many bits have%s",
                  sobol->skip, sequence->bits, sequence->bits == 32 ? ": set bits = 64" : "");
  if ((Wide)job->index_count * sequence->dimensions > UINT64_MAX / 8)
    return REFUSE(points, "with these dimensions, that is more bytes than 64 bits can count");
  if (!(job->index_count & (job->index_count - 1)) && sobol->skip % job->index_count)
    warn(&job->warnings, "skip is no multiple of points, so these points lack the balance of a "
                         "Sobol net: skip none, or a multiple");
  job->elements_per_item = job->item_cost = sequence->dimensions;
  job->arrays = (ArrayFields){1,
                              {{"points", .type = job->type}},
                              sequence->dimensions,
                              !sobol->point_major,
                              .tolerance = tolerance_of(sequence)};
  job->work_bytes = job->index_count * arrays_row_bytes(&job->arrays);
  job->fields[FIELD_POINTS] = (Field){"points", .type = GPUPRIM_FIELD_U64};
  job->fields[FIELD_DIMENSIONS] = (Field){"dimensions", .type = GPUPRIM_FIELD_U64};
  return sequence_prepare(sequence, job);
}

static void write_table(const Job *job, void *table) {
  sequence_write_table(&((const Sobol *)job->options)->sequence, table);
}

static void release(Job *job) { sequence_free(&((Sobol *)job->options)->sequence); }

static unsigned bridge_batch(const Sobol *sobol) {
  return MAX(BRIDGE_BATCH_VALUES / sobol->sequence.dimensions, sobol->point_major ? 1 : WARP);
}

static Status specialise(const Job *job, Launcher *launcher) {
  const Sobol *sobol = job->options;
  static const char *const names[] = {"sobol", "sobol_bridge"};
  for (int i = 0; i <= (sobol->sequence.distribution == BROWNIAN_POINTS); i++) {
    Kernel *kernel = launcher_add(launcher, job, names[i],
                                  (Tuning){.block_threads = i ? 256 : 128, .items_per_thread = 1});

    kernel_define(kernel, "POINT_MAJOR", "%d", sobol->point_major);
    if (i)
      kernel_define(kernel, "BATCH", "%u", bridge_batch(sobol));
  }
  return launcher_build(launcher, job);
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

static Status launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream) {
  const Sobol *sobol = job->options;
  if (!batch.count)
    return OK;
  Kernel *kernel = launcher->kernels;
  Points points = {launcher->table, sobol->skip + batch.first, batch.count,
                   log_stride(sobol, launcher->device, batch.count)};
  uint64_t columns = (uint64_t)sobol->sequence.dimensions << points.log_stride,
           per_block = kernel->block_threads * 16 / type_size(sobol->sequence.type);
  unsigned blocks = (unsigned)MIN((columns - 1) / per_block + 1, kernel_most_blocks(kernel));
  void *arguments[] = {&points, (void *)batch.outs};
  TRY(kernel_launch_grid(kernel, (unsigned[]){blocks, 1, 1}, stream, arguments));
  if (sobol->sequence.distribution != BROWNIAN_POINTS)
    return OK;
  return kernel_launch(kernel + 1, points.count / bridge_batch(sobol) + 1, stream, arguments);
}

static uint64_t place_of(const Sobol *sobol, uint64_t points, uint64_t point, uint64_t dimension) {
  return sobol->point_major ? point * sobol->sequence.dimensions + dimension
                            : dimension * points + point;
}

static Status reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                        uint64_t end) {
  (void)state;
  const Sobol *sobol = job->options;
  Type type = job->type;
  Walk walk;
  Status status = walk_open(&walk, &sobol->sequence, 0);
  for (uint64_t point = begin; status == OK && point < end; point++) {
    walk_to(&walk, sobol->skip + batch->first + point);
    for (size_t i = 0; i < sobol->sequence.dimensions; i++)
      set_bits_at(type, *batch->outs, place_of(sobol, batch->count, point, i),
                  type == F32 ? real_to_bits(F32, walk.values[i].real) : walk.values[i].bits);
  }
  walk_close(&walk);
  return status;
}

static unsigned finish(const Job *job, const Outputs *outputs) {
  output_word(outputs, FIELD_POINTS, 0, outputs->count);
  output_word(outputs, FIELD_DIMENSIONS, 0, job->arrays.width);
  return 0;
}

static Status add_first_points(const Job *job, const void *array, uint64_t points, Result *result) {
  uint64_t dimensions = MIN(job->arrays.width, SHOWN_DIMENSIONS);
  void *shown;
  TRY(result_add(result,
                 (Field){"first", type_is_real(job->type) ? GPUPRIM_FIELD_F64 : GPUPRIM_FIELD_U64,
                         2, .shape = {points, dimensions}},
                 &shown));
  for (uint64_t i = 0; i < points * dimensions; i++)
    ((Lane *)shown)[i] = lane_of_scalar(
        job->type, scalar_at(job->type, array,
                             place_of(job->options, points, i / dimensions, i % dimensions)));
  result_tolerate(result, "first", job->arrays.tolerance);
  return OK;
}

// The first few points, made again by the same backend.
static Status describe(Accumulator *accumulator, CUstream stream, Result *result) {
  const Job *job = accumulator->job;
  const Device *device = accumulator_device(accumulator);
  uint64_t points = MIN(job->index_count, SHOWN_POINTS),
           bytes = points * arrays_row_bytes(&job->arrays);
  void *made = NULL, *copy = NULL;
  TRY(memory_allocate(NULL, bytes, &copy));
  Status status = memory_allocate(device, bytes, &made);
  if (status == OK)
    status = accumulator_generate(accumulator, 0, points, made, stream);
  if (status == OK)
    status = memory_fetch(device, copy, made, bytes, stream);
  if (status == OK)
    status = add_first_points(job, copy, points, result);
  return memory_free(NULL, copy, memory_free(device, made, status));
}

const Op sobol_op = {
    .section = {"sobol", options, .is_op = true},
    .reads = READS_INDICES,
    .algorithms = (const char *const[]){"auto", NULL},
    .options_bytes = sizeof(Sobol),
    .configure = configure,
    .release = release,
    .specialise = specialise,
    .write_table = write_table,
    .launch = launch,
    .reference = reference,
    .finish = finish,
    .describe = describe,
};
