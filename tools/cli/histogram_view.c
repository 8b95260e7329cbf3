#include "tools/cli/histogram_view.h"

#include "tools/cli/field_text.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
  MOST_SINGLE_BINS = 32,
  GROUPED_ROWS = 16,
  LEAST_ROWS = 7,
  EDGE_DIGITS = 2,
  BAR_CELLS = 40,
  MAP_ROWS = 16,
  MAP_COLUMNS = 64,
  MOST_DIMENSIONS = 4
};

typedef struct {
  gpuprim_field counts, sums; // the latter has no name without weights
  gpuprim_field edges[MOST_DIMENSIONS];
  unsigned dimensions;
  uint64_t bins;
  bool is_linear;
} Histogram;

static bool begins_with(const char *name, const char *word) {
  return strncmp(name, word, strlen(word)) == 0;
}

bool histogram_shows(const char *name) {
  return begins_with(name, "counts") || begins_with(name, "sums") || begins_with(name, "edges");
}

static uint64_t bins_each(uint64_t bins, uint64_t room) { return (bins + room - 1) / room; }

// `share` is from 0 to 1, but any count at all shows.
static void print_bar(FILE *out, double size, double share) {
  static const char *const parts[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  unsigned eighths = size > 0 ? 1 + (unsigned)((8 * BAR_CELLS - 1) * fmin(share, 1)) : 0;
  fputs(eighths ? "  " : "", out);
  for (unsigned cell = 0; cell < eighths / 8; cell++)
    fputs("█", out);
  fprintf(out, "%s\n", parts[eighths % 8]);
}

// The fewest that give the value, but for the rounding of an f32.
static int digits_of(double value) {
  char text[GPUPRIM_NUMBER_BYTES];
  int digits = 1;
  while (digits < FLT_DIG + 1 && snprintf(text, sizeof text, "%.*g", digits, value) &&
         fabs(strtod(text, NULL) - value) > FLT_EPSILON * fabs(value))
    digits++;
  return digits;
}

static bool is_short(double value) { return value == floor(value) || digits_of(value) < FLT_DIG; }

// Short edges are given in full. Others have a few digits of their distance from the edge `beside`.
static gpuprim_status format_edge(const gpuprim_field *edges, uint64_t at, uint64_t beside,
                                  char text[GPUPRIM_NUMBER_BYTES]) {
  const double *values = edges->values;
  double step = values ? fabs(values[at] - values[beside]) : 0;
  if (!values || edges->exact || !isfinite(values[at]) || step < 1e-6 * fabs(values[at]))
    return cli_check(GPUPRIM_OK, gpuprim_field_format(edges, at, text));
  bool are_short = is_short(values[at]) && is_short(values[beside]);
  int digits;
  if (!are_short && values[at] != 0)
    digits = (int)fmax(floor(log10(fabs(values[at]))) - floor(log10(step)) + EDGE_DIGITS,
                       floor(log10(fmin(fabs(values[at]), 1e9))) + 1);
  else
    digits = values[at] == floor(values[at]) && fabs(values[at]) < 1e10 ? 10 : FLT_DIG;
  snprintf(text, GPUPRIM_NUMBER_BYTES, "%.*g", digits > EDGE_DIGITS ? digits : EDGE_DIGITS,
           values[at]);
  return GPUPRIM_OK;
}

// The bins in a row: a number that divides them if any does, and of those the one with the
// shortest edges.
static uint64_t bins_in_row(const Histogram *histogram) {
  const double *edges = histogram->edges->values;
  uint64_t bins = histogram->bins,
           best = bins <= MOST_SINGLE_BINS ? 1 : bins_each(bins, GROUPED_ROWS);
  double least_cost = INFINITY;
  for (uint64_t rows = LEAST_ROWS; bins > MOST_SINGLE_BINS && rows <= MOST_SINGLE_BINS; rows++) {
    double cost = fabs((double)rows - GROUPED_ROWS) / GROUPED_ROWS;
    for (uint64_t row = 0; edges && row < rows; row++)
      cost += digits_of(edges[row * (bins / rows)]) / (double)rows;
    if (bins % rows == 0 && cost < least_cost) {
      least_cost = cost;
      best = bins / rows;
    }
  }
  return best;
}

// Of the values from `first` to `end`, which are those of whole histograms.
static gpuprim_status print_bars(FILE *out, const Histogram *histogram, uint64_t first,
                                 uint64_t end) {
  uint64_t bins = histogram->bins, group = bins_in_row(histogram);
  uint64_t counts[MOST_SINGLE_BINS] = {0}, rows = bins_each(bins, group);
  double sums[MOST_SINGLE_BINS] = {0}, greatest = 0, least = INFINITY;
  bool is_weighted = histogram->sums.name;
  for (uint64_t i = first; i < end; i++) {
    counts[i % bins / group] += ((const uint64_t *)histogram->counts.values)[i];
    sums[i % bins / group] +=
        (double)field_value(is_weighted ? &histogram->sums : &histogram->counts, i);
  }
  char labels[MOST_SINGLE_BINS + 1][GPUPRIM_NUMBER_BYTES];
  int width = 14;
  for (uint64_t row = 0; row <= rows; row++) {
    CLI_TRY(format_edge(histogram->edges, row < rows ? row * group : bins,
                        row ? (row - 1) * group : group, labels[row]));
    width = (int)strlen(labels[row]) > width ? (int)strlen(labels[row]) : width;
    greatest = row < rows && isfinite(sums[row]) ? fmax(greatest, fabs(sums[row])) : greatest;
    least = row < rows && counts[row] ? fmin(least, (double)counts[row]) : least;
  }
  // Otherwise the least count would be less than the thinnest bar.
  bool is_log = !is_weighted && !histogram->is_linear && greatest > 8 * BAR_CELLS * least;
  fprintf(out, "%*s %*s %14s", width, "from", width, "to", "count");
  if (is_weighted)
    fprintf(out, " %14s", "sum");
  if (group > 1)
    fprintf(out, "  (%" PRIu64 " bins a row%s; --json has all %" PRIu64 ")", group,
            bins % group ? " but the last" : "", bins);
  fputs(is_log ? "  log scale\n" : "\n", out);
  for (uint64_t row = 0; row < rows; row++) {
    fprintf(out, "%*s %*s %14" PRIu64, width, labels[row], width, labels[row + 1], counts[row]);
    if (is_weighted)
      fprintf(out, " %14.7g", sums[row]);
    print_bar(out, fabs(sums[row]),
              is_log ? log1p(sums[row]) / log1p(greatest) : fabs(sums[row]) / greatest);
  }
  fputc('\n', out);
  return GPUPRIM_OK;
}

static gpuprim_status print_dimensions(FILE *out, const Histogram *histogram) {
  static const char *const roles[] = {"across", "upwards", "summed over", "summed over"};
  for (unsigned i = 0; i < histogram->dimensions; i++) {
    const gpuprim_field *edges = &histogram->edges[i];
    char low[GPUPRIM_NUMBER_BYTES], high[GPUPRIM_NUMBER_BYTES];
    CLI_TRY(format_edge(edges, 0, edges->length - 1, low));
    CLI_TRY(format_edge(edges, edges->length - 1, 0, high));
    fprintf(out, "%-10s %" PRIu64 " bins from %s to %s, %s\n", edges->name + strlen("edges_"),
            edges->length - 1, low, high, roles[i]);
  }
  return GPUPRIM_OK;
}

static gpuprim_status print_map(FILE *out, const Histogram *histogram) {
  static const char *const shades[] = {" ", "·", "░", "▒", "▓", "█"};
  const gpuprim_field *shown = histogram->sums.name ? &histogram->sums : &histogram->counts;
  uint64_t columns = histogram->edges[0].length - 1, rows = histogram->edges[1].length - 1,
           inner = histogram->bins / columns / rows;
  uint64_t across = bins_each(columns, MAP_COLUMNS), up = bins_each(rows, MAP_ROWS),
           width = bins_each(columns, across);
  double cells[MAP_ROWS][MAP_COLUMNS] = {0}, greatest = 0;
  for (uint64_t i = 0; i < shown->length; i++)
    cells[i / inner % rows / up][i / inner / rows % columns / across] +=
        (double)field_value(shown, i);
  for (size_t i = 0; i < (size_t)MAP_ROWS * MAP_COLUMNS; i++) {
    double size = fabs(cells[i / MAP_COLUMNS][i % MAP_COLUMNS]);
    greatest = isfinite(size) ? fmax(greatest, size) : greatest;
  }
  for (uint64_t row = bins_each(rows, up); row--; fputs("|\n", out)) {
    fputc('|', out);
    for (uint64_t at = 0, each = MAP_COLUMNS / width; at < width * each; at++) {
      double size = fabs(cells[row][at / each]);
      fputs(!isfinite(size) ? "?" : shades[size > 0 ? 1 + (unsigned)(4.999 * size / greatest) : 0],
            out);
    }
  }
  fprintf(out,
          "\n%-10s up to %.7g in size, in a cell of %" PRIu64 " x %" PRIu64
          " bins; --json has all\n",
          shown->name, greatest, across, up);
  return print_dimensions(out, histogram);
}

// What the edges measure, unless that has no name.
static void print_quantity(FILE *out, const Report *report) {
  const char *name = gpuprim_config_get(report->view->config, "plot.xlabel");
  name = name ? name : gpuprim_config_get(report->view->config, "histogram.map");
  name = name ? name : report->input ? NULL : report->part.column;
  if (!name)
    return;
  cli_print_name(out, name);
  fputc('\n', out);
}

gpuprim_status histogram_print(FILE *out, const Report *report) {
  const gpuprim_result *result = report->result;
  const char *scale = gpuprim_config_get(report->view->config, "plot.scale");
  Histogram histogram = {.bins = 1, .is_linear = scale && strcasecmp(scale, "linear") == 0};
  gpuprim_field field = {.size = sizeof field};
  for (size_t i = 0;
       gpuprim_result_get_field(result, i, &field) == GPUPRIM_OK && histogram_shows(field.name);
       i++)
    if (begins_with(field.name, "edges")) {
      histogram.edges[histogram.dimensions++] = field;
      histogram.bins *= field.length - 1;
    } else if (i < 2) {
      *(i ? &histogram.sums : &histogram.counts) = field;
    }
  uint64_t length = histogram.counts.length;
  fputs(histogram.counts.group_rank ? "all groups together\n" : "", out);
  if (histogram.dimensions > 1)
    return print_map(out, &histogram);
  print_quantity(out, report);
  if (histogram.counts.group_rank || length == histogram.bins)
    return print_bars(out, &histogram, 0, length);
  for (uint64_t at = 0; at < length; at += histogram.bins) {
    fprintf(out, "channel %" PRIu64 "\n", at / histogram.bins);
    CLI_TRY(print_bars(out, &histogram, at, at + histogram.bins));
  }
  return GPUPRIM_OK;
}
