#include "host/ops/integrate/integrate.h"

#include <stdio.h>
#include <stdlib.h>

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
    {"lower", OPTION_TEXT, "the box starts here: one number, or one for each dimension; default 0",
     .change = CHANGES_STATE, .is_incidental = true},
    {"upper", OPTION_TEXT, "and ends here; default 1", .change = CHANGES_STATE,
     .is_incidental = true},
    {"type", OPTION_WORD, "f64 (default) or f32", .words = type_words},
    {"tolerance", OPTION_NUMBER,
     .help = "double the points until the interval's half-width is under this",
     .change = CHANGES_FREELY, .is_incidental = true},
    {"max_points", OPTION_COUNT, "where doubling stops; default 2^24", .least = 1,
     .most = MOST_POINTS, .change = CHANGES_FREELY, .is_incidental = true},
    {0},
};

static Status declare_field(Job *job, const Setting *setting, Field field) {
  for (size_t slot = 0; slot < job->slot_count; slot++)
    if (strcmp(job->fields[slot].name, field.name) == 0)
      return REFUSE(setting, "the result would have two fields named %s: rename one", field.name);
  job->fields[job->slot_count++] = field;
  return OK;
}

// `setting` is f, source, or a key of [fields].
static Status add_integrand(Job *job, const Setting *setting) {
  static const char *const plain_names[] = {"estimate", "std_error", "interval"};
  Integral *integral = job->options;
  if (integral->count == MOST_INTEGRANDS)
    return REFUSE(setting, "too many integrands: the limit is %d", MOST_INTEGRANDS);
  int *step = &integral->steps[integral->count];
  Integrand *integrand = &integral->integrands[integral->count++];
  bool is_named = setting->section == &fields_section;
  *integrand = (Integrand){is_named ? setting->key : "f", .reads_point = true};
  for (int field = 0; field < FIELDS_OF_INTEGRAND; field++) {
    char *name = integrand->fields[field];
    if (is_named)
      snprintf(name, sizeof(Key), field ? "%.*s_%s" : "%.*s%.0s", LONGEST_KEY, setting->key,
               plain_names[field]);
    else
      snprintf(name, sizeof(Key), "%s", plain_names[field]);
    TRY(declare_field(job, setting,
                      (Field){name, GPUPRIM_FIELD_F64, field == FIELD_INTERVAL,
                              .shape = {field == FIELD_INTERVAL ? 2 : 0}}));
  }
  if (setting->option->kind == OPTION_PATH)
    return OK;
  Scope scope = {.type = job->type, .real = job->type, .dimensions = integral->sequence.dimensions};
  TRY(expression_extend(&integral->f, setting, setting->text, scope, step));
  integrand->reads_point = expression_reads_point(&integral->f, *step);
  return expression_make_real(&integral->f, job->type, step) == OK
             ? OK
             : REFUSE(setting, "%s", error_message());
}

static Status read_integrands(Job *job) {
  const Config *config = job->config;
  Integral *integral = job->options;
  const Setting *source = config_find(config, "integrate.source"),
                *single = source ? source : config_find(config, "integrate.f"),
                *field = config_next_key(config, &fields_section, NULL);
  if (single && field)
    return REFUSE(single,
                  "[fields] takes the place of this key: move the integrand there, with a name");
  if (!single && !field)
    return REFUSE_SECTION(config, "integrate",
                          "integrate what? Add a line such as f = prod(2 * x[i])");
  job->slot_count = 0;
  if (single)
    TRY(add_integrand(job, single));
  for (; field; field = config_next_key(config, &fields_section, field))
    TRY(add_integrand(job, field));
  static const char *const names[] = {[FIELD_POINTS] = "points", [FIELD_REPLICATES] = "replicates"};
  for (int i = 0; i < FIELDS_OF_ALL; i++)
    TRY(declare_field(job, config_find_under(config, &(Heading){&fields_section, ""}, names[i]),
                      (Field){names[i], .type = GPUPRIM_FIELD_U64}));
  code_define(&job->code, "INTEGRANDS", "%u", integral->count);
  if (!source) {
    code_define_tuple(&job->code, "F", &integral->f, integral->steps, integral->count);
    return OK;
  }
  job->gpu_only_reason =
      "integrate.source is CUDA, so it runs only on the GPU: for the CPU, write f";
  return source_file_read(&integral->source, source);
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

  job->most_items = MOST_POINTS;
  job->is_adaptive = tolerance != NULL;
  job->elements_per_item = sequence->replicates;
  job->item_cost = (uint64_t)sequence->replicates * sequence->dimensions;
  job->work_bytes = job->index_count * job->item_cost * type_size(job->type);
  TRY(read_integrands(job));
  job->state_bytes = (size_t)integral->count * sequence->replicates * sizeof(Replicate);
  TRY(sequence_prepare(sequence, job));
  return integral_read_box(job);
}

static void release(Job *job) {
  Integral *integral = job->options;
  sequence_free(&integral->sequence);
  free(integral->box.sides);
  expression_free(&integral->f);
  source_file_free(&integral->source);
}

const Op integrate_op = {
    .section = {"integrate", options, .is_op = true},
    .reads = READS_INDICES,
    .algorithms = (const char *const[]){"auto", NULL},
    .options_bytes = sizeof(Integral),
    .takes_fields = true,
    .configure = configure,
    .release = release,
    .specialise = integral_specialise,
    .write_table = integral_write_table,
    .scratch_bytes = integral_scratch_bytes,
    .launch = integral_launch,
    .reference = integral_reference,
    .merge = integral_merge,
    .finish = integral_finish,
    .annotate = integral_annotate,
    .extend = integral_extend,
};
