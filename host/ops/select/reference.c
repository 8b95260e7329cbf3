// On the CPU, threads count the matches of their shares, and then write them after those of the
// shares before.
#include "host/base/pool.h"
#include "host/ops/select/select.h"

#include <stdlib.h>

typedef struct {
  const Select *select;
  const Batch *batch;
  uint64_t begin;
  uint64_t limit, before;   // rows, as in RowCounts
  unsigned long long *rows; // of each share: its first, and afterwards the one past its last
  bool is_counted;          // then `rows` has one more, and stays as it is
} Matching;

static void write_matches(const Matching *matching, const Items *items, uint64_t first,
                          uint64_t row) {
  const Select *select = matching->select;
  int64_t *positions = select_positions(select, matching->batch);
  char *values = select_values(select, matching->batch);
  size_t count = MIN(items->count, matching->limit - row);
  row -= matching->before;
  for (size_t i = 0; positions && i < count; i++)
    positions[row + i] = (int64_t)(matching->batch->first + first + items->places[i]);
  if (values)
    lanes_write(select->type, items->values, count, values + row * type_size(select->type));
}

static Status match_share(void *context, size_t share, uint64_t begin, uint64_t end) {
  const Matching *matching = context;
  uint64_t row = matching->rows[share];
  uint64_t last =
      matching->is_counted ? MIN(matching->rows[share + 1], matching->limit) : UINT64_MAX;
  begin += matching->begin;
  end += matching->begin;
  for (Items items; begin < end && row < last; begin += MOST_ITEMS) {
    loader_read(&matching->select->loader, batch_elements(matching->batch), begin, end, &items);
    if (row < matching->limit)
      write_matches(matching, &items, begin, row);
    row += items.count;
  }
  if (!matching->is_counted)
    matching->rows[share] = row;
  return OK;
}

static Status match_together(Matching matching, RowCounts *counts, size_t shares, uint64_t count) {
  Matching counting = matching;
  counting.limit = 0;
  TRY(pool_run(shares, count, match_share, &counting));
  for (size_t share = 0; share < shares; share++) {
    counts->count += matching.rows[share];
    matching.rows[share] = counts->count - matching.rows[share];
  }
  matching.rows[shares] = counts->count;
  matching.is_counted = true;
  return pool_run(shares, count, match_share, &matching);
}

Status select_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                        uint64_t end) {
  RowCounts *counts = state;
  Matching matching = {job->options,   batch,          begin, select_limit(job, batch),
                       counts->before, &counts->count, false};
  size_t shares = pool_shares(end - begin, ELEMENTS_WORTH_A_THREAD);
  if (shares == 1)
    return match_share(&matching, 0, 0, end - begin);
  if (!(matching.rows = calloc(shares + 1, sizeof *matching.rows)))
    return OUT_OF_MEMORY();
  Status status = match_together(matching, counts, shares, end - begin);
  free(matching.rows);
  return status;
}
