#include "host/ops/reduce/reduce.h"

#include <stdlib.h>

#define OP_WORDS                                                                                   \
  "sum", "mean", "var", "std", "min", "max", "argmin", "argmax", "nan_count", "count", "absmax",   \
      "norm", "median", "inf_count"
const char *const reduce_field_names[] = {OP_WORDS, "quantile", NULL};

static const Option options[] = {
    {"ops", OPTION_WORDS,
     "any of sum mean var std min max argmin argmax nan_count inf_count count absmax norm median",
     .words = (const char *const[]){OP_WORDS, NULL}},
    {"quantiles", OPTION_TEXT, .help = "up to 1,024 fractions from 0 to 1, as in 0.5, 0.999",
     .change = CHANGES_STATE},
    {"method", OPTION_WORD,
     "of `quantiles`, as in NumPy: linear, lower, higher, nearest, midpoint or inverted_cdf",
     .words = quantile_methods},
    {"precision", OPTION_WORD, "exact: the true sum, rounded once; fast: added in f64",
     .words = (const char *const[]){"exact", "fast", NULL}},
    {"nan", OPTION_WORD, "propagate or omit",
     .words = (const char *const[]){"propagate", "omit", NULL}},
    {"ddof", OPTION_COUNT, .help = "var and std divide by n - ddof; default 0",
     .change = CHANGES_FREELY, .is_incidental = true},
    WHERE_OPTION,
    MAP_OPTION,
    GROUPING_OPTIONS,
    COMBINE_OPTIONS(.help = "an associative, commutative operator in a and b"),
    {0},
};

static bool has_fields(const Config *config) {
  return config_next_heading(config, &fields_section, NULL);
}

static bool counts_infinities(const Config *config) {
  return config_count(config, "reduce.ops", 0) >> WORD_INF_COUNT & 1;
}

// Those of `map`, or of x, but for `inf_count`.
static unsigned ops_of(const Config *config) {
  unsigned listed = config_find(config, "reduce.quantiles") ? OP_QUANTILES : 0;
  return ((unsigned)config_count(config, "reduce.ops", listed || has_fields(config) ? 0 : OP_SUM) &
          ~(1U << WORD_INF_COUNT)) |
         listed | (config_find(config, "reduce.combine") ? OP_COMBINE : 0);
}

static void add_implied_inputs(const Config *config, InputNames *names) {
  unsigned ops = ops_of(config);
  bool only_counts = ops == OP_COUNT && !config_count(config, "reduce.nan", 0);
  if (((ops && !only_counts) || counts_infinities(config)) && !config_find(config, "reduce.map"))
    input_names_add(names, "x", 1, NULL);
}

static void warn_of_idle_keys(Job *job) {
  const Reduce *reduce = job->options;
  unsigned ops = 0;
  for (unsigned i = 0; i < reduce->declared_count; i++)
    ops |= reduce->declared[i].ops;
  if (!(ops & NEEDS_MOMENTS))
    setting_warn_if_set(config_find(job->config, "reduce.ddof"), &job->warnings,
                        "ops has neither var nor std");
  if (!(ops & NEEDS_SUM))
    setting_warn_if_set(config_find(job->config, "reduce.precision"), &job->warnings,
                        "ops has neither sum nor mean");
  if (!(ops & (OP_QUANTILES | OP_RANKED)))
    setting_warn_if_set(config_find(job->config, "reduce.method"), &job->warnings,
                        "there are no quantiles, and the median is always linear");
}

static Status read_ops(Job *job) {
  const Config *config = job->config;
  Loader *loader = &((Reduce *)job->options)->loader;
  const Setting *map = config_find(config, "reduce.map");
  unsigned ops = ops_of(config);
  if (!ops && !counts_infinities(config))
    return map ? REFUSE(map,
                        "only `ops` would see it, and there are none: write it into the fields")
               : OK;
  TRY(ops == OP_COUNT && !map && !counts_infinities(config) ? loader_add_any(loader, config)
                                                            : loader_add_map(loader, config));
  int step = *loader->steps;
  if (ops)
    reduce_add_value(job, ops);
  else
    loader->value_count = 0;
  return counts_infinities(config) ? reduce_add_inf_count(job, step) : OK;
}

static Status configure(Job *job) {
  const Config *config = job->config;
  Reduce *reduce = job->options;
  reduce->omit_nan = config_count(config, "reduce.nan", 0);
  reduce->is_fast = config_count(config, "reduce.precision", 0);
  job->has_only_boxes =
      (has_fields(config) || ops_of(config) & NEEDS_ORDER || counts_infinities(config)) &&
      job->grouping.kind <= BY_BLOCK;
  TRY(loader_open(&reduce->loader, &job->input.variables, config, &job->code));
  TRY(read_ops(job));
  if (has_fields(config))
    TRY(reduce_read_fields(job));
  TRY(combine_read(&reduce->combine, config, &reduce->loader, &job->code));
  warn_of_idle_keys(job);
  return reduce_declare(job);
}

void reduce_release(Job *job) {
  Reduce *reduce = job->options;
  loader_free(&reduce->loader);
  expression_free(&reduce->combine.expression);
  expression_free(&reduce->formulas.expression);
  free(job->quantiles.table);
}

static unsigned finish(const Job *job, const Outputs *outputs) {
  Reduction reduction = ((const Reduce *)job->options)->values->reduction;
  const ExactSum *exact = state_member(outputs->state, reduction.members, EXACT_SUM);
  return reduce_finish_state(outputs, reduction,
                             exact ? exact_used_digits(exact, 0, EXACT_LIMBS) : (UsedDigits){0});
}

const Op reduce_op = {
    .section = {"reduce", options, .is_op = true},
    .algorithms =
        (const char *const[]){[SINGLE_PASS] = "single_pass", [MULTI_PASS] = "multi_pass", NULL},
    .options_bytes = sizeof(Reduce),
    .takes_fields = true,
    .aggregates = reduce_field_names,
    .add_implied_inputs = add_implied_inputs,
    .configure = configure,
    .release = reduce_release,
    .specialise = reduce_specialise,
    .write_table = reduce_write_table,
    .launch = reduce_launch,
    .reference = reduce_reference,
    .merge = reduce_merge,
    .finish = finish,
    .finish_kernel = "reduce_finish",
    .launch_finish = reduce_launch_finish,
    .annotate = reduce_annotate,
    .groups = &reduce_group_op,
    .cells = &reduce_cell_op,
};
