// Groups as SVG: a panel for each field. Where there are more groups than room, a line shows the
// least and the greatest of neighbours, and a heat map pools them.
#include "host/io/output/plot.h"
#include "host/io/output/svg.h"

#include <inttypes.h>

enum {
  MOST_POINTS = 1024,
  MOST_ROWS = 100,
  MOST_COLUMNS = 200,
  MOST_CHANNELS = 4,
  SHADES = 64,
  LABEL_DIGITS = 3
};

// A field as a matrix: its last long axis across, and the others down. Each channel of an image is
// one.
typedef struct {
  FILE *file;
  const gpuprim_field *field;
  uint64_t rows, columns;
  bool is_log;
  uint64_t channel, channels;
} Sheet;

// Of the finite values among some.
typedef struct {
  double least, greatest, mean;
  uint64_t finite, other, count; // `other` are infinite or NaN, and not null
} Pool;

static Pool pool_of(const Sheet *sheet, uint64_t row, uint64_t rows, uint64_t column,
                    uint64_t columns) {
  Pool pool = {.least = INFINITY, .greatest = -INFINITY};
  for (uint64_t y = row; y < MIN(row + rows, sheet->rows); y++)
    for (uint64_t x = column; x < MIN(column + columns, sheet->columns); x++, pool.count++) {
      uint64_t index = (y * sheet->columns + x) * sheet->channels + sheet->channel;
      double value = field_real(sheet->field, index);
      pool.other += !isfinite(value) && !field_is_null(sheet->field, index);
      if (!isfinite(value))
        continue;
      pool.finite++;
      pool.least = fmin(pool.least, value);
      pool.greatest = fmax(pool.greatest, value);
      pool.mean += value / (double)pool.finite - pool.mean / (double)pool.finite;
    }
  return pool;
}

// From 0 to 1. Halves cannot overflow.
static double place_in(const Sheet *sheet, const Pool *all, double value) {
  if (sheet->is_log)
    return all->greatest > 0 ? log1p(value) / log1p(all->greatest) : 0;
  return all->least < all->greatest
             ? (value / 2 - all->least / 2) / (all->greatest / 2 - all->least / 2)
             : 0.5;
}

static Axis axis_of_indices(uint64_t count) {
  return axis_of_span(-0.5, (double)MAX(count, 1) - 0.5, 1);
}
static uint64_t step_for(uint64_t count, uint64_t most) {
  return MAX((count + most - 1) / most, 1);
}

static void draw_line(const Sheet *sheet, const Pool *all) {
  Axis x = axis_of_indices(sheet->columns), y = {0};
  if (all->least < all->greatest) {
    y = axis_of_span(all->least, all->greatest, 0);
  } else if (all->finite) {
    y.ticks[y.tick_count].at = 0.5;
    y.ticks[y.tick_count++].label = numeral_rounded(all->least, 2 * LABEL_DIGITS);
  }
  svg_draw_axes(sheet->file, &x, "index", &y, sheet->field->name);
  fputs("<path fill=\"none\" stroke=\"#0072b2\" stroke-width=\"1.5\" stroke-linecap=\"round\" "
        "stroke-linejoin=\"round\" d=\"",
        sheet->file);
  uint64_t step = step_for(sheet->columns, MOST_POINTS);
  bool is_joined = false;
  for (uint64_t column = 0; column < sheet->columns; column += step) {
    Pool pool = pool_of(sheet, 0, 1, column, step);
    if (pool.finite)
      fprintf(sheet->file, "%c%s %sV%s", is_joined ? 'L' : 'M',
              svg_x(((double)column + (double)pool.count / 2) / (double)sheet->columns).text,
              svg_y(place_in(sheet, all, pool.least)).text,
              svg_y(place_in(sheet, all, pool.greatest)).text);
    is_joined = pool.finite;
  }
  fputs("\"/>\n", sheet->file);
}

// From dark blue through green to yellow, ever lighter.
static unsigned colour_at(double place) {
  static const double stops[][3] = {{40, 20, 90}, {30, 110, 150}, {70, 185, 115}, {250, 230, 50}};
  const size_t spans = LENGTH(stops) - 1;
  double at = round(fmin(fmax(place, 0), 1) * SHADES) / SHADES * (double)spans;
  size_t low = MIN((size_t)at, spans - 1);
  unsigned colour = 0;
  for (size_t i = 0; i < 3; i++)
    colour =
        colour << 8 |
        (unsigned)lround(stops[low][i] + (at - (double)low) * (stops[low + 1][i] - stops[low][i]));
  return colour;
}

enum { NOT_FINITE_COLOUR = 0xe6194b, EMPTY_COLOUR = 0xeeeeee };

// An extreme must not be averaged away.
static const char *pooling_of(const gpuprim_field *field) {
  return !strcmp(field->name, "min")                                     ? "least"
         : !strcmp(field->name, "max") || !strcmp(field->name, "absmax") ? "greatest"
                                                                         : "mean";
}

