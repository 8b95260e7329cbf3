#include "host/ops/reduce/reduce.h"

#include <math.h>

enum { SINGLE_PASS, MULTI_PASS };
enum { BUSY_THREADS = 1024 }; // of a multiprocessor

#define OP_NAMES "sum", "mean", "var", "std", "min", "max", "argmin", "argmax", "nan_count"
const char *const reduce_op_names[] = {OP_NAMES, NULL};

static const Option options[] = {
    {"ops", OPTION_WORDS, "any of sum mean var std min max argmin argmax nan_count",
     .words = reduce_op_names},
    {"precision", OPTION_WORD, "exact: the true sum, rounded once; fast: added in f64",
     .words = (const char *const[]){"exact", "fast", NULL}},
    {"nan", OPTION_WORD, "propagate or omit",
     .words = (const char *const[]){"propagate", "omit", NULL}},
    {"ddof", OPTION_COUNT, .help = "var and std divide by n - ddof; default 0",
     .is_incidental = true},
    WHERE_OPTION,
    MAP_OPTION,
    {"combine", OPTION_TEXT, .help = "an associative, commutative operator in a and b"},
    {"identity", OPTION_TEXT, .help = "the value that combine leaves any other unchanged by"},
    {0},
};

static Status read_identity(const Setting *setting, Type real, Type *type, Scalar *value) {
  Expression constant;
  Status status = expression_parse(&constant, setting, (Scope){.real = real});
  if (status == OK) {
    *type = expression_type(&constant);
    *value = expression_evaluate(&constant, NULL);
  }
  expression_free(&constant);
  return status;
}

// `a` and `b` have the type of the values, or are reals if the operator makes reals.
static Status read_combine(Reduce *reduce, const Setting *combine, const Setting *identity) {
  Scope scope = {{"a", "b"}, reduce->selection.value, .real = type_real(reduce->selection.element)};
  TRY(expression_parse(&reduce->combine, combine, scope));
  if (type_is_real(expression_type(&reduce->combine)) && !type_is_real(scope.type)) {
    expression_free(&reduce->combine);
    scope.type = scope.real;
    TRY(expression_parse(&reduce->combine, combine, scope));
  }
  TRY(expression_convert(&reduce->combine, scope.type));

  Type type;
  Scalar value;
  TRY(read_identity(identity, scope.real, &type, &value));
  if (type_is_real(type) && !type_is_real(scope.type)) {
    if (value.real != floor(value.real))
      return REFUSE(identity, "combine works on integers here, so it must be one, or inf or -inf");
    Wide whole = (Wide)fmin(fmax(value.real, -0x1p64), 0x1p64);
    value.whole = MIN(MAX(whole, integer_least(scope.type)), integer_greatest(scope.type));
    type = scope.type;
  }
  reduce->identity = scalar_convert(type, scope.type, value);
  // Each thread starts from it, so a false identity would make the result depend on the grid.
  Scalar twice =
      expression_evaluate(&reduce->combine, (Scalar[]){reduce->identity, reduce->identity});
  if (type_is_real(scope.type)
          ? twice.real != reduce->identity.real && !isnan(reduce->identity.real)
          : twice.whole != reduce->identity.whole)
    return REFUSE(identity, "no identity of combine: combine it with itself changes it");
  return OK;
}

static Status configure(Job *job, const Config *config) {
  Reduce *reduce = job->options;
  reduce->ops = (unsigned)config_count(config, "reduce.ops", OP_SUM);
  reduce->fast = config_count(config, "reduce.precision", 0);
  reduce->omit_nan = config_count(config, "reduce.nan", 0);
  reduce->ddof = config_count(config, "reduce.ddof", 0);
  job->state_bytes = sizeof(ReduceState);
  job->needs_order = reduce->ops & (OP_ARGMIN | OP_ARGMAX);
  TRY(selection_parse(&reduce->selection, job->type, config_find(config, "reduce.where"),
                      config_find(config, "reduce.map")));
  if (!(reduce->ops & NEEDS_MOMENTS))
    setting_warn_if_set(config_find(config, "reduce.ddof"), &job->warnings,
                        "ops has neither var nor std");
  if (!(reduce->ops & NEEDS_SUM))
    setting_warn_if_set(config_find(config, "reduce.precision"), &job->warnings,
                        "ops has neither sum nor mean");
  const Setting *combine = config_find(config, "reduce.combine");
  const Setting *identity = config_find(config, "reduce.identity");
  job->absent_fields = ~(reduce->ops | (unsigned)(combine != NULL) << FIELD_COMBINE);
  if (combine && !identity)
    return REFUSE(combine, "it needs its identity: add a line such as identity = 0");
  if (identity && !combine)
    return REFUSE(identity, "it needs its operator: add a line such as combine = a | b");
  return combine ? read_combine(reduce, combine, identity) : OK;
}

static void release(Job *job) {
  Reduce *reduce = job->options;
  selection_free(&reduce->selection);
  expression_free(&reduce->combine);
}

// The most threads whose buckets fit beside the kernel's static shared memory.
static int threads_with_buckets(const Device *device) {
  enum { STATIC_BYTES = 32 * sizeof(Summary) + sizeof(ExactSum) };
  return (device->shared_per_block - STATIC_BYTES) / BUCKET_BYTES_PER_THREAD / 32 * 32;
}

static int choose_sum(const Job *job, const Device *device) {
  const Reduce *reduce = job->options;
  if (!(reduce->ops & NEEDS_SUM))
    return SUM_NONE;
  if (!type_is_real(reduce->selection.value))
    return SUM_INTEGER;
  if (reduce->fast)
    return SUM_FAST;
  bool fits = job->tuning.block_threads <= threads_with_buckets(device);
  return reduce->selection.value == F32 && fits ? SUM_BUCKETS : SUM_DIGITS;
}

