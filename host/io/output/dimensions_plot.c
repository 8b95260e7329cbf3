// A histogram of several dimensions as a heat map of its first two, summed over the others and over
// any groups. The first runs across, and the second upwards.
#include "host/io/output/heat_map.h"
#include "host/io/output/plot.h"

#include <stdlib.h>

static const char *name_of(const gpuprim_field *edges) { return edges->name + strlen("edges_"); }

// An empty bin is null, so that it differs from one with little in it.
static void project(const Entry *entry, uint64_t columns, uint64_t rows, double *totals,
                    uint8_t *nulls) {
  uint64_t inner = entry->bins / columns / rows;
  memset(nulls, true, rows * columns);
  for (uint64_t i = 0; i < entry->counts->length; i++) {
    uint64_t at = (rows - 1 - i / inner % rows) * columns + i / inner / rows % columns;
    totals[at] += field_real(entry->shown, i);
    nulls[at] &= !field_whole(entry->counts, i);
  }
}

static void draw(Output *output, const Entry *entry, Sheet sheet) {
  Pool all = sheet_pool(&sheet, 0, sheet.rows, 0, sheet.columns);
  Axis x = axis_of_edges(entry->edges), y = axis_of_edges(entry->edges + 1);
  svg_begin_panel(output, entry, "Histogram");
  plot_write_subtitle(sheet.file, entry);
  fprintf(sheet.file, "; %s%s", entry->totals > 1 ? "sums of weights" : "counts",
          sheet.is_log ? " on a log scale" : "");
  for (unsigned i = 2; i < entry->dimensions; i++)
    fprintf(sheet.file, ", over all %s", name_of(entry->edges + i));
  fputs(entry->groups.rank ? ", over all groups" : "", sheet.file);
  heat_map_describe_cells(&sheet);
  fputs("</text>\n", sheet.file);
  svg_draw_axes(output, &x, name_of(entry->edges), &y, name_of(entry->edges + 1));
  heat_map_draw(&sheet, &all);
  svg_end_panel(output);
}

Status dimensions_plot_add(Output *output, const Entry *entry) {
  uint64_t columns = entry->edges[0].length - 1, rows = entry->edges[1].length - 1;
  double *totals = calloc(rows * columns, sizeof *totals + 1);
  if (!totals)
    return OUT_OF_MEMORY();
  uint8_t *nulls = (uint8_t *)(totals + rows * columns);
  project(entry, columns, rows, totals, nulls);
  gpuprim_field field = {sizeof field,   entry->shown->name, GPUPRIM_FIELD_F64,
                         rows * columns, .values = totals,   .nulls = nulls};
  draw(output, entry,
       (Sheet){output->temporary.file, &field, rows, columns,
               entry->totals == 1 && !output->is_linear, 0, 1, output->panel_columns});
  free(totals);
  return OK;
}
