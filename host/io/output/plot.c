#include "host/io/output/plot.h"

#include "host/io/output/axis.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

enum {
  WIDTH = 960,
  HEIGHT = 480,
  LEFT = 100,
  RIGHT = WIDTH - 70,
  TOP = 70,
  BOTTOM = HEIGHT - 60,
  LEGEND_STEP = 90,
  LONGEST_TITLE = 96,
  MOST_COLUMNS = 1024,
  HEADER_BYTES = 200,
};

static const Option options[] = {
    {"scale", OPTION_WORD, "of the counts in an SVG plot: log (default) or linear",
     .words = (const char *const[]){"log", "linear", NULL}},
    {"title", OPTION_TEXT, .help = "above an SVG plot; by default the input's name"},
    {0},
};
const Section plot_section = {.name = "plot", options};

Status plot_configure(Output *output, const Config *config) {
  const Setting *title = config_find(config, "plot.title"),
                *map = config_find_op_key(config, "map");
  output->is_linear = config_count(config, "plot.scale", 0);
  if (map && !(output->map = utf8_copy(map->text)))
    return OUT_OF_MEMORY();
  return title && !(output->title = utf8_copy(title->text)) ? OUT_OF_MEMORY() : OK;
}

typedef struct {
  FILE *file;
  const Entry *entry;
  uint64_t group; // bins in a column
  Axis x, y;
} Panel;

// `text` is UTF-8. XML has no way to write control characters, U+FFFE or U+FFFF.
static void write_text(FILE *file, const char *text) {
  for (; *text; text++) {
    bool is_no_character = !strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3);
    if (is_no_character || (unsigned char)*text < ' ')
      fputs("\ufffd", file);
    else if (strchr("&<>", *text))
      fputs(*text == '&' ? "&amp;" : *text == '<' ? "&lt;" : "&gt;", file);
    else
      fputc(*text, file);
    text += is_no_character ? 2 : 0;
  }
}

// Unlike printf, with a point in any locale.
static Numeral x_of(double at) { return numeral_rounded(LEFT + at * (RIGHT - LEFT), 5); }
static Numeral y_of(double at) { return numeral_rounded(BOTTOM - at * (BOTTOM - TOP), 4); }

// If it can, it leaves no last column with fewer bins, which would look like a dip.
static uint64_t group_of(uint64_t bins) {
  uint64_t least = (bins + MOST_COLUMNS - 1) / MOST_COLUMNS;
  for (uint64_t group = least; group <= 2 * least; group++)
    if (bins % group == 0)
      return group;
  return least;
}

static uint64_t column_count(const Panel *panel, unsigned channel, uint64_t first) {
  const Entry *entry = panel->entry;
  const uint64_t *counts = (const uint64_t *)entry->counts->values + channel * entry->bins;
  uint64_t sum = 0;
  for (uint64_t bin = first; bin < MIN(first + panel->group, entry->bins); bin++)
    sum += counts[bin];
  return sum;
}

static uint64_t greatest_column(const Panel *panel) {
  uint64_t greatest = 0;
  for (unsigned channel = 0; channel < panel->entry->channels; channel++)
    for (uint64_t bin = 0; bin < panel->entry->bins; bin += panel->group) {
      uint64_t count = column_count(panel, channel, bin);
      greatest = MAX(greatest, count);
    }
  return greatest;
}

static void draw_axes(const Panel *panel, const char *quantity) {
  FILE *file = panel->file;
  for (unsigned i = 0; i < panel->y.tick_count; i++) {
    Numeral y = y_of(panel->y.ticks[i].at);
    fprintf(file,
            "<path d=\"M%d %sH%d\" stroke=\"#ddd\"/>"
            "<text x=\"%d\" y=\"%s\" dy=\"4\" text-anchor=\"end\">%s</text>\n",
            LEFT, y.text, RIGHT, LEFT - 8, y.text, panel->y.ticks[i].label.text);
  }
  for (unsigned i = 0; i < panel->x.tick_count; i++) {
    Numeral x = x_of(panel->x.ticks[i].at);
    fprintf(file,
            "<path d=\"M%s %dv5\" stroke=\"#222\"/>"
            "<text x=\"%s\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
            x.text, BOTTOM, x.text, BOTTOM + 20, panel->x.ticks[i].label.text);
  }
  fprintf(file, "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#222\"/>\n", LEFT, TOP, BOTTOM,
          RIGHT);
  fprintf(file, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">", (LEFT + RIGHT) / 2, BOTTOM + 44);
  write_text(file, quantity);
  fprintf(file, "%s</text>\n", panel->x.is_uneven ? " (bins drawn equally wide)" : "");
  fprintf(file, "<text transform=\"translate(22 %d) rotate(-90)\" text-anchor=\"middle\">count",
          (TOP + BOTTOM) / 2);
  if (panel->group > 1)
    fprintf(file, " in %" PRIu64 " bins", panel->group);
  fprintf(file, "%s</text>\n", panel->y.is_log ? " (log scale)" : "");
}