static unsigned colour_of(const Sheet *sheet, const Pool *all, Pool pool) {
  char pooling = *pooling_of(sheet->field);
  return pool.other     ? NOT_FINITE_COLOUR
         : !pool.finite ? EMPTY_COLOUR
                        : colour_at(place_in(sheet, all,
                                             pooling == 'l'   ? pool.least
                                             : pooling == 'g' ? pool.greatest
                                                              : pool.mean));
}

static void draw_key(const Sheet *sheet, const Pool *all) {
  for (int shade = 0; shade < SHADES; shade++)
    fprintf(sheet->file, "<path d=\"M%d %sh14V%sh-14\" fill=\"#%06x\"/>", RIGHT + 12,
            svg_y((double)shade / SHADES).text, svg_y((shade + 1.0) / SHADES).text,
            colour_at((shade + 0.5) / SHADES));
  for (int is_top = 0; all->finite && is_top < 2; is_top++)
    fprintf(sheet->file, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n", RIGHT + 34,
            is_top ? TOP - 6 : BOTTOM + 36,
            numeral_rounded(is_top          ? all->greatest
                            : sheet->is_log ? 0
                                            : all->least,
                            LABEL_DIGITS)
                .text);
}

static void draw_map(const Sheet *sheet, const Pool *all, const Axis *x, const char *x_label) {
  Axis y = axis_of_indices(sheet->rows);
  for (unsigned i = 0; i < y.tick_count; i++)
    y.ticks[i].at = 1 - y.ticks[i].at;
  svg_draw_axes(sheet->file, x, x_label, &y, "row");
  uint64_t down = step_for(sheet->rows, MOST_ROWS), across = step_for(sheet->columns, MOST_COLUMNS);
  fputs("<g shape-rendering=\"crispEdges\">\n", sheet->file);
  for (uint64_t row = 0; row < sheet->rows; row += down)
    for (uint64_t column = 0; column < sheet->columns; column += across) {
      Numeral left = svg_x((double)column / (double)sheet->columns);
      fprintf(sheet->file, "<path d=\"M%s %sH%sV%sH%s\" fill=\"#%06x\"/>\n", left.text,
              svg_y(1 - (double)row / (double)sheet->rows).text,
              svg_x(fmin((double)(column + across) / (double)sheet->columns, 1)).text,
              svg_y(fmax(1 - (double)(row + down) / (double)sheet->rows, 0)).text, left.text,
              colour_of(sheet, all, pool_of(sheet, row, down, column, across)));
    }
  draw_key(sheet, all);
  fputs("</g>\n", sheet->file);
}

static void write_subtitle(const Sheet *sheet, const Entry *entry, const Pool *all, bool is_map) {
  uint64_t down = step_for(sheet->rows, MOST_ROWS), across = step_for(sheet->columns, MOST_COLUMNS);
  fprintf(sheet->file, "%s of %s groups%s", sheet->field->name, shape_text(&entry->groups).text,
          sheet->is_log ? ", on a log scale" : "");
  if (sheet->channels > 1)
    fprintf(sheet->file, "; channel %" PRIu64, sheet->channel);
  if (is_map && down * across > 1)
    fprintf(sheet->file, "; a cell is the %s of %" PRIu64 " x %" PRIu64, pooling_of(sheet->field),
            down, across);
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
                 entry->counts && !output->is_linear,
                 channel,
                 channels};
  for (unsigned axis = field->rank - (channels > 1);
       !entry->counts && axis-- && sheet.columns == 1;)
    sheet.columns = field->axes[axis];
  sheet.rows = sheet.columns ? field->length / channels / sheet.columns : 0;
  Pool all = pool_of(&sheet, 0, sheet.rows, 0, sheet.columns);
  bool is_map = entry->counts || sheet.rows > 1;
  svg_begin_panel(output, entry, field->name);
  write_subtitle(&sheet, entry, &all, is_map);
  Axis x = entry->counts ? axis_of_edges(entry->edges) : axis_of_indices(sheet.columns);
  if (is_map)
    draw_map(&sheet, &all, &x, !entry->counts ? "column" : output->map ? output->map : "value");
  else if (sheet.rows)
    draw_line(&sheet, &all);
  svg_end_panel(output);
}

Status group_plot_add(Output *output, const Entry *entry) {
  size_t count = entry->counts ? 1 : entry->result->info.field_count;
  const Shape *groups = &entry->groups;
  bool is_image = !entry->counts && groups->rank == 3 && groups->lengths[2] &&
                  groups->lengths[2] <= MOST_CHANNELS;
  uint64_t channels = is_image ? groups->lengths[2] : 1;
  for (size_t i = 0; i < count * channels; i++)
    add_panel(output, entry, &entry->result->fields[i / channels], i % channels, channels);
  return OK;
}
