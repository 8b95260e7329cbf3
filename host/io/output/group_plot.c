// Groups as SVG: a panel for each field. Where there are more groups than room, a line shows the
// least and the greatest of neighbours, and a heat map pools them.
#include "host/io/output/heat_map.h"
#include "host/io/output/plot.h"

#include <inttypes.h>

enum { MOST_POINTS = 1024, MOST_CHANNELS = 4, KEY_TICKS = 6 };
enum { LONGEST_KEY_ACROSS = 20, LONGEST_KEY_DOWN = 9 };

static Axis axis_of_indices(uint64_t count) {
  return axis_of_span(-0.5, (double)MAX(count, 1) - 0.5, 1);
}

// A long key is cut between its letters. Beside the plot there is little room: a time keeps its day
// and minute, and text its end, since paths differ most there.
static Numeral key_label(const gpuprim_field *keys, uint64_t group, bool is_beside) {
  Numeral label, room;
  const char *key = key_text(keys, group, &room);
  size_t length = strlen(key), begin = 0, end = length;
  if (is_beside && keys->type != GPUPRIM_FIELD_TEXT) {
    snprintf(label.text, sizeof label.text, "%.5s %.5s", key + strlen("2026-"),
             key + strlen("2026-03-01T"));
    return label;
  }
  if (is_beside)
    begin = length - MIN(length, LONGEST_KEY_DOWN);
  else
    end = MIN(length, LONGEST_KEY_ACROSS);
  while ((key[begin] & 0xc0) == 0x80)
    begin++;
  while ((key[end] & 0xc0) == 0x80)
    end--;
  snprintf(label.text, sizeof label.text, "%s%.*s%s", begin ? "..." : "", (int)(end - begin),
           key + begin, key[end] ? "..." : "");
  return label;
}

static Axis axis_of_groups(const Entry *entry, uint64_t count, bool is_beside) {
  if (!entry->keys || count != entry->keys->length)
    return axis_of_indices(count);
  Axis axis = {0};
  bool are_wide = count && strlen(key_label(entry->keys, 0, is_beside).text) >= LONGEST_KEY_ACROSS;
  for (uint64_t group = 0; group < count; group += step_for(count, KEY_TICKS - are_wide)) {
    axis.ticks[axis.tick_count].at = ((double)group + 0.5) / (double)count;
    axis.ticks[axis.tick_count++].label = key_label(entry->keys, group, is_beside);
  }
  return axis;
}

static void draw_line(const Sheet *sheet, const Pool *all, const char *colour) {
  fprintf(sheet->file,
          "<path fill=\"none\" stroke=\"%s\" stroke-width=\"1.5\" stroke-linecap=\"round\" "
          "stroke-linejoin=\"round\" d=\"",
          colour);
  uint64_t step = step_for(sheet->columns, MOST_POINTS);
  bool is_joined = false;
  for (uint64_t column = 0; column < sheet->columns; column += step) {
    Pool pool = sheet_pool(sheet, 0, 1, column, step);
    if (pool.finite)
      fprintf(sheet->file, "%c%s %sV%s", is_joined ? 'L' : 'M',
              svg_x(((double)column + (double)pool.count / 2) / (double)sheet->columns).text,
              svg_y(sheet_place(sheet, all, pool.least)).text,
              svg_y(sheet_place(sheet, all, pool.greatest)).text);
    // A value without neighbours would hardly show as a point.
    if (pool.finite && !is_joined && !sheet_pool(sheet, 0, 1, column + step, step).finite)
      fputs("m-4 0h8", sheet->file);
    is_joined = pool.finite;
  }
  fputs("\"/>\n", sheet->file);
}

static void draw_line_axes(const Output *output, const Entry *entry, const Sheet *sheet,
                           const Pool *all) {
  Axis x = axis_of_groups(entry, sheet->columns, false), y = {0};
  if (all->least < all->greatest) {
    y = axis_of_span(all->least, all->greatest, 0);
  } else if (all->finite) {
    y.ticks[y.tick_count].at = 0.5;
    y.ticks[y.tick_count++].label = numeral_rounded(all->least, 2 * LABEL_DIGITS);
  }
  svg_draw_axes(output, &x, output->by ? output->by : "index", &y, sheet->field->name);
}

