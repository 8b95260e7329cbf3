#include "host/ops/histogram/histogram.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_BINS = 1 << 26 };

static const char *const real_words[] = {"f16|float16", "f32|float32", "f64|float64", NULL};

static const Option options[] = {
    {"bins", OPTION_COUNT, "how many; auto is one for each value of u8 or u16", true, .least = 1,
     .most = MOST_BINS},
    {"range", OPTION_TEXT, "LO, HI; or auto, the default for reals", .replaces = {"edges"},
     .change = CHANGES_STATE},
    {"edges", OPTION_TEXT, "the edges of uneven bins, in order", .replaces = {"range"},
     .change = CHANGES_STATE},
    {"edge_type", OPTION_WORD,
     "f16, f32 or f64: what edges are rounded to; by default as the samples", true,
     .words = real_words, .is_incidental = true},
    {"step_type", OPTION_WORD, "f16, f32 or f64 (default): what a range's edges are worked out in",
     true, .words = real_words, .is_incidental = true},
    {"channels", OPTION_COUNT, "interleaved channels: 1 to 4; a PNG states its own", .least = 1,
     .most = 4},
    WHERE_OPTION,
    MAP_OPTION,
    GROUPING_OPTIONS,
    {0},
};

static bool is_below(Number a, Number b) {
  return a.is_whole && b.is_whole ? a.whole < b.whole : a.real < b.real;
}

static Status use_range(Histogram *histogram, const Number *ends, size_t count) {
  if (count != 2)
    return FAIL(INVALID, "give two numbers, as in 0, 2.5, or auto");
  if (!isfinite(ends[0].real) || !isfinite(ends[1].real) || !is_below(ends[0], ends[1]))
    return FAIL(INVALID, "the ends must be finite, and the first below the second");
  return histogram_set_range(histogram, ends[0], ends[1]);
}

static Numeral numeral_of_edge(Number edge) {
  return edge.is_whole && !whole_fits_f64(edge.whole) ? numeral_of_whole(edge.whole)
                                                      : numeral_of_real(edge.real);
}

static Status use_edges(Histogram *histogram, const Number *edges, size_t count) {
  if (count < 2 || count - 1 > MOST_BINS)
    return FAIL(INVALID, "give from 2 to %d edges, as in 1, 10, 100", MOST_BINS + 1);
  for (size_t i = 1; i < count; i++)
    if (isnan(edges[i - 1].real) || isnan(edges[i].real) || is_below(edges[i], edges[i - 1]))
      return FAIL(INVALID, "edges must be in increasing order, but %s follows %s",
                  numeral_of_edge(edges[i]).text, numeral_of_edge(edges[i - 1]).text);
  histogram->binning.bins = (unsigned)count - 1;
  return histogram_set_edges(histogram, edges);
}

static Status read_numbers(Histogram *histogram, const Setting *setting,
                           Status (*use)(Histogram *, const Number *, size_t)) {
  Number *numbers;
  size_t count;
  Status status = option_parse_list(setting->text, &numbers, &count);
  if (status == OK)
    status = use(histogram, numbers, count);
  free(numbers);
  if (status == INVALID)
    setting_blame(setting);
  return status;
}

static Status read_edges(Histogram *histogram, const Setting *setting, const Setting *bins) {
  TRY(read_numbers(histogram, setting, use_edges));
  bool overridden = bins && bins->line && !setting->line;
  if (bins && !overridden && bins->value.count != histogram->binning.bins)
    return REFUSE(bins, "the edges make %u bins: remove this key", histogram->binning.bins);
  return OK;
}

static void read_rounding(Histogram *histogram, const Config *config) {
  static const int digits[] = {F16_DIGITS, F32_DIGITS, F64_DIGITS};
  const Setting *steps = config_find(config, "histogram.step_type"),
                *edges = config_find(config, "histogram.edge_type");
  Binning *binning = &histogram->binning;
  Type value = histogram->loader.value;
  binning->samples = value == F32   ? F32_SAMPLES
                     : value == F64 ? F64_SAMPLES
                     : value == U64 ? UNSIGNED_SAMPLES
                                    : SIGNED_SAMPLES;
  binning->rounding.steps = steps ? digits[steps->value.count] : F64_DIGITS;
  binning->rounding.edges = edges          ? digits[edges->value.count]
                            : value == F32 ? F32_DIGITS
                                           : F64_DIGITS;
  binning->is_stated = steps || edges;
}

static Status read_bins(Histogram *histogram, Type type, const Config *config) {
  const Setting *bins = config_find(config, "histogram.bins");
  const Setting *range = config_find(config, "histogram.range");
  const Setting *edges = config_find(config, "histogram.edges");
  if (edges)
    return read_edges(histogram, edges, bins);
  const Setting *any_bins = config_find_even_auto(config, "histogram.bins");
  if (!any_bins)
    return REFUSE_SECTION(config, "histogram", "how many bins? Add a line such as bins = 256");
  if (!bins && type != U8 && type != U16 && type != BOOL)
    return REFUSE(any_bins, "auto is a bin for each value of u8 or u16: give a number for %s",
                  type_name(type));
  histogram->binning.bins =
      bins ? (unsigned)bins->value.count : (unsigned)integer_greatest(type) + 1;
  if (range && strcasecmp(range->text, "auto") != 0)
    return read_numbers(histogram, range, use_range);
  histogram->binning.method = range || type_is_real(histogram->loader.value) ? BY_EXTENT : BY_VALUE;
  return OK;
}

