// The results of --each, until they can be put in order: a row for each, or a histogram, a ranking
// or a line of JSON after another.
#ifndef GPUPRIM_TOOLS_CLI_TABLE_H
#define GPUPRIM_TOOLS_CLI_TABLE_H

#include "tools/cli/grid.h"
#include "tools/cli/totals.h"
#include "tools/cli/verdicts.h"

// Start from {view}.
typedef struct {
  const View *view;
  Grid grid;
  bool has_whole_files, has_columns; // among the parts, which then keep their order
  size_t results, unread, mismatches;
  uint64_t bytes;
  double kernel_us;
  Totals totals;
  const gpuprim_device *device;
  const gpuprim_run_options *options;
} Table;

// Whether there is nothing for a table to do.
static inline bool view_is_streamed(const View *view) {
  return view->is_json && !view->sort && !view->top && !view->print;
}

gpuprim_status table_add(Table *table, const Report *report);
gpuprim_status table_add_unread(Table *table, const gpuprim_part_info *part);
void table_print(Table *table, const Verdicts *verdicts, FILE *out);
void table_free(Table *table);

#endif
