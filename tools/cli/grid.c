#include "tools/cli/grid.h"

#include "tools/cli/field_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 7, LEAST_DIGITS = 4, GAP = 2, WIDEST_NAME = 72 };

static gpuprim_status out_of_memory(void) { return CLI_FAIL(GPUPRIM_FAILED, "out of host memory"); }

// The room doubles whenever the count is a power of two.
static void *with_room(void *items, size_t count, size_t size) {
  return count & (count - 1) ? items : reallocarray(items, 2 * count + 1, size);
}

gpuprim_status grid_add_row(Grid *grid, const char *name, const char *note) {
  GridRow *rows = with_room(grid->rows, grid->row_count, sizeof *rows);
  if (!rows)
    return out_of_memory();
  grid->rows = rows;
  rows[grid->row_count] = (GridRow){strdup(name),      note ? strdup(note) : NULL,
                                    .rank = -INFINITY, grid->row_count,
                                    grid->row_count,   grid->cell_count};
  grid->row_count++;
  return grid_last(grid)->name && (!note || grid_last(grid)->note) ? GPUPRIM_OK : out_of_memory();
}

static gpuprim_status add_cell(Grid *grid, const char *heading, const char *text, double real) {
  GridRow *row = grid_last(grid);
  if (row->cell_count == MOST_COLUMNS)
    return GPUPRIM_OK;
  if (row->cell_count == grid->column_count &&
      !(grid->headings[grid->column_count++] = strdup(heading)))
    return out_of_memory();
  GridCell *cells = with_room(grid->cells, grid->cell_count, sizeof *cells);
  if (!cells)
    return out_of_memory();
  grid->cells = cells;
  cells[grid->cell_count] = (GridCell){text ? strdup(text) : NULL, real};
  row->cell_count++;
  return cells[grid->cell_count++].text || !text ? GPUPRIM_OK : out_of_memory();
}

gpuprim_status grid_add_text(Grid *grid, const char *heading, const char *text) {
  return add_cell(grid, heading, text, 0);
}

gpuprim_status grid_add_value(Grid *grid, const char *heading, const gpuprim_field *field,
                              uint64_t index) {
  return field_is_roundable(field, index)
             ? add_cell(grid, heading, NULL, (double)field_value(field, index))
             : add_cell(grid, heading, field_text(field, index).text, 0);
}

gpuprim_status grid_add_field(Grid *grid, const gpuprim_field *field, uint64_t group) {
  uint64_t each = field_values_in_group(field);
  for (uint64_t i = 0; i < each && i < MOST_COLUMNS; i++) {
    char heading[GPUPRIM_PLACE_BYTES];
    if (field->labels)
      snprintf(heading, sizeof heading, "%.12g%%", 100 * field->labels[i]);
    else
      snprintf(heading, sizeof heading, field->rank > field->group_rank ? "%s[%u]" : "%s",
               field->name, (unsigned)i);
    CLI_TRY(grid_add_value(grid, heading, field, group * each + i));
  }
  return GPUPRIM_OK;
}

static int by_index(const GridRow *a, const GridRow *b) {
  return (a->index > b->index) - (a->index < b->index);
}

static int by_name(const void *left, const void *right) {
  const GridRow *a = left, *b = right;
  int order = strverscmp(a->name + a->hidden, b->name + b->hidden);
  return order ? order : by_index(a, b);
}

bool rank_is_above(long double a, long double b) { return isnan(a) ? !isnan(b) : a > b; }

static int by_rank(const void *left, const void *right) {
  const GridRow *a = left, *b = right;
  int order = rank_is_above(b->rank, a->rank) - rank_is_above(a->rank, b->rank);
  return order ? order : by_index(a, b);
}

static void sort(Grid *grid, int (*order)(const void *, const void *)) {
  if (grid->row_count)
    qsort(grid->rows, grid->row_count, sizeof *grid->rows, order);
  for (size_t i = 0; i < grid->row_count; i++)
    grid->rows[i].index = i;
}

