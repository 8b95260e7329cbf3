#include "host/ops/integrate/integrate.h"

#include "host/base/exact_sum.h"
#include "host/engine/team.h"

#include <stdlib.h>

enum { MOST_INTEGRAL_DIMENSIONS = 4096, MOST_BLOCK_POINTS = 256, MOST_BLOCK_COORDINATES = 1 << 15 };
#define MOST_POINTS ((uint64_t)1 << 32)

static const Option options[] = {
    {"f", OPTION_TEXT, "the integrand, as in cos(sum(x[i]^2))", .replaces = {"source"},
     .change = CHANGES_FREELY},
    {"source", OPTION_PATH, "or a CUDA file with __device__ double f(const double *x, int d)",
     .replaces = {"f"}},
    {"points", OPTION_COUNT, "for each replicate; default 2^16", .least = 1, .most = MOST_POINTS,
     .change = CHANGES_FREELY, .is_incidental = true},
    {"replicates", OPTION_COUNT, "independent scrambles; default 16", .least = 1, .most = 1024},
    SEQUENCE_OPTIONS(MOST_INTEGRAL_DIMENSIONS, "owen"),
    {"type", OPTION_WORD, "f64 (default) or f32", .words = type_words},
    {"tolerance", OPTION_NUMBER,
     .help = "double the points until the interval's half-width is under this",
     .change = CHANGES_FREELY, .is_incidental = true},
    {"max_points", OPTION_COUNT, "where doubling stops; default 2^24", .least = 1,
     .most = MOST_POINTS, .change = CHANGES_FREELY, .is_incidental = true},
    {0},
};

static Status read_integrand(Job *job) {
  const Config *config = job->config;
  Integral *integral = job->options;
  const Setting *f = config_find(config, "integrate.f"),
                *source = config_find(config, "integrate.source");
  if (source) {
    job->gpu_only_reason =
        "integrate.source is CUDA, so it runs only on the GPU: for the CPU, write f";
    return source_file_read(&integral->source, source);
  }
  if (!f)
    return REFUSE_SECTION(config, "integrate",
                          "integrate what? Add a line such as f = prod(2 * x[i])");
  TRY(expression_parse(
      &integral->f, f,
      (Scope){.type = job->type, .real = job->type, .dimensions = integral->sequence.dimensions}));
  TRY(expression_convert(&integral->f, job->type));
  code_define_expression(&job->code, "F", &integral->f);
  return OK;
}

static void declare_fields(Job *job) {
  job->fields[FIELD_ESTIMATE] = (Field){"estimate", .type = GPUPRIM_FIELD_F64};
  job->fields[FIELD_STD_ERROR] = (Field){"std_error", .type = GPUPRIM_FIELD_F64};
  job->fields[FIELD_INTERVAL] = (Field){"interval", GPUPRIM_FIELD_F64, 1, .shape = {2}};
  job->fields[FIELD_POINTS] = (Field){"points", .type = GPUPRIM_FIELD_U64};
  job->fields[FIELD_REPLICATES] = (Field){"replicates", .type = GPUPRIM_FIELD_U64};
}

static Status configure(Job *job) {
  const Config *config = job->config;
  Integral *integral = job->options;
  Sequence *sequence = &integral->sequence;
  job->type = (Type)config_count(config, "integrate.type", F64);
  if (job->type != F32 && job->type != F64)
    return REFUSE(config_find(config, "integrate.type"), "integrands are f32 or f64");
  *sequence = (Sequence){.bits = 32, .scramble = SCRAMBLE_OWEN, .type = job->type};
  TRY(sequence_configure(sequence, job));
  // Without a scramble, replicates would all be the same.
  sequence->replicates = sequence->scramble == SCRAMBLE_NONE
                             ? 1
                             : (unsigned)config_count(config, "integrate.replicates", 16);
  job->index_count = config_count(config, "integrate.points", 1 << 16);
  integral->max_points = config_count(config, "integrate.max_points", 1 << 24);
  const Setting *tolerance = config_find(config, "integrate.tolerance");
  integral->tolerance = tolerance ? tolerance->value.number.real : 0;
  if (tolerance && !(integral->tolerance > 0))
    return REFUSE(tolerance, "must be above 0");
  if (tolerance && sequence->replicates == 1)
    return REFUSE(tolerance, "there is no interval without a scramble and two replicates or more");
  if (!tolerance)
    setting_warn_if_set(config_find(config, "integrate.max_points"), &job->warnings,
                        "there is no tolerance");
  if (sequence->scramble == SCRAMBLE_NONE && config_count(config, "integrate.replicates", 1) > 1)
    setting_warn_if_set(config_find(config, "integrate.replicates"), &job->warnings,
                        "scramble is none");
  job->state_bytes = sequence->replicates * sizeof(Replicate);
  job->most_items = MOST_POINTS;
  job->is_adaptive = tolerance != NULL;
  job->elements_per_item = sequence->replicates;
  job->item_cost = (uint64_t)sequence->replicates * sequence->dimensions;
  job->work_bytes = job->index_count * job->item_cost * type_size(job->type);
  declare_fields(job);
  TRY(read_integrand(job));
  return sequence_prepare(sequence, job);
}

