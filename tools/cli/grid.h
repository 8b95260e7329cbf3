// Rows of cells under headings, printed so that they fit the terminal.
#ifndef GPUPRIM_TOOLS_CLI_GRID_H
#define GPUPRIM_TOOLS_CLI_GRID_H

#include "tools/cli/cli.h"

enum { MOST_COLUMNS = 128 };

typedef struct {
  char *text; // NULL for a finite real, whose digits depend on the room
  double real;
} GridCell;

typedef struct {
  char *name, *note;    // a row with a note has no cells
  char *passage;        // the caller's text about it, or NULL
  long double rank;     // for grid_sort_by_rank
  size_t number, index; // as it was added, and before the latest sort
  size_t first_cell, cell_count;
  size_t hidden; // bytes at the start of its name that are not printed
} GridRow;

// Start from {corner}.
typedef struct {
  const char *corner; // the heading of the names
  char *headings[MOST_COLUMNS];
  size_t column_count, row_count, cell_count;
  GridRow *rows;
  GridCell *cells;
} Grid;

static inline GridRow *grid_last(const Grid *grid) { return &grid->rows[grid->row_count - 1]; }

// It copies all texts. `note` may be NULL.
gpuprim_status grid_add_row(Grid *grid, const char *name, const char *note);
// These add a cell to the last row. Any past MOST_COLUMNS are dropped.
gpuprim_status grid_add_text(Grid *grid, const char *heading, const char *text);
gpuprim_status grid_add_value(Grid *grid, const char *heading, const gpuprim_field *field,
                              uint64_t index);
// A cell for each value that the group has.
gpuprim_status grid_add_field(Grid *grid, const gpuprim_field *field, uint64_t group);

// Numbers in names count by their values, so layers.9 comes before layers.10.
void grid_sort_by_name(Grid *grid);
void grid_restore_order(Grid *grid);
// The greatest first, and NaN before any.
void grid_sort_by_rank(Grid *grid);
// Whether `a` comes before `b` there.
bool rank_is_above(long double a, long double b);

// The first `most` rows. Columns that do not fit follow in another table.
void grid_print(const Grid *grid, FILE *out, size_t most);
void grid_free(Grid *grid);

#endif