static int by_number(const void *left, const void *right) {
  const GridRow *a = left, *b = right;
  return (a->number > b->number) - (a->number < b->number);
}

void grid_restore_order(Grid *grid) { sort(grid, by_number); }
void grid_sort_by_name(Grid *grid) { sort(grid, by_name); }
void grid_sort_by_rank(Grid *grid) { sort(grid, by_rank); }

typedef struct {
  const Grid *grid;
  size_t rows;
  int digits, name_width, widths[MOST_COLUMNS];
} Layout;

static const char *cell_text(const Layout *layout, const GridRow *row, size_t column,
                             CliText *room) {
  const GridCell *cell = &layout->grid->cells[row->first_cell + column];
  if (cell->text)
    return cell->text;
  snprintf(room->text, sizeof room->text, "%.*g", layout->digits, cell->real);
  return room->text;
}

static int wider(int width, const char *text) {
  int letters = cli_letter_count(text);
  return letters > width && letters <= WIDEST_NAME ? letters : width;
}

// Gives the width of all columns.
static int measure(Layout *layout) {
  const Grid *grid = layout->grid;
  layout->name_width = wider(0, grid->corner);
  for (size_t i = 0; i < grid->column_count; i++)
    layout->widths[i] = wider(0, grid->headings[i]);
  for (const GridRow *row = grid->rows; row < grid->rows + layout->rows; row++) {
    layout->name_width = wider(layout->name_width, row->name + row->hidden);
    for (size_t i = 0; i < row->cell_count; i++)
      layout->widths[i] = wider(layout->widths[i], cell_text(layout, row, i, &(CliText){0}));
  }
  int width = layout->name_width;
  for (size_t i = 0; i < grid->column_count; i++)
    width += GAP + layout->widths[i];
  return width;
}

static void print_name(const Layout *layout, FILE *out, const char *name) {
  int spare = layout->name_width - cli_letter_count(name);
  cli_print_name(out, name);
  fprintf(out, "%*s", spare > 0 ? spare : 0, "");
}

static void print_columns(const Layout *layout, FILE *out, size_t first, size_t end) {
  const Grid *grid = layout->grid;
  if (end) {
    print_name(layout, out, grid->corner);
    for (size_t i = first; i < end; i++)
      fprintf(out, "%*s", GAP + layout->widths[i], grid->headings[i]);
    fputc('\n', out);
  }
  for (const GridRow *row = grid->rows; row < grid->rows + layout->rows; row++) {
    if (row->note ? first : !row->cell_count)
      continue;
    print_name(layout, out, row->name + row->hidden);
    fputs(row->note ? "  " : "", out);
    cli_print_name(out, row->note ? row->note : "");
    for (size_t i = first; i < end && i < row->cell_count; i++)
      fprintf(out, "%*s%*s", GAP, "", layout->widths[i], cell_text(layout, row, i, &(CliText){0}));
    fputc('\n', out);
  }
}

void grid_print(const Grid *grid, FILE *out, size_t most) {
  Layout layout = {grid, grid->row_count < most ? grid->row_count : most, .digits = MOST_DIGITS};
  int room = cli_line_width();
  if (!layout.rows)
    return;
  if (measure(&layout) > room) {
    layout.digits = LEAST_DIGITS;
    measure(&layout);
  }
  size_t end = 0;
  do {
    size_t first = end;
    for (int width = layout.name_width;
         end < grid->column_count && ((width += GAP + layout.widths[end]) <= room || end == first);)
      end++;
    fputs(first ? "\n" : "", out);
    print_columns(&layout, out, first, end);
  } while (end < grid->column_count);
}

void grid_free(Grid *grid) {
  for (size_t i = 0; i < grid->column_count; i++)
    free(grid->headings[i]);
  for (size_t i = 0; i < grid->cell_count; i++)
    free(grid->cells[i].text);
  for (size_t i = 0; i < grid->row_count; i++) {
    free(grid->rows[i].name);
    free(grid->rows[i].note);
    free(grid->rows[i].passage);
  }
  free(grid->rows);
  free(grid->cells);
}