static void write_table(const Job *job, void *table) {
  sequence_write_table(&((const Integral *)job->options)->sequence, table);
}

static void release(Job *job) {
  Integral *integral = job->options;
  sequence_free(&integral->sequence);
  expression_free(&integral->f);
  source_file_free(&integral->source);
}

// So many points are evaluated at once.
static size_t block_points(const Sequence *sequence) {
  return MIN(MOST_BLOCK_COORDINATES / sequence->dimensions, MOST_BLOCK_POINTS);
}

// `lanes` has room for a block of each coordinate.
static void sum_points(const Expression *f, Walk *walk, Share points, Lane *lanes,
                       Replicate *replicate) {
  size_t dimensions = walk->sequence->dimensions, width = block_points(walk->sequence);
  const Lane *coordinates[MOST_INTEGRAL_DIMENSIONS];
  for (size_t i = 0; i < dimensions; i++)
    coordinates[i] = lanes + i * width;
  ExactAdder adder = {0};
  for (uint64_t done = 0; done < points.count; done += width) {
    size_t count = MIN(width, points.count - done);
    for (size_t point = 0; point < count; point++) {
      walk_to(walk, points.first + done + point);
      for (size_t i = 0; i < dimensions; i++)
        lanes[i * width + point] = walk->values[i];
    }
    Lane values[MOST_BLOCK_POINTS];
    expression_evaluate_lanes(f, coordinates, count, values);
    exact_adder_add(&adder, values, count);
    for (size_t point = 0; point < count; point++)
      replicate->magnitude += fabs(values[point].real);
  }
  exact_adder_drain(&adder, &replicate->sum);
}

static Status reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                        uint64_t end) {
  const Integral *integral = job->options;
  const Sequence *sequence = &integral->sequence;
  Lane *lanes = malloc(block_points(sequence) * sequence->dimensions * sizeof *lanes);
  Status status = lanes ? OK : OUT_OF_MEMORY();
  for (unsigned i = 0; status == OK && i < sequence->replicates; i++) {
    Walk walk;
    if ((status = walk_open(&walk, sequence, i)) == OK)
      sum_points(&integral->f, &walk, (Share){batch->first + begin, end - begin}, lanes,
                 (Replicate *)state + i);
    walk_close(&walk);
  }
  free(lanes);
  return status;
}

static void merge(const Job *job, void *state, const void *other) {
  for (size_t i = 0; i < job->state_bytes / sizeof(Replicate); i++) {
    exact_merge(&((Replicate *)state)[i].sum, &((const Replicate *)other)[i].sum);
    ((Replicate *)state)[i].magnitude += ((const Replicate *)other)[i].magnitude;
  }
}

const Op integrate_op = {
    .section = {"integrate", options, .is_op = true},
    .reads = READS_INDICES,
    .algorithms = (const char *const[]){"auto", NULL},
    .options_bytes = sizeof(Integral),
    .configure = configure,
    .release = release,
    .specialise = integral_specialise,
    .write_table = write_table,
    .scratch_bytes = integral_scratch_bytes,
    .launch = integral_launch,
    .reference = reference,
    .merge = merge,
    .finish = integral_finish,
    .annotate = integral_annotate,
    .extend = integral_extend,
};