// One channel has no axis of its own.
static Field counts_field(const char *name, const Binning *binning, bool per_bin) {
  Field field = {name, .type = GPUPRIM_FIELD_U64};
  if (binning->channels > 1)
    field.shape[field.rank++] = binning->channels;
  if (per_bin)
    field.shape[field.rank++] = binning->bins;
  return field;
}

static void declare_fields(Job *job) {
  const Histogram *histogram = job->options;
  const Binning *binning = &histogram->binning;
  job->fields[FIELD_COUNTS] = counts_field("counts", binning, true);
  job->fields[FIELD_EDGES] =
      (Field){"edges", GPUPRIM_FIELD_F64, 1, .shape = {binning->bins + 1}, .is_shared = true};
  job->fields[FIELD_BELOW] = counts_field("below", binning, false);
  job->fields[FIELD_ABOVE] = counts_field("above", binning, false);
  job->fields[FIELD_NAN] = counts_field("nan", binning, false);
  bool has_long_integers = binning->samples >= SIGNED_SAMPLES &&
                           (type_size(job->type) == 8 || histogram->loader.map.steps);
  if (histogram->rule.is_whole || (binning->method == BY_EXTENT && has_long_integers))
    job->fields[FIELD_EXACT_EDGES] = (Field){
        "exact_edges", GPUPRIM_FIELD_I128, 1, {binning->bins + 1}, "edges", .is_shared = true};
}

static void define_binning(const Binning *binning, Code *code) {
  static const char *const methods[] = {[BY_VALUE] = "BY_VALUE",
                                        [BY_RANGE] = "BY_RANGE",
                                        [BY_EXTENT] = "BY_EXTENT",
                                        [BY_TABLE] = "BY_TABLE"};
  code_define(code, "BINS", "%u", binning->bins);
  code_define(code, "CHANNELS", "%u", binning->channels);
  code_define(code, "BINNING", "%s", methods[binning->method]);
  code_define(code, "STEP_DIGITS", "%d", binning->rounding.steps);
  code_define(code, "EDGE_DIGITS", "%d", binning->rounding.edges);
  code_define(code, "STATED", "%d", binning->is_stated);
}

// Among groups, channels are an axis like any other.
static Status read_channels(Job *job) {
  const Setting *setting = config_find(job->config, "histogram.channels");
  unsigned given = setting ? (unsigned)setting->value.count : 1;
  if (job_has_groups(job) && given > 1)
    return REFUSE(setting,
                  "it cannot stand beside %s: make the channels the last axis with input.shape",
                  job->grouping.setting->key);
  job->channels = job_has_groups(job) ? 0 : job->input.channels ? job->input.channels : given;
  ((Histogram *)job->options)->binning.channels = MAX(job->channels, 1);
  if (setting && given != MAX(job->channels, 1))
    setting_warn_if_set(setting, &job->warnings, "the image states its own");
  return OK;
}

static Status configure(Job *job) {
  const Config *config = job->config;
  Histogram *histogram = job->options;
  TRY(read_channels(job));
  TRY(loader_configure(&histogram->loader, job->type, config, &job->code));
  read_rounding(histogram, config);
  TRY(read_bins(histogram, job->type, config));
  define_binning(&histogram->binning, &job->code);
  declare_fields(job);
  job->state_bytes = histogram_counters(histogram) * sizeof(uint64_t) + sizeof(Extent);
  job->table_bytes = histogram->table_bytes;
  job->needs_order = job->channels > 1;
  job->record_bytes = histogram_counters(histogram) * sizeof(uint64_t);
  if (histogram->binning.method == BY_EXTENT) {
    job->passes = 2;
    job->passes_reason = "range = auto takes two passes over the data; range = LO, HI takes one";
  }
  return OK;
}

static void release(Job *job) {
  Histogram *histogram = job->options;
  loader_free(&histogram->loader);
  free((void *)histogram->rule.table);
}

static void write_table(const Job *job, void *table) {
  memcpy(table, ((const Histogram *)job->options)->rule.table, job->table_bytes);
}

static unsigned finish(const Job *job, const Outputs *outputs) {
  const Histogram *histogram = job->options;
  Rule rule = histogram_rule(&histogram->binning, &histogram->rule, outputs->state);
  for (unsigned i = 0; i <= histogram->binning.bins; i++)
    histogram_finish_edge(outputs, &histogram->binning, &rule, i);
  return 0;
}

void histogram_tolerate_edges(const Job *job, const void *state, Result *result) {
  const Histogram *histogram = job->options;
  Rule rule = histogram_rule(&histogram->binning, &histogram->rule, state);
  if (histogram->binning.method == BY_EXTENT)
    result_tolerate(result, "edges",
                    expression_noise(&histogram->loader.map, TRANSCENDENTAL) *
                        MAX(fabs(rule.start), fabs(rule.high)));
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
    .configure = configure,
    .release = release,
    .specialise = histogram_specialise,
    .write_table = write_table,
    .scratch_bytes = histogram_scratch_bytes,
    .launch = histogram_launch,
    .reference = histogram_reference,
    .merge = histogram_merge,
    .finish = finish,
    .finish_kernel = "histogram_finish",
    .launch_finish = histogram_launch_finish,
    .annotate = annotate,
    .groups = &histogram_group_op,
};
