// The keys of one dimension: those of [histogram] itself, or of a [dimension.NAME].
#include "host/ops/histogram/histogram.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

const char *const edge_type_words[] = {"f16|float16", "f32|float32", "f64|float64", NULL};

enum { ROUND_DIGITS = 9 };

static const Option options[] = {
    DIMENSION_OPTIONS, EXPRESSION_OPTION("map", "the coordinate; by default the input NAME"), {0}};

const Section dimension_section = {"dimension", options, .is_named = true};

static const Setting *key_even_auto(const Setting *heading, const char *key) {
  Heading own = {heading->section, ""};
  memcpy(own.title, heading->title, sizeof(Key));
  return config_find_under(heading->config, &own, key);
}

static const Setting *key_of(const Setting *heading, const char *key) {
  const Setting *setting = key_even_auto(heading, key);
  return setting && !setting->value.is_auto ? setting : NULL;
}

static bool is_below(Number a, Number b) {
  return a.is_whole && b.is_whole ? a.whole < b.whole : a.real < b.real;
}

static Status use_range(Dimension *dimension, const Number *ends, size_t count) {
  if (count != 2)
    return FAIL(INVALID, "give two numbers, as in 0, 2.5, or auto");
  if (!isfinite(ends[0].real) || !isfinite(ends[1].real) || !is_below(ends[0], ends[1]))
    return FAIL(INVALID, "the ends must be finite, and the first below the second");
  return histogram_set_range(dimension, ends[0], ends[1]);
}

static Numeral numeral_of_edge(Number edge) {
  return edge.is_whole && !whole_fits_f64(edge.whole) ? numeral_of_whole(edge.whole)
                                                      : numeral_of_real(edge.real);
}

static Status use_edges(Dimension *dimension, const Number *edges, size_t count) {
  if (count < 2 || count - 1 > MOST_BINS)
    return FAIL(INVALID, "give from 2 to %d edges, as in 1, 10, 100", MOST_BINS + 1);
  for (size_t i = 1; i < count; i++)
    if (isnan(edges[i - 1].real) || isnan(edges[i].real) || is_below(edges[i], edges[i - 1]))
      return FAIL(INVALID, "edges must be in increasing order, but %s follows %s",
                  numeral_of_edge(edges[i]).text, numeral_of_edge(edges[i - 1]).text);
  dimension->binning->bins = (unsigned)count - 1;
  return histogram_set_edges(dimension, edges);
}

// An edge that is a short number but for rounding is made that number, so that 100 falls into the
// bin that begins there.
static Status use_log_range(Dimension *dimension, const Number *ends, size_t count) {
  if (count != 2 || !(ends[0].real > 0 && ends[0].real < ends[1].real && isfinite(ends[1].real)))
    return FAIL(INVALID, "spacing = log needs two rising numbers above 0, as in 0.001, 1000");
  unsigned bins = dimension->binning->bins;
  Number *edges = calloc(bins + 1, sizeof *edges);
  if (!edges)
    return OUT_OF_MEMORY();
  long double low = log10l(ends[0].real), high = log10l(ends[1].real);
  for (unsigned i = 1; i < bins; i++) {
    double edge = (double)powl(10, low + (high - low) * i / bins), round;
    if (real_parse(numeral_rounded(edge, ROUND_DIGITS).text, &round) &&
        fabs(round - edge) <= 4 * DBL_EPSILON * edge)
      edge = round;
    edges[i].real = fmin(fmax(edge, i > 1 ? edges[i - 1].real : ends[0].real), ends[1].real);
  }
  edges[0] = ends[0];
  edges[bins] = ends[1];
  Status status = histogram_set_edges(dimension, edges);
  free(edges);
  return status;
}

static Status read_numbers(Dimension *dimension, const Setting *setting,
                           Status (*use)(Dimension *, const Number *, size_t)) {
  Number *numbers;
  size_t count;
  Status status = option_parse_list(setting->text, &numbers, &count);
  if (status == OK)
    status = use(dimension, numbers, count);
  free(numbers);
  if (status == INVALID)
    setting_blame(setting);
  return status;
}

