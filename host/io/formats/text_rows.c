// libcsv gets a line at a time, so that lines can be counted and comments seen.
#include "host/io/formats/text_rows.h"

#include "host/io/formats/format.h"
#include "host/io/formats/text_cell.h"

#include <inttypes.h>

enum { READ_BYTES = 1 << 16, LONGEST_ROW = 16 << 20 };
const char separator_letters[SEPARATOR_COUNT] = "\t;, ";

const char *const separator_words[] = {"tab|tabs",       "semicolon|semicolons|;",
                                       "comma|commas|,", "blanks|blank|space|spaces|whitespace",
                                       "none",           NULL};

const char *row_cell(const Row *row, size_t index) {
  EACH_CELL(cell, row) {
    if (index-- == 0)
      return cell;
  }
  return NULL;
}

void rows_open(Rows *rows, Cursor *cursor, Dialect dialect) {
  *rows = (Rows){.cursor = cursor, dialect.separator, dialect.hashes};
  csv_init(&rows->parser, CSV_EMPTY_IS_NULL | CSV_APPEND_NULL);
  csv_set_delim(&rows->parser, (unsigned char)separator_letters[dialect.separator]);
}

void rows_close(Rows *rows) {
  csv_free(&rows->parser);
  text_free(&rows->unread);
  text_free(&rows->row.cells);
}

static bool is_comment(const char *text) {
  return *text == '#' && strncmp(text, "#N/A", 4) != 0 && !is_spreadsheet_error(text);
}

// `cell` is NULL if it is empty and has no quotes.
static void on_cell(void *cell, size_t size, void *context) {
  Rows *rows = context;
  Row *row = &rows->row;
  if (rows->separator == BY_BLANKS) {
    rows->row_cut |= cell && row->count && strcmp(cell, "#") == 0;
    if (!cell || rows->row_cut)
      return;
  }
  text_append(&row->cells, cell ? cell : "", size + 1);
  row->count++;
  row->filled = size ? row->count : row->filled;
  rows->has_quoted |= cell != NULL;
}

static void on_row(int terminator, void *context) {
  (void)terminator;
  ((Rows *)context)->row_ended = true;
}

static Status read_more(Rows *rows, size_t size) {
  Text *unread = &rows->unread;
  if (rows->begin)
    memmove(unread->data, unread->data + rows->begin, unread->size -= rows->begin);
  rows->begin = 0;
  char *room = text_extend(unread, size + ROWS_PADDING);
  size_t got;
  TRY(text_check(unread));
  TRY(cursor_read_on_threads(rows->cursor, rows->at, room, size, &got));
  unread->size -= size + ROWS_PADDING - got;
  memset(room + got, 0, ROWS_PADDING);
  rows->at += got;
  rows->ended = got < size;
  return OK;
}

Status rows_look_ahead(Rows *rows, size_t wanted, const char **text, size_t *size) {
  if (!rows->ended && rows->unread.size - rows->begin < wanted)
    TRY(read_more(rows, wanted - (rows->unread.size - rows->begin)));
  *text = rows->unread.data + rows->begin;
  *size = rows->unread.size - rows->begin;
  return OK;
}

void rows_skip(Rows *rows, size_t bytes, uint64_t lines) {
  rows->begin += bytes;
  rows->line += lines;
}

// Lines end with LF, CRLF or CR. `*line` is NULL after the last.
static Status next_line(Rows *rows, char **line, size_t *length) {
  const char *name = rows->cursor->source->name;
  for (*length = 0;;) {
    size_t left = rows->unread.size - rows->begin;
    *length += strcspn(text_string(&rows->unread) + rows->begin + *length, "\r\n");
    *line = left ? rows->unread.data + rows->begin : NULL;
    if (*line && *length < left && !(*line)[*length])
      return FAIL(INVALID,
                  "%s:%" PRIu64
                  ": this is binary data or UTF-16: set input.encoding, or save it as UTF-8 text",
                  name, rows->line + 1);
    if (*length > LONGEST_ROW)
      return FAIL(INVALID, "%s:%" PRIu64 ": the line is longer than %d bytes", name, rows->line + 1,
                  LONGEST_ROW);
    if (rows->ended || *length + 1 < left)
      break;
    TRY(read_more(rows, READ_BYTES));
  }
  if (!*line)
    return OK;
  const char *end = *line + *length;
  rows->begin += *length + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
  rows->line++;
  return OK;
}

// Gives how many quotes the line has.
static Status parse_line(Rows *rows, char *line, size_t length, size_t *quotes) {
  for (size_t i = 0; i < length; i++) {
    *quotes += line[i] == '"';
    line[i] = line[i] == '\t' && rows->separator == BY_BLANKS ? ' ' : line[i];
  }
  if (csv_parse(&rows->parser, line, length, on_cell, on_row, rows) != length ||
      csv_parse(&rows->parser, "\n", 1, on_cell, on_row, rows) != 1)
    return OUT_OF_MEMORY();
  return text_check(&rows->row.cells);
}

static bool is_tagged(const Rows *rows, const char *hash, size_t length) {
  return rows->hashes == HASH_TAGS && rows->has_had_row && !strchr("# \t\r\n", hash[1]) &&
         memchr(hash, separator_letters[rows->separator], length);
}

// The bytes before the cells. Notes what kind of row the line begins.
static size_t lead_of(Rows *rows, const char *line, size_t length) {
  Row *row = &rows->row;
  size_t mark = strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  size_t first = mark + strspn(line + mark, " ");
  bool has_hash = rows->hashes != HASH_ROWS && is_comment(line + first);
  row->is_tagged = has_hash && is_tagged(rows, line + first, length - first);
  row->is_comment = has_hash && !row->is_tagged;
  return row->is_comment ? first + strspn(line + first, "#") : mark;
}

static Status read_row(Rows *rows) {
  Row *row = &rows->row;
  char *line;
  size_t length, quotes = 0;
  TRY(next_line(rows, &line, &length));
  row->cells.size = 0;
  *row = (Row){line ? rows->line : 0, .cells = row->cells};
  rows->row_ended = rows->row_cut = rows->has_quoted = false;
  if (!line)
    return OK;
  size_t lead = lead_of(rows, line, length), bytes = length;
  TRY(parse_line(rows, line + lead, length - lead, &quotes));
  // A quoted cell may hold line ends.
  while (line && !rows->row_ended && quotes % 2 && !row->is_comment && bytes < LONGEST_ROW) {
    TRY(next_line(rows, &line, &length));
    bytes += length + 1;
    if (line)
      TRY(parse_line(rows, line, length, &quotes));
  }
  if (quotes % 2 && !row->is_comment && (!rows->row_ended || rows->line > row->line))
    return FAIL(INVALID, "%s:%" PRIu64 ": a quote opens here and is not closed",
                rows->cursor->source->name, row->line);
  rows->has_had_row |= !row->is_comment && row->filled;
  if (!rows->row_ended)
    csv_fini(&rows->parser, on_cell, on_row, rows);
  return text_check(&row->cells);
}

Status rows_next(Rows *rows) {
  const Row *row = &rows->row;
  // A lone "" is how pandas writes a missing value in a table of one column.
  do
    TRY(read_row(rows));
  while (row->line && !row->filled && !(row->count == 1 && rows->has_quoted));
  return OK;
}
