// The results of --each, for people to read: a row for each, or a histogram or a ranking after
// another.
#ifndef GPUPRIM_TOOLS_CLI_TABLE_H
#define GPUPRIM_TOOLS_CLI_TABLE_H

#include "tools/cli/report.h"

enum { MOST_COLUMNS = 24 };

typedef struct TableRow {
  struct TableRow *next;
  const char *name; // the input's own string
  char *unread;
  size_t cell_count;
  char cells[MOST_COLUMNS][GPUPRIM_NUMBER_BYTES];
} TableRow;

// Start from {0}.
typedef struct {
  TableRow head, *last; // the head has the columns' names
  bool has_groups;      // a cell then shows the range of its field
  size_t results, unread, mismatches;
  uint64_t bytes;
  double kernel_us;
  const gpuprim_device *device;
  const gpuprim_run_options *options;
} Table;

// A histogram or a ranking is printed at once.
gpuprim_status table_add(Table *table, FILE *out, const Report *report);
gpuprim_status table_add_unread(Table *table, const gpuprim_part_info *part);
void table_print(const Table *table, FILE *out);
void table_free(Table *table);

#endif
