// [integrate]: the mean of f over Sobol points, with an error bar from independent scrambles.
#include "host/base/exact_sum.h"
#include "host/config/source_file.h"
#include "host/engine/op.h"
#include "host/engine/stopwatch.h"
#include "host/expression/expression.h"
#include "host/ops/integrate/student.h"
#include "host/ops/sobol/sequence.h"

#include <inttypes.h>
#include <math.h>

enum {
  MOST_INTEGRAL_DIMENSIONS = 4096,
  LONGEST_LOG_RUN = 8,
  RUNS_A_THREAD = 4,
  BUSY_THREADS = 512,
  // The driver reserves a kernel's stack for every thread that the GPU can hold.
  MOST_STACK_BYTES = 2 << 10,
  MOST_SCRATCH_BYTES = 512 << 20,
};
#define MOST_POINTS ((uint64_t)1 << 32)

typedef struct {
  Sequence sequence;
  Expression f;
  SourceFile source;
  uint64_t points, max_points;
  double tolerance; // 0: none
} Integral;

static const Option options[] = {
    {"f", OPTION_TEXT, "the integrand, as in cos(sum(x[i]^2))", .replaces = {"source"}},
    {"source", OPTION_PATH, "or a CUDA file with __device__ double f(const double *x, int d)",
     .replaces = {"f"}},
    {"points", OPTION_COUNT, "for each replicate; default 2^16", .least = 1, .most = MOST_POINTS,
     .is_incidental = true},
    {"replicates", OPTION_COUNT, "independent scrambles; default 16", .least = 1, .most = 1024},
    SEQUENCE_OPTIONS(MOST_INTEGRAL_DIMENSIONS, "owen"),
    {"type", OPTION_WORD, "f64 (default) or f32", .words = type_words},
    {"tolerance", OPTION_NUMBER,
     .help = "double the points until the interval's half-width is under this",
     .is_incidental = true},
    {"max_points", OPTION_COUNT, "where doubling stops; default 2^24", .least = 1,
     .most = MOST_POINTS, .is_incidental = true},
    {0},
};

static Status read_integrand(Job *job, const Config *config) {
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
  return expression_convert(&integral->f, job->type);
}

static Status configure(Job *job, const Config *config) {
  Integral *integral = job->options;
  Sequence *sequence = &integral->sequence;
  job->type = (Type)config_count(config, "integrate.type", F64);
  if (job->type != F32 && job->type != F64)
    return REFUSE(config_find(config, "integrate.type"), "integrands are f32 or f64");
  *sequence = (Sequence){.bits = 32, .scramble = SCRAMBLE_OWEN, .type = job->type};
  TRY(sequence_configure(sequence, job, config));
  // Without a scramble, replicates would all be the same.
  sequence->replicates = sequence->scramble == SCRAMBLE_NONE
                             ? 1
                             : (unsigned)config_count(config, "integrate.replicates", 16);
  integral->points = config_count(config, "integrate.points", 1 << 16);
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
  job->most_elements = MOST_POINTS;
  job->element_cost = (uint64_t)sequence->replicates * sequence->dimensions;
  job->work_bytes = integral->points * job->element_cost * type_size(job->type);
  TRY(read_integrand(job, config));
  return sequence_prepare(sequence);
}

static void release(Job *job) {
  Integral *integral = job->options;
  sequence_free(&integral->sequence);
  expression_free(&integral->f);
  source_file_free(&integral->source);
}

static unsigned blocks_to_be_busy(unsigned threads) {
  return (BUSY_THREADS + threads - 1) / threads;
}

