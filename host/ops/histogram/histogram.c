#include "host/ops/histogram/histogram.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const Option options[] = {
    DIMENSION_OPTIONS,
    {"channels", OPTION_COUNT, "interleaved channels: 1 to 4; a PNG states its own", .least = 1,
     .most = 4},
    WHERE_OPTION,
    MAP_OPTION,
    GROUPING_OPTIONS,
    EXPRESSION_OPTION("weights", "adds `sums`: each bin's total of this, as in w"),
    {"sums2", OPTION_WORD, "yes: adds `sums2`, the totals of the weights' squares",
     .words = switch_words},
    {"precision", OPTION_WORD, "of those: exact, the true sum rounded once; or fast, added in f64",
     .words = (const char *const[]){"exact", "fast", NULL}},
    {0},
};

static const Setting *next_dimension(const Config *config, const Setting *heading) {
  return config_next_heading(config, &dimension_section, heading);
}

static void add_implied_inputs(const Config *config, InputNames *names) {
  if (!next_dimension(config, NULL) && !config_find(config, "histogram.map"))
    input_names_add(names, "x", 1, NULL);
  for (const Setting *each = NULL; (each = next_dimension(config, each));) {
    const char *name = title_name(each->title);
    if (!config_find_named(config, "dimension", name, "map"))
      input_names_add(names, name, strlen(name), each);
  }
}

static Status read_dimensions(Job *job) {
  const Config *config = job->config;
  Binnings *binnings = &((Histogram *)job->options)->binnings;
  const Setting *first = next_dimension(config, NULL);
  for (const Option *option = dimension_section.options; first && option->name; option++) {
    const Setting *own = config_find_under(config, &(Heading){&job->op->section, ""}, option->name);
    if (own)
      return REFUSE(own, "it cannot stand beside [%s]: each dimension has its own", first->title);
  }
  if (first && !next_dimension(config, first))
    return REFUSE(
        first,
        "a histogram of one dimension needs no [%s]: put its keys in [histogram], or add a second",
        first->title);
  binnings->bins = 1;
  for (const Setting *each = first ? first : config_op(config); each;
       each = first ? next_dimension(config, each) : NULL) {
    if (binnings->rank == MOST_DIMENSIONS)
      return REFUSE(each, "a histogram has at most %d dimensions", MOST_DIMENSIONS);
    TRY(histogram_add_dimension(job, each));
    TRY(histogram_plan_search(job->options, binnings->rank - 1));
    uint64_t bins = (uint64_t)binnings->bins * binnings->of[binnings->rank - 1].bins;
    if (bins > MOST_BINS)
      return REFUSE(each, "with [%s] there are %" PRIu64 " bins, and the limit is 2^26",
                    each->title, bins);
    binnings->bins = (unsigned)bins;
  }
  return OK;
}

// One channel has no axis of its own.
static Field counts_field(const char *name, int type, const Binnings *binnings, bool per_bin) {
  Field field = {name, .type = type};
  if (binnings->channels > 1)
    field.shape[field.rank++] = binnings->channels;
  for (unsigned i = 0; per_bin && i < binnings->rank; i++)
    field.shape[field.rank++] = binnings->of[i].bins;
  return field;
}

static void declare_edges(Job *job, unsigned number) {
  const Histogram *histogram = job->options;
  const Dimension *dimension = &histogram->dimensions[number];
  const Binning *binning = dimension->binning;
  job->fields[FIELD_EDGES + number] = (Field){dimension->edges_name, GPUPRIM_FIELD_F64, 1,
                                              .shape = {binning->bins + 1}, .is_shared = true};
  bool has_long_integers = binning->samples >= SIGNED_SAMPLES &&
                           (type_size(job->type) == 8 || histogram->loader.map.steps);
  if (dimension->rule->is_whole || (binning->method == BY_EXTENT && has_long_integers))
    job->fields[FIELD_EXACT_EDGES + number] =
        (Field){dimension->exact_name, GPUPRIM_FIELD_I128,    1,
                {binning->bins + 1},   dimension->edges_name, .is_shared = true};
}

static void declare_fields(Job *job) {
  const Histogram *histogram = job->options;
  const Binnings *binnings = &histogram->binnings;
  job->fields[FIELD_COUNTS] = counts_field("counts", GPUPRIM_FIELD_U64, binnings, true);
  if (histogram->has_weights)
    job->fields[FIELD_SUMS] = counts_field(
        "sums", field_type_of(histogram->loader.values[binnings->rank]), binnings, true);
  if (histogram->has_squares)
    job->fields[FIELD_SUMS2] = counts_field("sums2", GPUPRIM_FIELD_F64, binnings, true);
  for (unsigned i = 0; i < binnings->rank; i++)
    declare_edges(job, i);
  if (binnings->rank == 1)
    job->fields[FIELD_BELOW] = counts_field("below", GPUPRIM_FIELD_U64, binnings, false);
  job->fields[FIELD_ABOVE] =
      counts_field(binnings->rank == 1 ? "above" : "outside", GPUPRIM_FIELD_U64, binnings, false);
  job->fields[FIELD_NAN] = counts_field("nan", GPUPRIM_FIELD_U64, binnings, false);
}