static Status read_edges(Dimension *dimension, const Setting *setting, const Setting *bins) {
  TRY(read_numbers(dimension, setting, use_edges));
  bool overridden = bins && bins->line && !setting->line;
  if (bins && !overridden && bins->value.count != dimension->binning->bins)
    return REFUSE(bins, "the edges make %u bins: remove this key", dimension->binning->bins);
  return OK;
}

// numpy.histogramdd keeps its edges in f64, unlike numpy.histogram.
static void read_rounding(Binning *binning, Type value, const Setting *heading) {
  static const int digits[] = {F16_DIGITS, F32_DIGITS, F64_DIGITS};
  const Setting *steps = key_of(heading, "step_type"), *edges = key_of(heading, "edge_type");
  binning->samples = value == F32   ? F32_SAMPLES
                     : value == F64 ? F64_SAMPLES
                     : value == U64 ? UNSIGNED_SAMPLES
                                    : SIGNED_SAMPLES;
  binning->rounding.steps = steps ? digits[steps->value.count] : F64_DIGITS;
  binning->rounding.edges = edges                                     ? digits[edges->value.count]
                            : value == F32 && heading->section->is_op ? F32_DIGITS
                                                                      : F64_DIGITS;
  binning->is_stated = steps || edges;
}

// `element` is the type of the input that the samples come from.
static Status read_bins(Dimension *dimension, Type element, Type value, const Setting *heading) {
  const Setting *bins = key_of(heading, "bins"), *range = key_of(heading, "range"),
                *edges = key_of(heading, "edges");
  const Setting *spacing = key_of(heading, "spacing");
  bool is_log = spacing && spacing->value.count;
  if (edges && is_log && !(spacing->line && !edges->line))
    return REFUSE(spacing, "the edges are listed: remove one of these keys");
  if (edges)
    return read_edges(dimension, edges, bins);
  if (is_log && (!range || strcasecmp(range->text, "auto") == 0))
    return REFUSE(spacing, "that needs a range above 0: add a line such as range = 0.001, 1000");
  const Setting *any_bins = key_even_auto(heading, "bins");
  if (!any_bins)
    return heading->section->is_op
               ? REFUSE_SECTION(heading->config, "histogram",
                                "how many bins? Add a line such as bins = 256")
               : REFUSE(heading, "how many bins has [%s]? Add a line such as bins = 256",
                        heading->title);
  if (!bins && element != U8 && element != U16 && element != BOOL)
    return REFUSE(any_bins, "auto is a bin for each value of u8 or u16: give a number for %s",
                  type_name(element));
  dimension->binning->bins =
      bins ? (unsigned)bins->value.count : (unsigned)integer_greatest(element) + 1;
  if (range && strcasecmp(range->text, "auto") != 0)
    return read_numbers(dimension, range, is_log ? use_log_range : use_range);
  dimension->binning->method = range || type_is_real(value) ? BY_EXTENT : BY_VALUE;
  return OK;
}

Status histogram_add_dimension(Job *job, const Setting *heading) {
  Histogram *histogram = job->options;
  Loader *loader = &histogram->loader;
  unsigned number = histogram->binnings.rank++;
  const Setting *map = key_of(heading, "map");
  const char *name = heading->section->is_op ? "" : title_name(heading->title);
  Dimension *dimension = &histogram->dimensions[number];
  *dimension = (Dimension){&histogram->binnings.of[number], .rule = &histogram->rules.of[number]};
  snprintf(dimension->edges_name, sizeof dimension->edges_name, "edges%s%s", *name ? "_" : "",
           name);
  snprintf(dimension->exact_name, sizeof dimension->exact_name, "exact_edges%s%s", *name ? "_" : "",
           name);
  TRY(*name ? loader_add(loader, map ? map : heading, map ? map->text : name)
            : loader_add_map(loader, job->config));
  const Step *step = &loader->map.steps[loader->steps[number]];
  read_rounding(dimension->binning, step->type, heading);
  return read_bins(dimension, loader->inputs.types[step->op == VARIABLE ? *step->operands : 0],
                   step->type, heading);
}