// An f64 path of about 32 steps leaves room for BUSY_THREADS on a multiprocessor only if the Sobol
// words stay out of the registers. 0 if they can stay there.
static unsigned shared_word_bytes(const Sequence *sequence, unsigned threads,
                                  const Device *device) {
  unsigned each = (sequence->dimensions + 3) / 4 * 4 * sizeof(uint32_t),
           blocks = blocks_to_be_busy(threads);
  bool is_tight = sequence->type == F64 && sequence->distribution == BROWNIAN_POINTS &&
                  sequence->dimensions > 20 && sequence->dimensions <= 32;
  unsigned bytes = each * threads;
  return is_tight && blocks * (bytes + DIGIT_BYTES_PER_BLOCK) <= (unsigned)device->shared_per_block
             ? bytes
             : 0;
}

static Status specialise(const Job *job, const Config *config, Launcher *launcher) {
  (void)config;
  Integral *integral = job->options;
  size_t point_bytes = integral->sequence.dimensions * type_size(job->type);
  bool in_scratch =
      point_bytes + integral->sequence.dimensions * sizeof(uint32_t) > MOST_STACK_BYTES;
  int threads = shared_word_bytes(&integral->sequence, 256, launcher->device) ? 256 : 128;
  Kernel *kernel = launcher_add(launcher, job, "integrate",
                                (Tuning){.block_threads = threads, .items_per_thread = 1});
  unsigned word_bytes =
      shared_word_bytes(&integral->sequence, kernel->block_threads, launcher->device);
  kernel->shared_bytes = DIGIT_BYTES_PER_BLOCK + word_bytes;
  kernel_define(kernel, "WORDS_IN_SHARED", "%d", word_bytes > 0);
  kernel_define(kernel, "POINT_IN_SCRATCH", "%d", in_scratch);
  // In f64, the compiler would spill to fit more blocks unless told how many are enough.
  kernel_define(kernel, "ENOUGH_BLOCKS", "%u",
                word_bytes ? blocks_to_be_busy(kernel->block_threads) : job->type == F64);
  sequence_define(&integral->sequence, kernel);
  if (integral->f.steps) {
    expression_print(&integral->f, "F", &kernel->macros);
  } else {
    text_printf(&kernel->macros, "%s", integral->source.text.data);
    kernel->user = (UserSource){integral->source.path, .options = "--fmad=false"};
  }
  size_t block_bytes = point_bytes * kernel->block_threads;
  if (in_scratch)
    kernel->max_blocks = (unsigned)MIN(kernel->max_blocks ? kernel->max_blocks : UINT_MAX,
                                       MOST_SCRATCH_BYTES / block_bytes);
  TRY(launcher_build(launcher, job));
  if (in_scratch)
    launcher->scratch_bytes =
        (kernel->grid_limit ? kernel->grid_limit : kernel->max_blocks) * block_bytes;
  return sequence_upload(&integral->sequence, launcher);
}

// Starting a run costs as much as a few uniform points; several runs a thread even out the load.
// Beside normal points a start is cheap, and worth paying if the last round is far from full.
static unsigned choose_log_run(const Sequence *sequence, const Kernel *kernel, uint64_t points) {
  uint64_t total = points * sequence->replicates,
           threads = (uint64_t)kernel->grid_limit * kernel->block_threads;
  unsigned log = 0;
  while (log < LONGEST_LOG_RUN && total >> (log + 1) >= RUNS_A_THREAD * threads)
    log++;
  double rounds = (double)(total >> log) / (double)threads;
  return log - (log && sequence->distribution != UNIFORM_POINTS && ceil(rounds) > 1.1 * rounds);
}

static Status launch(const Job *job, Launcher *launcher, Batch chunk, CUstream stream) {
  const Sequence *sequence = &((const Integral *)job->options)->sequence;
  unsigned replicates = sequence->replicates;
  Kernel *kernel = launcher->kernels;
  Points points = {launcher->table, chunk.first, chunk.count,
                   choose_log_run(sequence, kernel, chunk.count)};
  TRY(launcher_clear_state(job, &chunk, stream));
  return kernel_launch(kernel,
                       ((chunk.count >> points.log_stride) / kernel->block_threads + 1) *
                           (uint64_t)replicates,
                       stream, (void *[]){&chunk, &points, &replicates});
}