static bool has_line_for_each_quantile(const gpuprim_field *field) {
  return field->labels && field->group_rank == 1 && field->length &&
         field->axes[1] <= LENGTH(series_colours);
}

static void draw_quantiles(const Output *output, const Entry *entry, Sheet sheet, const Pool *all) {
  const gpuprim_field *field = sheet.field;
  sheet.rows = 1;
  sheet.columns = field->axes[0];
  sheet.channels = field->axes[1];
  draw_line_axes(output, entry, &sheet, all);
  for (unsigned i = 0; i < sheet.channels; i++) {
    sheet.channel = i;
    draw_line(&sheet, all, series_colours[i]);
    svg_draw_legend(sheet.file, i, (unsigned)sheet.channels, series_colours[i],
                    numeral_rounded(field->labels[i], 2 * LABEL_DIGITS).text);
  }
}

static void draw_map(const Output *output, const Entry *entry, const Sheet *sheet,
                     const Pool *all) {
  Axis x = entry->counts ? axis_of_edges(entry->edges) : axis_of_indices(sheet->columns),
       y = axis_of_groups(entry, sheet->rows, true);
  for (unsigned i = 0; i < y.tick_count; i++)
    y.ticks[i].at = 1 - y.ticks[i].at;
  svg_draw_axes(output, &x, entry->counts ? plot_quantity(output, entry) : "column", &y,
                output->by ? output->by : "row");
  heat_map_draw(sheet, all);
}

static void write_subtitle(const Sheet *sheet, const Entry *entry, const Pool *all, bool is_map) {
  fprintf(sheet->file, "%s of %s groups%s", sheet->field->name, shape_text(&entry->groups).text,
          sheet->is_log ? ", on a log scale" : "");
  if (sheet->channels > 1)
    fprintf(sheet->file, "; channel %" PRIu64, sheet->channel);
  if (is_map)
    heat_map_describe_cells(sheet);
  if (all->other)
    fprintf(sheet->file, "; %" PRIu64 " not finite%s", all->other, is_map ? " (red)" : "");
  if (all->count > all->finite + all->other)
    fprintf(sheet->file, "; %" PRIu64 " empty%s", all->count - all->finite - all->other,
            is_map ? " (grey)" : "");
  fputs("</text>\n", sheet->file);
}

static void add_panel(Output *output, const Entry *entry, const gpuprim_field *field,
                      uint64_t channel, uint64_t channels) {
  Sheet sheet = {output->temporary.file,
                 field,
                 .columns = entry->counts ? entry->bins : 1,
                 entry->totals == 1 && !output->is_linear,
                 channel,
                 channels,
                 output->panel_columns};
  for (unsigned axis = field->rank - (channels > 1);
       !entry->counts && axis-- && sheet.columns == 1;)
    sheet.columns = field->axes[axis];
  sheet.rows = sheet.columns ? field->length / channels / sheet.columns : 0;
  Pool all = sheet_pool(&sheet, 0, sheet.rows, 0, sheet.columns);
  bool has_lines = has_line_for_each_quantile(field),
       is_map = !has_lines && (entry->counts || sheet.rows > 1);
  svg_begin_panel(output, entry, field->name);
  write_subtitle(&sheet, entry, &all, is_map);
  if (is_map) {
    draw_map(output, entry, &sheet, &all);
  } else if (has_lines) {
    draw_quantiles(output, entry, sheet, &all);
  } else if (sheet.rows) {
    draw_line_axes(output, entry, &sheet, &all);
    draw_line(&sheet, &all, *series_colours);
  }
  svg_end_panel(output);
}

Status group_plot_add(Output *output, const Entry *entry) {
  size_t count = entry->counts ? 1 : entry->group_fields;
  const Shape *groups = &entry->groups;
  bool is_image = !entry->counts && groups->rank == 3 &&
                  entry->result->fields[count - 1].rank == 3 && groups->lengths[2] &&
                  groups->lengths[2] <= MOST_CHANNELS;
  uint64_t channels = is_image ? groups->lengths[2] : 1;
  svg_expect(output, count * channels);
  for (size_t i = 0; i < count * channels; i++)
    add_panel(output, entry, entry->counts ? entry->shown : &entry->result->fields[i / channels],
              i % channels, channels);
  return OK;
}