static void define_binnings(const Histogram *histogram, Code *code) {
  static const char *const methods[] = {[BY_VALUE] = "BY_VALUE",
                                        [BY_RANGE] = "BY_RANGE",
                                        [BY_EXTENT] = "BY_EXTENT",
                                        [BY_TABLE] = "BY_TABLE"};
  const Binnings *binnings = &histogram->binnings;
  code_define(code, "BINS", "%u", binnings->bins);
  code_define(code, "CHANNELS", "%u", binnings->channels);
  code_define(code, "COUNTERS", "%u", binnings->counters);
  code_define(code, "COUNTS_BYTES", "%d", histogram->counts_bytes);
  for (unsigned i = 0; i < binnings->rank; i++) {
    const Binning *each = &histogram->dimensions[i].searched.binning;
    text_printf(&code->macros, "%s{%u, %s, %d, %d, %d, %d}", i ? ", " : "#define BINNINGS {",
                each->bins, methods[each->method], each->rounding.steps, each->rounding.edges,
                each->is_stated, histogram->loader.kernels_skip_last[i]);
  }
  text_printf(&code->macros, "}\n");
  // No kernel reads these, but a live plan must not take another function for its moved edges.
  const Loader *loader = &histogram->loader;
  for (unsigned i = 0; i < binnings->rank; i++)
    if (loader->kernels_skip_last[i])
      text_printf(&code->macros, "#define EDGES_%u_MOVED_FROM %s\n", i,
                  operators[loader->map.steps[loader->steps[i]].op].name);
}

// Among groups and dimensions, channels are an axis like any other.
static Status read_channels(Job *job) {
  const Setting *setting = config_find(job->config, "histogram.channels"),
                *dimension = next_dimension(job->config, NULL);
  unsigned given = setting ? (unsigned)setting->value.count : 1;
  bool has_none = job_has_groups(job) || dimension;
  if (has_none && given > 1)
    return REFUSE(setting,
                  "it cannot stand beside %s: make the channels the last axis with input.shape",
                  job_has_groups(job) ? job->grouping.setting->key : dimension->title);
  job->channels = has_none ? 0 : job->input.channels ? job->input.channels : given;
  ((Histogram *)job->options)->binnings.channels = MAX(job->channels, 1);
  if (setting && given != MAX(job->channels, 1))
    setting_warn_if_set(setting, &job->warnings, "the image states its own");
  return OK;
}

static Status configure(Job *job) {
  Histogram *histogram = job->options;
  Binnings *binnings = &histogram->binnings;
  TRY(read_channels(job));
  TRY(loader_open(&histogram->loader, &job->input.variables, job->config, &job->code));
  TRY(read_dimensions(job));
  TRY(histogram_read_weights(job));
  TRY(cells_add_key(job, &histogram->loader));
  loader_define(&histogram->loader, &job->code);
  job->needs_order = job->channels > 1;
  declare_fields(job);
  if (histogram->has_weights || job->grouping.kind > BY_BLOCK)
    TRY(histogram_declare_cells(job));
  histogram->counts_bytes =
      job_element_bytes(job) == 1 && binnings->rank == 1 && !job_has_cells(job);
  binnings->counters = job_has_cells(job) ? 0 : (unsigned)histogram_counters(histogram);
  define_binnings(histogram, &job->code);
  job->state_bytes = binnings->counters * sizeof(uint64_t) + binnings->rank * sizeof(Extent);
  job->record_bytes = histogram_counters(histogram) * sizeof(uint64_t);
  for (unsigned i = 0; i < binnings->rank; i++) {
    job->table_bytes += histogram_table_bytes(&histogram->dimensions[i]);
    job->passes = binnings->of[i].method == BY_EXTENT ? 2 : job->passes;
  }
  job->table_bytes += edge_parts_table_bytes(job);
  job->passes_reason = "range = auto takes two passes over the data; range = LO, HI takes one";
  return OK;
}

static void release(Job *job) {
  Histogram *histogram = job->options;
  loader_free(&histogram->loader);
  for (unsigned i = 0; i < MOST_DIMENSIONS; i++) {
    const Searched *searched = &histogram->dimensions[i].searched;
    free((void *)histogram->rules.of[i].table);
    free(searched->moved_bytes ? (void *)searched->rule.table : NULL);
  }
}

static unsigned finish(const Job *job, const Outputs *outputs) {
  const Histogram *histogram = job->options;
  histogram_finish_fields(outputs, &histogram->binnings, &histogram->rules, 0, 1);
  return 0;
}

void histogram_tolerate_edges(const Job *job, const void *state, Result *result) {
  const Histogram *histogram = job->options;
  for (unsigned i = 0; i < histogram->binnings.rank; i++) {
    Rule rule = histogram_rule(&histogram->binnings, &histogram->rules, state, i);
    if (histogram->binnings.of[i].method == BY_EXTENT)
      result_tolerate(result, histogram->dimensions[i].edges_name,
                      loader_noise(&histogram->loader, i) * MAX(fabs(rule.start), fabs(rule.high)));
  }
}

static void annotate(const Job *job, const void *state, Result *result) {
  const Histogram *histogram = job->options;
  if (histogram->loader.where.steps) {
    result->info.left_out = result->info.elements;
    for (size_t i = 0; i < histogram_counters(histogram); i++)
      result->info.left_out -= ((const uint64_t *)state)[i];
  }
  histogram_tolerate_edges(job, state, result);
}

const Op histogram_op = {
    .section = {"histogram", options, .is_op = true},
    .algorithms =
        (const char *const[]){[ALGORITHM_ATOMIC] = "atomic", [ALGORITHM_SORT] = "sort", NULL},
    .options_bytes = sizeof(Histogram),
    .companion = &dimension_section,
    .add_implied_inputs = add_implied_inputs,
    .configure = configure,
    .release = release,
    .specialise = histogram_specialise,
    .write_table = histogram_write_table,
    .scratch_bytes = histogram_scratch_bytes,
    .launch = histogram_launch,
    .reference = histogram_reference,
    .merge = histogram_merge,
    .finish = finish,
    .finish_kernel = "histogram_finish",
    .launch_finish = histogram_launch_finish,
    .annotate = annotate,
    .groups = &histogram_group_op,
    .cells = &histogram_cell_op,
};