static void reference(const Job *job, Batch chunk) {
  const Integral *integral = job->options;
  uint64_t words[MOST_INTEGRAL_DIMENSIONS];
  Scalar x[MOST_INTEGRAL_DIMENSIONS];
  for (unsigned i = 0; i < integral->sequence.replicates; i++) {
    Replicate *replicate = (Replicate *)chunk.state + i;
    Walk walk = {&integral->sequence, i, memset(words, 0, sizeof words), x, 0};
    for (uint64_t point = 0; point < chunk.count; point++) {
      walk_to(&walk, chunk.first + point);
      double value = expression_evaluate(&integral->f, x).real;
      exact_add(&replicate->sum, value);
      replicate->magnitude += fabs(value);
      if (point % (1 << 20) == 0)
        exact_merge(&replicate->sum, &(ExactSum){0});
    }
  }
}

static void merge(const Job *job, void *state, const void *other) {
  for (size_t i = 0; i < job->state_bytes / sizeof(Replicate); i++) {
    exact_merge(&((Replicate *)state)[i].sum, &((const Replicate *)other)[i].sum);
    ((Replicate *)state)[i].magnitude += ((const Replicate *)other)[i].magnitude;
  }
}

static bool depends_on_point(const Integral *integral) {
  for (int i = 0; i < integral->f.length; i++)
    if (integral->f.steps[i].op == COORDINATE)
      return true;
  return !integral->f.steps;
}

static double coordinate_spacing(const Job *job) { return job->type == F32 ? 0x1p-24 : 0x1p-32; }

static Status finish(const Job *job, const void *state, Result *result) {
  const Replicate *replicates = state;
  unsigned count = ((const Integral *)job->options)->sequence.replicates;
  uint64_t points = result->info.elements;
  result->info.elements *= count;
  result->info.bytes = 0;
  ExactSum total = {0};
  double magnitude = 0, spread = 0;
  for (unsigned i = 0; i < count; i++) {
    exact_merge(&total, &replicates[i].sum);
    magnitude += replicates[i].magnitude / (double)result->info.elements;
  }
  double estimate = exact_mean(&total, (double)result->info.elements);
  // The estimate may be rounded otherwise than the replicates' means, even if they are all the
  // same.
  bool all_agree = true;
  double first_mean = exact_mean(&replicates->sum, (double)points);
  for (unsigned i = 0; i < count; i++) {
    double mean = exact_mean(&replicates[i].sum, (double)points);
    all_agree &= mean == first_mean;
    spread = hypot(spread, mean - estimate);
  }
  spread = all_agree && isfinite(estimate) ? 0 : spread;
  if (total.seen)
    warn(&result->warnings, "f is %s at some points, so the estimate is not finite",
         total.seen & SEEN_NAN ? "NaN" : "infinite");

  bool has_error = count > 1;
  double error = has_error ? spread / sqrt((double)count * (count - 1)) : 0;
  double bound = has_error ? student_bound(0.95, count - 1) : 0;
  double tolerance = isfinite(magnitude) ? (job->type == F32 ? 1e-4 : 1e-11) * magnitude : 0;
  if (has_error && error == 0 && depends_on_point(job->options))
    warn(&result->warnings,
         "all replicates give the same estimate, so its error is unknown: f may differ where none "
         "of the %" PRIu64 " points fell",
         result->info.elements);
  else if (has_error && error > 0 && bound * error < coordinate_spacing(job) * fabs(estimate))
    warn(
        &result->warnings,
        "the interval may be too narrow: the points' coordinates are %.2g apart at least, and that "
        "error is the same in all replicates",
        coordinate_spacing(job));
  TRY(result_add_scalar(result, "estimate", F64, &(Scalar){.real = estimate}, tolerance));
  TRY(result_add_scalar(result, "std_error", F64, has_error ? &(Scalar){.real = error} : NULL,
                        tolerance));
  TRY(result_add(
      result,
      (gpuprim_field){.name = "interval",
                      .type = has_error ? GPUPRIM_FIELD_F64 : GPUPRIM_FIELD_NULL,
                      .rank = has_error,
                      .shape = {2},
                      .values = (double[]){estimate - bound * error, estimate + bound * error},
                      .tolerance = (1 + bound) * tolerance},
      NULL));
  TRY(result_add_count(result, "points", points));
  return result_add_count(result, "replicates", count);
}