static const char *colour_of(const Entry *entry, unsigned channel) {
  static const char *const numbered[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7"},
                           *const grey[] = {"#444", "#b8a"},
                           *const colour[] = {"#d62728", "#2a2", "#26d", "#b8a"};
  return (!entry->is_image ? numbered : entry->channels > 2 ? colour : grey)[channel];
}

static void draw_channel(const Panel *panel, unsigned channel) {
  const Entry *entry = panel->entry;
  const char *colour = colour_of(entry, channel);
  fprintf(panel->file, "<path stroke=\"%s\" fill=\"%s\" fill-opacity=\"%s\" d=\"M%d %d", colour,
          colour, entry->channels > 1 ? "0.1" : "0.35", LEFT, BOTTOM);
  for (uint64_t bin = 0; bin < entry->bins; bin += panel->group)
    fprintf(panel->file, "V%sH%s",
            y_of(axis_place(&panel->y, (double)column_count(panel, channel, bin))).text,
            x_of(fmin((double)(bin + panel->group) / (double)entry->bins, 1)).text);
  fprintf(panel->file, "V%d\"/>\n", BOTTOM);
  if (entry->channels == 1)
    return;
  unsigned x = RIGHT - (entry->channels - channel) * LEGEND_STEP;
  fprintf(panel->file,
          "<rect x=\"%u\" y=\"%d\" width=\"11\" height=\"11\" fill=\"%s\"/>"
          "<text x=\"%u\" y=\"%d\">%s</text>\n",
          x, TOP - 27, colour, x + 16, TOP - 17, entry_channel_name(entry, channel));
}

static uint64_t total_of(const gpuprim_field *field) {
  uint64_t total = 0;
  for (uint64_t i = 0; i < field->length; i++)
    total += bits_at(U64, field->values, i);
  return total;
}

static void draw_titles(const Panel *panel, const Output *output) {
  const Entry *entry = panel->entry;
  const char *name = output->title && !output->is_series ? NULL : entry->name;
  size_t length = (output->title ? strlen(output->title) + 2 : 0) + (name ? strlen(name) : 0);
  fprintf(panel->file, "<text x=\"%d\" y=\"28\" font-size=\"%zu\">", LEFT,
          MAX(16 * LONGEST_TITLE / MAX(length, LONGEST_TITLE), 6));
  write_text(panel->file, output->title ? output->title : name ? "" : "Histogram");
  write_text(panel->file, output->title && name ? ": " : "");
  write_text(panel->file, name ? name : "");
  fprintf(panel->file,
          "</text>\n<text x=\"%d\" y=\"%d\" fill=\"#666\">%" PRIu64 " %s samples in %" PRIu64
          " bins",
          LEFT, TOP - 17, total_of(entry->counts), entry->result->info.type, entry->bins);
  static const char *const outside[] = {"below", "above", "nan"};
  for (size_t i = 0; i < LENGTH(outside); i++) {
    uint64_t count = total_of(result_field(entry->result, outside[i]));
    if (count)
      fprintf(panel->file, "; %" PRIu64 " %s", count, outside[i]);
  }
  fputs("</text>\n", panel->file);
}

// Padded, so that it can be written again when the number of panels is known.
static void write_header(const Output *output) {
  uint64_t height = output->entries * HEIGHT;
  int length = fprintf(output->temporary.file,
                       "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu64
                       "\" viewBox=\"0 0 %d %" PRIu64 "\" font-family=\"sans-serif\" "
                       "font-size=\"13\">",
                       WIDTH, height, WIDTH, height);
  fprintf(output->temporary.file, "%*s\n", HEADER_BYTES - length, "");
}

Status plot_add(Output *output, const Entry *entry) {
  if (!entry->counts)
    return FAIL(INVALID, "%s: only a histogram is plotted", output->temporary.path);
  Panel panel = {output->temporary.file, entry, group_of(entry->bins),
                 .x = axis_of_edges(entry->edges)};
  panel.y = axis_of_counts(greatest_column(&panel), !output->is_linear);
  if (!output->entries)
    write_header(output);
  fprintf(panel.file,
          "<g transform=\"translate(0 %" PRIu64 ")\">\n"
          "<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n",
          output->entries * HEIGHT, WIDTH, HEIGHT);
  draw_titles(&panel, output);
  draw_axes(&panel, output->map ? output->map : "value");
  for (unsigned channel = 0; channel < entry->channels; channel++)
    draw_channel(&panel, channel);
  fputs("</g>\n", panel.file);
  return OK;
}

Status plot_finish(Output *output) {
  fputs("</svg>\n", output->temporary.file);
  if (fseeko(output->temporary.file, 0, SEEK_SET) != 0)
    return temporary_failure(&output->temporary, errno);
  write_header(output);
  return OK;
}
