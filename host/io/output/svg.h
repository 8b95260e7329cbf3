// What all plots share: a page of panels, each with a title and two axes.
#ifndef GPUPRIM_HOST_IO_OUTPUT_SVG_H
#define GPUPRIM_HOST_IO_OUTPUT_SVG_H

#include "host/io/output/axis.h"
#include "host/io/output/output.h"

enum {
  PANEL_WIDTH = 960,
  PANEL_HEIGHT = 480,
  LEFT = 100,
  RIGHT = PANEL_WIDTH - 70,
  TOP = 70,
  BOTTOM = PANEL_HEIGHT - 60,
};

// Okabe and Ito's, which stay apart for readers who are colour-blind.
extern const char *const series_colours[7];

// `at` goes from 0 to 1, to the right and upwards. Unlike printf, these have a point in any locale.
Numeral svg_x(double at);
Numeral svg_y(double at);

// Before the first panel: so many follow for each entry. Many parts share a page as small tiles.
void svg_expect(Output *output, uint64_t panels);
// `untitled` is shown if neither the config nor the input gives a title. The caller writes the
// subtitle's text, and then "</text>".
void svg_begin_panel(Output *output, const Entry *entry, const char *untitled);
// The labels are used unless the config has its own.
void svg_draw_axes(const Output *output, const Axis *x, const char *x_label, const Axis *y,
                   const char *y_label);
// One of `count` names in a row above the plot. `name` needs no escaping.
void svg_draw_legend(FILE *file, unsigned index, unsigned count, const char *colour,
                     const char *name);
void svg_end_panel(Output *output);
Status svg_finish(Output *output);

#endif
