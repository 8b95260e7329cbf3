// The [plot] section, and histograms as SVG: a panel for each.
#ifndef GPUPRIM_HOST_IO_OUTPUT_PLOT_H
#define GPUPRIM_HOST_IO_OUTPUT_PLOT_H

#include "host/io/output/output.h"

extern const Section plot_section;

Status plot_configure(Output *output, const Config *config);
Status plot_add(Output *output, const Entry *entry);
// A line for one axis of groups, and a heat map for more or for histograms.
Status group_plot_add(Output *output, const Entry *entry);

Status dimensions_plot_add(Output *output, const Entry *entry);
// What a histogram's samples are.
const char *plot_quantity(const Output *output, const Entry *entry);
// How many samples a histogram has, in its bins and outside them.
void plot_write_subtitle(FILE *file, const Entry *entry);

#endif
