#include "host/ops/reduce/reduce.h"

#include <stdlib.h>

const char *const reduce_field_names[] = {"sum",    "mean",   "var",    "std",       "min",
                                          "max",    "argmin", "argmax", "nan_count", "count",
                                          "absmax", "norm",   "median", NULL};

static const Option options[] = {
    {"ops", OPTION_WORDS,
     "any of sum mean var std min max argmin argmax nan_count count absmax norm median",
     .words = reduce_field_names},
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
    {"combine", OPTION_TEXT, .help = "an associative, commutative operator in a and b",
     .change = CHANGES_FREELY},
    {"identity", OPTION_TEXT, .help = "the value that combine leaves any other unchanged by",
     .change = CHANGES_FREELY},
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
  Scope scope = {{"a", "b"}, reduce->values->type, .real = reduce->loader.real};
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

static Status configure_combine(Job *job) {
  Reduce *reduce = job->options;
  const Setting *combine = config_find(job->config, "reduce.combine");
  const Setting *identity = config_find(job->config, "reduce.identity");
  if (combine && !identity)
    return REFUSE(combine, "it needs its identity: add a line such as identity = 0");
  if (identity && !combine)
    return REFUSE(identity, "it needs its operator: add a line such as combine = a | b");
  if (!combine)
    return OK;
  TRY(read_combine(reduce, combine, identity));
  Type type = expression_type(&reduce->combine);
  code_define_expression(&job->code, "COMBINE", &reduce->combine);
  code_define(&job->code, "COMBINE_TYPE", "%s", type_name(type));
  code_define_number(&job->code, "IDENTITY", type, reduce->identity);
  return OK;
}

static bool has_fields(const Config *config) {
  return config_next_heading(config, &fields_section, NULL);
}

// Those of `map`, or of x.
static unsigned ops_of(const Config *config) {
  unsigned listed = config_find(config, "reduce.quantiles") ? OP_QUANTILES : 0;
  return (unsigned)config_count(config, "reduce.ops", listed || has_fields(config) ? 0 : OP_SUM) |
         listed | (config_find(config, "reduce.combine") ? OP_COMBINE : 0);
}

static void add_implied_inputs(const Config *config, InputNames *names) {
  unsigned ops = ops_of(config);
  bool only_counts = ops == OP_COUNT && !config_count(config, "reduce.nan", 0);
  if (ops && !only_counts && !config_find(config, "reduce.map"))
    input_names_add(names, "x", 1, NULL);
}

static void warn_of_idle_keys(Job *job) {
  const Reduce *reduce = job->options;
  unsigned ops = 0;
  for (unsigned i = 0; i < reduce->value_count; i++)
    ops |= reduce->values[i].ops;
  if (!(ops & NEEDS_MOMENTS))
    setting_warn_if_set(config_find(job->config, "reduce.ddof"), &job->warnings,
                        "ops has neither var nor std");
  if (!(ops & NEEDS_SUM))
    setting_warn_if_set(config_find(job->config, "reduce.precision"), &job->warnings,
                        "ops has neither sum nor mean");
  if (!(ops & OP_QUANTILES))
    setting_warn_if_set(config_find(job->config, "reduce.method"), &job->warnings,
                        "there are no quantiles, and the median is always linear");
}

static Status configure(Job *job) {
  const Config *config = job->config;
  Reduce *reduce = job->options;
  reduce->omit_nan = config_count(config, "reduce.nan", 0);
  reduce->is_fast = config_count(config, "reduce.precision", 0);
  job->has_only_boxes =
      (has_fields(config) || ops_of(config) & NEEDS_ORDER) && job->grouping.kind <= BY_BLOCK;
  TRY(loader_open(&reduce->loader, &job->input.variables, config, &job->code));
  if (ops_of(config)) {
    TRY(loader_add_map(&reduce->loader, config));
    reduce_add_value(job, ops_of(config));
  } else if (config_find(config, "reduce.map")) {
    return REFUSE(config_find(config, "reduce.map"),
                  "only `ops` would see it, and there are none: write it into the fields");
  }
  TRY(configure_combine(job));
  if (has_fields(config))
    TRY(reduce_read_fields(job));

  warn_of_idle_keys(job);
  return reduce_declare(job);
}

void reduce_release(Job *job) {
  Reduce *reduce = job->options;
  loader_free(&reduce->loader);
  expression_free(&reduce->combine);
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
