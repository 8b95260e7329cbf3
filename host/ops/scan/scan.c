#include "host/ops/scan/scan.h"

enum { FIELD_TOTAL };

static const Option options[] = {
    {"op", OPTION_WORD, "sum (default), min or max",
     .words = (const char *const[]){"sum", "min", "max", NULL},
     .replaces = {"combine", "identity"}},
    COMBINE_OPTIONS(.help = "an associative operator in a and b, of which a is the earlier",
                    .replaces = {"op"}),
    {"exclusive", OPTION_WORD,
     "yes: each total leaves its own element out, so the first is the identity",
     .words = switch_words},
    MAP_OPTION,
    {"axis", OPTION_TEXT, .help = "the one axis to go along; without it the input is flat"},
    {0},
};

// Integer extremes are elements, so they keep that type.
static Type result_type(const Scan *scan, const Config *config) {
  Type element = *scan->loader.inputs.types;
  if (scan->op == SCAN_COMBINE)
    return expression_type(&scan->combine.expression);
  if (config_find(config, "scan.map") || type_is_real(element))
    return *scan->loader.values;
  return scan->op != SCAN_SUM ? element : type_is_signed(element) || element == BOOL ? I64 : U64;
}

static Scalar identity_of(const Scan *scan) {
  if (scan->op == SCAN_COMBINE || scan->op == SCAN_SUM)
    return scan->combine.identity;
  if (type_is_real(scan->type))
    return (Scalar){.real = scan->op == SCAN_MIN ? INFINITY : -INFINITY};
  return (Scalar){.whole = (scan->op == SCAN_MIN ? integer_greatest : integer_least)(scan->type)};
}

static Status read_operator(Job *job) {
  const Config *config = job->config;
  Scan *scan = job->options;
  const Setting *combine = config_find(config, "scan.combine");
  TRY(combine_read(&scan->combine, config, &scan->loader, &job->code));
  scan->op = combine ? SCAN_COMBINE : (int)config_count(config, "scan.op", SCAN_SUM);
  scan->type = result_type(scan, config);
  scan->identity = lane_of_scalar(scan->type, identity_of(scan));
  scan->noise = loader_noise(&scan->loader, 0) +
                (combine ? expression_noise(&scan->combine.expression, ROUNDED) : 0);
  if (!combine)
    code_define_number(&job->code, "IDENTITY",
                       type_is_real(scan->type) || scan->type == U64 ? scan->type : I64,
                       identity_of(scan));
  return OK;
}

static Status configure(Job *job) {
  const Config *config = job->config;
  Scan *scan = job->options;
  ArrayFields *arrays = &job->arrays;
  TRY(grouping_configure(&arrays->along, config));
  if (arrays->along.list.count > 1)
    return REFUSE(arrays->along.setting,
                  "a scan goes along one axis: input.shape can join neighbours into one");
  scan->is_exclusive = config_count(config, "scan.exclusive", false);
  TRY(loader_open(&scan->loader, &job->input.variables, config, &job->code));
  TRY(loader_add_map(&scan->loader, config));
  TRY(read_operator(job));

  arrays->items[arrays->count++] = (ArrayField){"values", .type = scan->type};
  arrays->has_bounds = type_is_real(scan->type) && (scan->op == SCAN_SUM || scan->noise > 0);
  arrays->tolerance = scan->noise;
  if (!arrays->along.list.count)
    job->fields[FIELD_TOTAL] = (Field){"total", .type = field_type_of_lanes(scan->type)};
  job->state_bytes = sizeof(ScanCarry);

  loader_define(&scan->loader, &job->code);
  code_define(&job->code, "SCAN_OP", "%d", scan->op);
  code_define(&job->code, "RESULT_TYPE", "%s", type_cuda_name(scan->type));
  code_define(&job->code, "EXCLUSIVE", "%d", scan->is_exclusive);
  code_define(&job->code, "SEGMENTED", "%d", arrays->along.list.count > 0);
  return OK;
}

static void release(Job *job) {
  Scan *scan = job->options;
  loader_free(&scan->loader);
  expression_free(&scan->combine.expression);
}

static unsigned finish(const Job *job, const Outputs *outputs) {
  output_word(outputs, FIELD_TOTAL, 0, scan_total(job->options, outputs->state).bits);
  return 0;
}

static void annotate(const Job *job, const void *state, Result *result) {
  if (job->arrays.has_bounds)
    result_tolerate(result, "total", scan_bound(job->options, state, result->info.elements));
}

const Op scan_op = {
    .section = {"scan", options, .is_op = true},
    .algorithms = (const char *const[]){"look_back", NULL},
    .options_bytes = sizeof(Scan),
    .add_implied_inputs = loader_imply_x_without_map,
    .configure = configure,
    .release = release,
    .specialise = scan_specialise,
    .launch = scan_launch,
    .reference = scan_reference,
    .append = scan_append,
    .finish = finish,
    .annotate = annotate,
};
