#include "host/io/output/svg.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

enum { LONGEST_TITLE = 96, HEADER_BYTES = 200 };
enum { MOST_STACKED = 4, PAGE_WIDTH = 1400, TILE_FONT = 56, LONGEST_TILE_TITLE = 28 };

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

Numeral svg_x(double at) { return numeral_rounded(LEFT + at * (RIGHT - LEFT), 5); }
Numeral svg_y(double at) { return numeral_rounded(BOTTOM - at * (BOTTOM - TOP), 4); }

// A page is the root of 2 times as high as it is wide.
void svg_expect(Output *output, uint64_t panels) {
  if (output->panels)
    return;
  panels *= output->is_series ? output->part_count : 0;
  output->panel_columns =
      panels > MOST_STACKED && output->part_count > 1
          ? (uint64_t)ceil(sqrt((double)panels * PANEL_HEIGHT / PANEL_WIDTH / M_SQRT2))
          : 1;
}

static bool has_tiles(const Output *output) { return output->panel_columns > 2; }

// Padded, so that it can be written again when the number of panels is known.
static void write_header(const Output *output) {
  uint64_t columns = output->panel_columns, width = columns * PANEL_WIDTH,
           height = (output->panels + columns - 1) / columns * PANEL_HEIGHT,
           shown = MIN(width, PAGE_WIDTH);
  int length =
      fprintf(output->temporary.file,
              "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%" PRIu64 "\" height=\"%" PRIu64
              "\" viewBox=\"0 0 %" PRIu64 " %" PRIu64 "\" font-family=\"sans-serif\" "
              "font-size=\"13\">",
              shown, (height * shown + width - 1) / width, width, height);
  fprintf(output->temporary.file, "%*s\n", HEADER_BYTES - length, "");
}

// A tile has only the tensor's name, large enough to be read on the whole page.
static void write_tile_title(const Output *output, const Entry *entry) {
  const char *own = output->distinct == TENSOR_NAMES ? entry->tensor : entry->name,
             *name = own ? own : "";
  fprintf(output->temporary.file, "<text x=\"20\" y=\"%d\" font-size=\"%zu\">", TILE_FONT,
          MAX((size_t)TILE_FONT * LONGEST_TILE_TITLE / MAX(strlen(name), LONGEST_TILE_TITLE), 6));
  write_text(output->temporary.file, name);
  fprintf(output->temporary.file, "</text>\n<text x=\"%d\" y=\"%d\" fill=\"#666\">", LEFT,
          TOP + 14);
}

void svg_begin_panel(Output *output, const Entry *entry, const char *untitled) {
  FILE *file = output->temporary.file;
  const char *name = output->title && !output->is_series ? NULL : entry->name;
  size_t length = (output->title ? strlen(output->title) + 2 : 0) + (name ? strlen(name) : 0);
  if (!output->panels)
    write_header(output);
  fprintf(file,
          "<g transform=\"translate(%" PRIu64 " %" PRIu64 ")\">\n"
          "<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n",
          output->panels % output->panel_columns * PANEL_WIDTH,
          output->panels / output->panel_columns * PANEL_HEIGHT, PANEL_WIDTH, PANEL_HEIGHT);
  if (has_tiles(output)) {
    write_tile_title(output, entry);
    return;
  }
  fprintf(file, "<text x=\"%d\" y=\"28\" font-size=\"%zu\">", LEFT,
          MAX(16 * LONGEST_TITLE / MAX(length, LONGEST_TITLE), 6));
  write_text(file, output->title ? output->title : name ? "" : untitled);
  write_text(file, output->title && name ? ": " : "");
  write_text(file, name ? name : "");
  fprintf(file, "</text>\n<text x=\"%d\" y=\"%d\" fill=\"#666\">", LEFT, TOP - 17);
}

// A tile has the first and the last.
static void draw_x_ticks(const Output *output, const Axis *x) {
  FILE *file = output->temporary.file;
  for (unsigned i = 0; i < x->tick_count; i++) {
    Numeral at = svg_x(x->ticks[i].at);
    if (has_tiles(output) && i && i + 1 < x->tick_count)
      continue;
    fprintf(file,
            "<path d=\"M%s %dv5\" stroke=\"#222\"/>"
            "<text x=\"%s\" y=\"%d\" text-anchor=\"middle\"%s>",
            at.text, BOTTOM, at.text, BOTTOM + (has_tiles(output) ? 48 : 20),
            has_tiles(output) ? " font-size=\"44\"" : "");
    write_text(file, x->ticks[i].label.text);
    fputs("</text>\n", file);
  }
}

void svg_draw_axes(const Output *output, const Axis *x, const char *x_label, const Axis *y,
                   const char *y_label) {
  FILE *file = output->temporary.file;
  for (unsigned i = 0; i < y->tick_count; i++) {
    Numeral at = svg_y(y->ticks[i].at);
    fprintf(file,
            "<path d=\"M%d %sH%d\" stroke=\"#ddd\"/>"
            "<text x=\"%d\" y=\"%s\" dy=\"4\" text-anchor=\"end\">",
            LEFT, at.text, RIGHT, LEFT - 8, at.text);
    write_text(file, y->ticks[i].label.text);
    fputs("</text>\n", file);
  }
  draw_x_ticks(output, x);
  fprintf(file, "<path d=\"M%d %dV%dH%d\" fill=\"none\" stroke=\"#222\"/>\n", LEFT, TOP, BOTTOM,
          RIGHT);
  fprintf(file, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">", (LEFT + RIGHT) / 2, BOTTOM + 44);
  write_text(file, output->x_label ? output->x_label : x_label);
  fprintf(file, "%s</text>\n",
          x->is_log      ? " (log scale)"
          : x->is_uneven ? " (bins drawn equally wide)"
                         : "");
  fprintf(file, "<text transform=\"translate(22 %d) rotate(-90)\" text-anchor=\"middle\">",
          (TOP + BOTTOM) / 2);
  write_text(file, output->y_label ? output->y_label : y_label);
  fprintf(file, "%s</text>\n", y->is_log ? " (log scale)" : "");
}

const char *const series_colours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                      "#56b4e9", "#d55e00", "#000000"};

void svg_draw_legend(FILE *file, unsigned index, unsigned count, const char *colour,
                     const char *name) {
  enum { USUAL_STEP = 90, MOST_WIDTH = 500 }; // the subtitle shares the line
  unsigned x = RIGHT - (count - index) * MIN(USUAL_STEP, MOST_WIDTH / count);
  fprintf(file,
          "<rect x=\"%u\" y=\"%d\" width=\"11\" height=\"11\" fill=\"%s\"/>"
          "<text x=\"%u\" y=\"%d\">%s</text>\n",
          x, TOP - 27, colour, x + 16, TOP - 17, name);
}

void svg_end_panel(Output *output) {
  fputs("</g>\n", output->temporary.file);
  output->panels++;
}

Status svg_finish(Output *output) {
  fputs("</svg>\n", output->temporary.file);
  if (fseeko(output->temporary.file, 0, SEEK_SET) != 0)
    return temporary_failure(&output->temporary, errno);
  write_header(output);
  return OK;
}
