#include "host/io/output/heat_map.h"

#include <inttypes.h>

enum { MOST_ROWS = 128, MOST_COLUMNS = 200, SHADES = 64 };

Pool sheet_pool(const Sheet *sheet, uint64_t row, uint64_t rows, uint64_t column,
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

// Halves cannot overflow.
double sheet_place(const Sheet *sheet, const Pool *all, double value) {
  if (sheet->is_log)
    return all->greatest > 0 ? log1p(value) / log1p(all->greatest) : 0;
  return all->least < all->greatest
             ? (value / 2 - all->least / 2) / (all->greatest / 2 - all->least / 2)
             : 0.5;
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
                        : colour_at(sheet_place(sheet, all,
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

static uint64_t rows_in_cell(const Sheet *sheet) {
  return step_for(sheet->rows, MAX(MOST_ROWS / sheet->shrink, 1));
}

static uint64_t columns_in_cell(const Sheet *sheet) {
  return step_for(sheet->columns, MAX(MOST_COLUMNS / sheet->shrink, 1));
}

void heat_map_draw(const Sheet *sheet, const Pool *all) {
  uint64_t down = rows_in_cell(sheet), across = columns_in_cell(sheet);
  fputs("<g shape-rendering=\"crispEdges\">\n", sheet->file);
  for (uint64_t row = 0; row < sheet->rows; row += down)
    for (uint64_t column = 0; column < sheet->columns; column += across) {
      Numeral left = svg_x((double)column / (double)sheet->columns);
      fprintf(sheet->file, "<path d=\"M%s %sH%sV%sH%s\" fill=\"#%06x\"/>\n", left.text,
              svg_y(1 - (double)row / (double)sheet->rows).text,
              svg_x(fmin((double)(column + across) / (double)sheet->columns, 1)).text,
              svg_y(fmax(1 - (double)(row + down) / (double)sheet->rows, 0)).text, left.text,
              colour_of(sheet, all, sheet_pool(sheet, row, down, column, across)));
    }
  draw_key(sheet, all);
  fputs("</g>\n", sheet->file);
}

void heat_map_describe_cells(const Sheet *sheet) {
  uint64_t down = rows_in_cell(sheet), across = columns_in_cell(sheet);
  if (down * across > 1)
    fprintf(sheet->file, "; a cell is the %s of %" PRIu64 " x %" PRIu64, pooling_of(sheet->field),
            down, across);
}
