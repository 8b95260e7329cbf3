#include "host/io/formats/text_ahead.h"

#include "host/base/pool.h"

enum { PIECE_BYTES = 512 << 10 };

typedef struct {
  Ahead *ahead;
  const char *text;
  size_t size;
} Batch;

static Status scan_piece(void *context, size_t share, uint64_t begin, uint64_t end) {
  const Batch *batch = context;
  // A copy, so that threads do not write to one cache line.
  Piece piece = batch->ahead->pieces[share];
  Status status = plain_scan(&batch->ahead->rules, batch->text, batch->size, begin, end, &piece);
  batch->ahead->pieces[share] = piece;
  return status;
}

static Status scan(Ahead *ahead, const PlainRules *rules, Rows *rows) {
  Batch batch = {.ahead = ahead};
  TRY(rows_look_ahead(rows, pool_shares(MOST_PIECES, 1) * PIECE_BYTES, &batch.text, &batch.size));
  memcpy(&ahead->rules, rules, sizeof *rules);
  ahead->start = rows_position(rows);
  ahead->end = ahead->start + batch.size;
  ahead->count = MIN(pool_shares(batch.size, PIECE_BYTES / 4), MOST_PIECES);
  ahead->piece = ahead->run = 0;
  return pool_run(ahead->count, batch.size, scan_piece, &batch);
}

// The first that does not begin before that position; NULL if there is none.
static const PlainRun *next_run(Ahead *ahead, uint64_t position) {
  for (; ahead->piece < ahead->count; ahead->piece++, ahead->run = 0) {
    const Text *list = &ahead->pieces[ahead->piece].runs;
    const PlainRun *runs = (const PlainRun *)list->data;
    for (; ahead->run < list->size / sizeof *runs; ahead->run++)
      if (ahead->start + runs[ahead->run].begin >= position)
        return &runs[ahead->run];
  }
  return NULL;
}

// Only now is it sure that these are rows. The run begins at the reader's position.
static Status number_new_keys(const PlainRun *run, uint64_t *values, Rows *rows,
                              const Totals *totals) {
  const char *text;
  TRY(rows_look_ahead(rows, 0, &text, &(size_t){0}));
  for (size_t row = 0; row < run->rows.count; row++) {
    uint64_t *key = &values[row * totals->width + totals->key_column];
    if (!(*key >> 63))
      continue;
    size_t begin = *key << 1 >> (KEY_LENGTH_BITS + 1), length = *key % (1 << KEY_LENGTH_BITS);
    Status status = coding_read(totals->keys, text + (begin - run->begin), length, (int64_t *)key);
    if (status != OK)
      return FAIL(status, "%s: %s", totals->name, error_message());
    dictionary_use(totals->keys->dictionary, *key);
  }
  return OK;
}

// Only the careful reader knows the line of each row.
static bool has_sought_row(const LineSearch *search, const PlainRun *run) {
  return search && (search->found == search->count ||
                    search->rows[search->found] - search->passed < run->rows.count);
}

Status ahead_take(Ahead *ahead, const PlainRules *rules, Rows *rows, Totals *totals) {
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c)
  bool is_stale = memcmp(&ahead->rules, rules, sizeof *rules) != 0;
  for (;; is_stale = false) {
    uint64_t position = rows_position(rows);
    if (is_stale || position >= ahead->end)
      TRY(scan(ahead, rules, rows));
    const PlainRun *run = next_run(ahead, position);
    if (!run || ahead->start + run->begin != position || has_sought_row(totals->search, run))
      return OK;
    const Piece *piece = &ahead->pieces[ahead->piece];
    Unlabelled plain = run->rows;
    uint64_t *values = (uint64_t *)piece->values.data + run->first_value;
    if (run->has_new_keys && totals->keys)
      TRY(number_new_keys(run, values, rows, totals));
    plain.values = values;
    plain.before_last = (const Subtotal *)piece->subtotals.data + run->first_subtotal;
    plain.last_line += plain.last_line ? rows->line : 0;
    TRY(totals_take_unlabelled(totals, plain));
    rows_skip(rows, run->end - run->begin, run->lines);
  }
}

void ahead_free(Ahead *ahead) {
  for (size_t i = 0; i < MOST_PIECES; i++)
    piece_free(&ahead->pieces[i]);
}
