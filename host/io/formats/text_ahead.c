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

Status ahead_take(Ahead *ahead, const PlainRules *rules, Rows *rows, Totals *totals) {
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c)
  bool is_stale = memcmp(&ahead->rules, rules, sizeof *rules) != 0;
  for (;; is_stale = false) {
    uint64_t position = rows_position(rows);
    if (is_stale || position >= ahead->end)
      TRY(scan(ahead, rules, rows));
    const PlainRun *run = next_run(ahead, position);
    if (!run || ahead->start + run->begin != position)
      return OK;
    const Piece *piece = &ahead->pieces[ahead->piece];
    Unlabelled plain = run->rows;
    plain.values = (const uint64_t *)piece->values.data + run->first_value;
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
