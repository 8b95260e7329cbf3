#include "host/io/output/plot.h"

#include "host/io/output/svg.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_COLUMNS = 1024 };

static const Option options[] = {
    {"scale", OPTION_WORD, "of the counts in an SVG plot: log (default) or linear",
     .words = (const char *const[]){"log", "linear", NULL}},
    {"title", OPTION_TEXT, .help = "above an SVG plot; by default the input's name"},
    {"xlabel", OPTION_TEXT, .help = "below it; by default the column's or the tensor's name"},
    {"ylabel", OPTION_TEXT, .help = "beside it; by default the field's name"},
    {0},
};
const Section plot_section = {.name = "plot", options};

// `setting` may be NULL.
static Status copy_label(const Setting *setting, char **label) {
  return setting && !(*label = utf8_copy(setting->text)) ? OUT_OF_MEMORY() : OK;
}

Status plot_configure(Output *output, const Config *config) {
  output->is_linear = config_count(config, "plot.scale", 0);
  TRY(copy_label(config_find_op_key(config, "map"), &output->map));
  TRY(copy_label(config_find_op_key(config, "by"), &output->by));
  TRY(copy_label(config_find(config, "plot.xlabel"), &output->x_label));
  TRY(copy_label(config_find(config, "plot.ylabel"), &output->y_label));
  return copy_label(config_find(config, "plot.title"), &output->title);
}

const char *plot_quantity(const Output *output, const Entry *entry) {
  return output->map ? output->map : entry->quantity ? entry->quantity : "value";
}

typedef struct {
  FILE *file;
  const Entry *entry;
  uint64_t group; // bins in a column
  Axis x, y;
  double least, greatest; // of the columns that are finite, and 0
} Panel;

// If it can, it leaves no last column with fewer bins, which would look like a dip.
static uint64_t group_of(uint64_t bins) {
  uint64_t least = (bins + MOST_COLUMNS - 1) / MOST_COLUMNS;
  for (uint64_t group = least; group <= 2 * least; group++)
    if (bins % group == 0)
      return group;
  return least;
}

static double column_total(const Panel *panel, unsigned channel, uint64_t first) {
  const Entry *entry = panel->entry;
  double sum = 0;
  for (uint64_t bin = first; bin < MIN(first + panel->group, entry->bins); bin++)
    sum += field_real(entry->shown, channel * entry->bins + bin);
  return sum;
}

static bool is_weighted(const Entry *entry) { return entry->shown != entry->counts; }

// Weights may be negative or small, so their scale is linear.
static void find_y_axis(Panel *panel, bool is_log) {
  for (unsigned channel = 0; channel < panel->entry->channels; channel++)
    for (uint64_t bin = 0; bin < panel->entry->bins; bin += panel->group) {
      double total = column_total(panel, channel, bin);
      panel->least = isfinite(total) ? fmin(panel->least, total) : panel->least;
      panel->greatest = isfinite(total) ? fmax(panel->greatest, total) : panel->greatest;
    }
  if (!is_weighted(panel->entry))
    panel->y = axis_of_counts((uint64_t)panel->greatest, is_log);
  else
    panel->y = axis_of_span(panel->least, panel->greatest += panel->least == panel->greatest, 0);
}

// From 0 to 1. An infinity reaches the end, and a NaN has no height.
static double height_of(const Panel *panel, double total) {
  if (!is_weighted(panel->entry))
    return axis_place(&panel->y, total);
  return fmin(fmax(((isnan(total) ? 0 : total) / 2 - panel->least / 2) /
                       (panel->greatest / 2 - panel->least / 2),
                   0),
              1);
}

static const char *colour_of(const Entry *entry, unsigned channel) {
  static const char *const grey[] = {"#444", "#b8a"}, *const colour[] = {"#d62728", "#2a2", "#26d",
                                                                         "#b8a"};
  return (!entry->is_image ? series_colours : entry->channels > 2 ? colour : grey)[channel];
}

static void draw_channel(const Panel *panel, unsigned channel) {
  const Entry *entry = panel->entry;
  const char *colour = colour_of(entry, channel);
  Numeral zero = is_weighted(entry) ? svg_y(height_of(panel, 0)) : numeral_of_whole(BOTTOM);
  fprintf(panel->file, "<path stroke=\"%s\" fill=\"%s\" fill-opacity=\"%s\" d=\"M%d %s", colour,
          colour, entry->channels > 1 ? "0.1" : "0.35", LEFT, zero.text);
  for (uint64_t bin = 0; bin < entry->bins; bin += panel->group)
    fprintf(panel->file, "V%sH%s", svg_y(height_of(panel, column_total(panel, channel, bin))).text,
            svg_x(fmin((double)(bin + panel->group) / (double)entry->bins, 1)).text);
  fprintf(panel->file, "V%s\"/>\n", zero.text);
  if (entry->channels > 1)
    svg_draw_legend(panel->file, channel, entry->channels, colour,
                    entry_channel_name(entry, channel));
}

static uint64_t total_of(const gpuprim_field *field) {
  uint64_t total = 0;
  for (uint64_t i = 0; field && i < field->length; i++)
    total += bits_at(U64, field->values, i);
  return total;
}

void plot_write_subtitle(FILE *file, const Entry *entry) {
  fprintf(file, "%" PRIu64 " %s samples in %" PRIu64 " bins", total_of(entry->counts),
          entry->result->info.type, entry->bins);
  static const char *const outside[] = {"below", "above", "outside", "nan"};
  for (size_t i = 0; i < LENGTH(outside); i++) {
    uint64_t count = total_of(result_field(entry->result, outside[i]));
    if (count)
      fprintf(file, "; %" PRIu64 " %s", count, outside[i]);
  }
}

Status plot_add(Output *output, const Entry *entry) {
  svg_expect(output, 1);
  if (entry->dimensions > 1)
    return dimensions_plot_add(output, entry);
  if (output->has_groups && (entry->groups.rank || !entry->counts))
    return group_plot_add(output, entry);
  if (!entry->counts)
    return FAIL(INVALID, "%s: only a histogram or groups are plotted", output->temporary.path);
  Panel panel = {output->temporary.file, entry, group_of(entry->bins),
                 .x = axis_of_edges(entry->edges)};
  find_y_axis(&panel, !output->is_linear);
  const char *what = is_weighted(entry) ? "sum of weights" : "count";
  char y_label[64];
  snprintf(y_label, sizeof y_label, "%s", what);
  if (panel.group > 1)
    snprintf(y_label, sizeof y_label, "%s in %" PRIu64 " bins", what, panel.group);
  svg_begin_panel(output, entry, "Histogram");
  plot_write_subtitle(panel.file, entry);
  fputs("</text>\n", panel.file);
  svg_draw_axes(output, &panel.x, plot_quantity(output, entry), &panel.y, y_label);
  for (unsigned channel = 0; channel < entry->channels; channel++)
    draw_channel(&panel, channel);
  svg_end_panel(output);
  return OK;
}