// Measured on Hopper.
static Tuning default_tuning(const Job *job, int sum, const Device *device) {
  const Reduce *reduce = job->options;
  bool only_sum =
      !(reduce->ops & ~NEEDS_SUM) && !reduce->combine.steps && !reduce->selection.map.steps;
  int threads = only_sum && sum != SUM_DIGITS ? 512 : 1024;
  if (sum == SUM_BUCKETS)
    threads = MIN(threads, threads_with_buckets(device));
  // Four loads of 16-bit elements would spill beside the moments.
  bool is_tight = reduce->ops & NEEDS_MOMENTS && type_size(job->type) == 2;
  int loads = only_sum && sum == SUM_FAST ? 2 : is_tight ? 3 : 4;
  Tuning tuning = {.block_threads = threads, .items_per_thread = loads};
  // More blocks than keep the memory busy would only be more to drain.
  if (only_sum && (sum == SUM_BUCKETS || sum == SUM_DIGITS) && job->tuning.block_threads == AUTO)
    tuning.max_blocks = device->multiprocessors * (BUSY_THREADS / threads);
  return tuning;
}

static void define_statistics(const Reduce *reduce, Kernel *kernel) {
  kernel_define(kernel, "MOMENTS", "%d", (reduce->ops & NEEDS_MOMENTS) != 0);
  kernel_define(kernel, "LEAST_VALUE", "%d", (reduce->ops & NEEDS_LEAST) != 0);
  kernel_define(kernel, "GREATEST_VALUE", "%d", (reduce->ops & NEEDS_GREATEST) != 0);
  kernel_define(kernel, "NAN_COUNT", "%d", (reduce->ops & OP_NAN_COUNT) != 0);
  kernel_define(kernel, "OMIT_NAN", "%d", reduce->omit_nan);
  selection_define(&reduce->selection, kernel);
  if (!reduce->combine.steps)
    return;
  expression_print(&reduce->combine, "COMBINE", &kernel->macros);
  text_printf(&kernel->macros, "#define IDENTITY ");
  scalar_print(expression_type(&reduce->combine), reduce->identity, &kernel->macros);
  text_printf(&kernel->macros, "\n");
}

static unsigned blocks_for(unsigned summaries, const Kernel *kernel) {
  return (summaries + kernel->block_threads - 1) / kernel->block_threads;
}

static Status specialise(const Job *job, const Config *config, Launcher *launcher) {
  (void)config;
  static const char *const sum_names[] = {"SUM_NONE", "SUM_INTEGER", "SUM_FAST", "SUM_BUCKETS",
                                          "SUM_DIGITS"};
  int sum = choose_sum(job, launcher->device);
  bool multi_pass = job->tuning.algorithm == MULTI_PASS;
  Kernel *kernel =
      launcher_add(launcher, job, "reduce", default_tuning(job, sum, launcher->device));
  size_t adder_bytes = sum == SUM_BUCKETS  ? kernel->block_threads * BUCKET_BYTES_PER_THREAD
                       : sum == SUM_DIGITS ? DIGIT_BYTES_PER_BLOCK
                                           : 0;
  size_t tree_bytes = multi_pass ? kernel->block_threads * sizeof(Moments) : 0;
  kernel->shared_bytes = (unsigned)MAX(adder_bytes, tree_bytes);
  kernel_define(kernel, "MULTI_PASS", "%d", multi_pass);
  kernel_define(kernel, "SUM", "%s", sum_names[sum]);
  launcher->answers = !job->has_input && job->absent_fields == ~(unsigned)OP_SUM &&
                      (sum == SUM_BUCKETS || sum == SUM_DIGITS);
  kernel_define(kernel, "ANSWERS", "%d", launcher->answers);
  define_statistics(job->options, kernel);
  TRY(launcher_build(launcher, job));

  size_t summaries = kernel->grid_limit;
  for (unsigned blocks = kernel->grid_limit; multi_pass && blocks > 1;)
    summaries += blocks = blocks_for(blocks, kernel);
  launcher->scratch_bytes =
      RACKS_OFFSET + (summaries + RACK_SUMMARIES - 1) / RACK_SUMMARIES * sizeof(SummaryRack);
  const Reduce *reduce = job->options;
  launcher->most_per_launch =
      (uint64_t)kernel->grid_limit * kernel->block_threads *
      (reduce->ops & NEEDS_MOMENTS ? MOST_PER_THREAD_FOR_MOMENTS : MOST_PER_THREAD);
  return OK;
}

static Status launch(const Job *job, Launcher *launcher, Batch chunk, CUstream stream) {
  Kernel *kernel = launcher->kernels;
  unsigned blocks = launcher_meeting_blocks(kernel, job, chunk.count);
  for (Pass pass = {0};; blocks = blocks_for(blocks, kernel)) {
    TRY(kernel_launch(kernel, blocks, stream, (void *[]){&chunk, &pass}));
    if (job->tuning.algorithm != MULTI_PASS || blocks == 1)
      return OK;
    pass = (Pass){.inputs = blocks, .output = pass.output + blocks};
  }
}

const Op reduce_primitive = {
    .section = {.name = "reduce", options},
    .algorithms =
        (const char *const[]){[SINGLE_PASS] = "single_pass", [MULTI_PASS] = "multi_pass", NULL},
    .options_bytes = sizeof(Reduce),
    .configure = configure,
    .release = release,
    .specialise = specialise,
    .launch = launch,
    .reference = reduce_reference,
    .merge = reduce_merge,
    .finish = reduce_finish,
    .fields = (const char *const[]){OP_NAMES, "combine", NULL},
    .answer = reduce_answer,
    .answer_kernel = "reduce_finish",
};