typedef struct {
  Stopwatch stopwatch;
  Accumulator *accumulator;
  const Team *team;
  uint64_t done, points; // by the whole team
} Run;

static Status take_share(const Run *run, Accumulator *accumulator, uint64_t done, CUstream stream) {
  Share share = team_share(run->team, run->points - done);
  accumulator->team = run->team;
  accumulator->position = done + share.first;
  return accumulator_update(accumulator, NULL, share.count, stream);
}

static Status go_on(Run *run) {
  TRY(stopwatch_start(&run->stopwatch));
  TRY(take_share(run, run->accumulator, run->done, run->stopwatch.timer.stream));
  run->done = run->points;
  return stopwatch_stop(&run->stopwatch);
}

static Status start_over(void *context) {
  Run *run = context;
  accumulator_reset(run->accumulator);
  run->done = 0;
  return go_on(run);
}

static Status double_until_met(Run *run, Result **result) {
  const Integral *integral = run->accumulator->job->options;
  for (;; run->points *= 2) {
    gpuprim_field interval = {.size = sizeof interval};
    TRY(go_on(run));
    TRY(accumulator_finish(run->accumulator, run->stopwatch.timer.stream, result));
    TRY(gpuprim_result_find_field(*result, "interval", &interval));
    const double *ends = interval.values;
    if (integral->tolerance == 0)
      return OK;
    // Replicates that all agree may all have missed the same thing.
    double half_width = (ends[1] - ends[0]) / 2;
    bool is_unknown = *(const double *)result_field(*result, "std_error")->values == 0 &&
                      depends_on_point(integral);
    if (!is_unknown && !(half_width >= integral->tolerance))
      return OK;
    if (2 * run->points > integral->max_points) {
      if (!is_unknown)
        warn(&(*result)->warnings,
             "the tolerance is not met: the half-width is %.3g at %" PRIu64
             " points, and integrate.max_points is %" PRIu64,
             half_width, run->points, integral->max_points);
      return OK;
    }
    gpuprim_result_destroy(*result);
    *result = NULL;
  }
}

static Status execute(Run *run, const gpuprim_run_options *wishes, Accumulator *judge,
                      Result **result) {
  TRY(double_until_met(run, result));
  TRY(stopwatch_finish(&run->stopwatch, wishes->repeat, start_over, run));
  (*result)->info.kernel_us = run->stopwatch.microseconds;
  if (!wishes->verify)
    return OK;
  TRY(accumulator_create(judge, run->accumulator->job, NULL));
  TRY(take_share(run, judge, 0, NULL));
  return accumulator_verify(judge, *result);
}

static Status run_integral(Plan *plan, const gpuprim_run_options *wishes, Result **result) {
  Run run = {.accumulator = &plan->accumulator,
             .team = wishes->team,
             .points = ((const Integral *)plan->job.options)->points};
  Accumulator judge = {0};
  accumulator_reset(run.accumulator);
  Status status = stopwatch_open(&run.stopwatch, plan);
  if (status == OK)
    status = execute(&run, wishes, &judge, result);
  return accumulator_destroy(&judge, stopwatch_close(&run.stopwatch, status));
}

const Op integrate_primitive = {
    .section = {.name = "integrate", options},
    .algorithms = (const char *const[]){"auto", NULL},
    .has_plain_launch = true,
    .options_bytes = sizeof(Integral),
    .configure = configure,
    .release = release,
    .specialise = specialise,
    .launch = launch,
    .reference = reference,
    .merge = merge,
    .finish = finish,
    .run = run_integral,
};
