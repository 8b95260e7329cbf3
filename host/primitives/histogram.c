#include "host/primitives/histogram.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_BINS = 1 << 26 };

static const Option options[] = {
    {"bins", OPTION_COUNT, "how many; auto is one for each value of u8 or u16", true, .least = 1,
     .most = MOST_BINS},
    {"range", OPTION_TEXT, "LO, HI; or auto, the default for reals", .replaces = {"edges"}},
    {"edges", OPTION_TEXT, "the edges of uneven bins, in order", .replaces = {"range"}},
    {"channels", OPTION_COUNT, "interleaved channels: 1 to 4; a PNG states its own", .least = 1,
     .most = 4},
    WHERE_OPTION,
    MAP_OPTION,
    {0},
};

static Status read_numbers(const Setting *setting, double **numbers, size_t *count) {
  Status status = option_parse_list(setting->text, numbers, count);
  if (status == INVALID)
    setting_blame(setting);
  return status;
}

static Status read_range(Histogram *histogram, const Setting *range) {
  double *ends;
  size_t count;
  TRY(read_numbers(range, &ends, &count));
  double low = ends[0], high = ends[count > 1];
  free(ends);
  if (count != 2)
    return REFUSE(range, "give two numbers, as in 0, 2.5, or auto");
  if (!isfinite(low) || !isfinite(high) || low >= high)
    return REFUSE(range, "the ends must be finite, and the first below the second");
  histogram->rule = rule_of_range(low, high, histogram->bins, histogram_is_narrow(histogram));
  histogram->binning = histogram->rule.reach ? BY_SEARCH : BY_NEAREST_EDGE;
  return OK;
}

static Status read_edges(Histogram *histogram, const Setting *setting, const Setting *bins) {
  size_t count;
  TRY(read_numbers(setting, &histogram->edges, &count));
  const double *edges = histogram->edges;
  if (count < 2 || count - 1 > MOST_BINS)
    return REFUSE(setting, "give from 2 to %d edges, as in 1, 10, 100", MOST_BINS + 1);
  for (size_t i = 1; i < count; i++)
    if (!(edges[i - 1] <= edges[i]))
      return REFUSE(setting, "edges must be in increasing order, but %s follows %s",
                    numeral_of_real(edges[i]).text, numeral_of_real(edges[i - 1]).text);
  bool overridden = bins && bins->line && !setting->line;
  if (bins && !overridden && bins->value.count != count - 1)
    return REFUSE(bins, "the edges make %zu bins: remove this key", count - 1);

  Type sample = histogram_is_narrow(histogram) ? F32 : F64;
  if (!(histogram->table = malloc(count * type_size(sample))))
    return OUT_OF_MEMORY();
  for (size_t i = 0; i < count; i++)
    set_bits_at(sample, histogram->table, i, real_to_bits(sample, edges[i]));
  histogram->bins = (unsigned)count - 1;
  histogram->rule.high = edges[count - 1];
  histogram->binning = BY_TABLE;
  return OK;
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
  if (!bins && type != U8 && type != U16)
    return REFUSE(any_bins, "auto is a bin for each value of u8 or u16: give a number for %s",
                  type_name(type));
  histogram->bins = bins ? (unsigned)bins->value.count : 1U << 8 * type_size(type);
  if (range && strcasecmp(range->text, "auto") != 0)
    return read_range(histogram, range);
  histogram->binning = range || type_is_real(histogram->selection.value) ? BY_EXTENT : BY_VALUE;
  return OK;
}

static Status configure(Job *job, const Config *config) {
  Histogram *histogram = job->options;
  histogram->channels = job->channels =
      job->stated_channels ? job->stated_channels
                           : (unsigned)config_count(config, "histogram.channels", 1);
  TRY(selection_parse(&histogram->selection, job->type, config_find(config, "histogram.where"),
                      config_find(config, "histogram.map")));
  TRY(read_bins(histogram, job->type, config));
  job->state_bytes = histogram_counters(histogram) * sizeof(uint64_t) + sizeof(Extent);
  job->needs_order = histogram->channels > 1;
  if (histogram->binning == BY_EXTENT)
    job->survey_reason = "range = auto takes two passes over the data; range = LO, HI takes one";
  return OK;
}

static void release(Job *job) {
  Histogram *histogram = job->options;
  selection_free(&histogram->selection);
  free(histogram->edges);
  free(histogram->table);
}

const Primitive histogram_primitive = {
    .section = {.name = "histogram", options},
    .algorithms =
        (const char *const[]){[ALGORITHM_ATOMIC] = "atomic", [ALGORITHM_SORT] = "sort", NULL},
    .options_bytes = sizeof(Histogram),
    .configure = configure,
    .release = release,
    .specialise = histogram_specialise,
    .launch = histogram_launch,
    .reference = histogram_reference,
    .merge = histogram_merge,
    .finish = histogram_finish,
    .fields = (const char *const[]){"counts", "edges", "below", "above", "nan", NULL},
    .answer = histogram_answer,
    .answer_kernel = "histogram_answer",
};
