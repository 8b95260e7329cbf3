// Columns of a table in text, as f64 or as 64-bit integers. Text and times become such integers.
#include "host/base/time.h"
#include "host/io/formats/format.h"
#include "host/io/formats/text_ahead.h"
#include "host/io/formats/text_layout.h"
#include "host/io/formats/text_part.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
  uint64_t line; // 0: there is none
  Excerpt cell;
} Place;

typedef struct {
  TextLayout layout;
  Type type;
  const char *name; // of the file
  Marks nearby;     // of the other columns, while the column's own is a guess
  bool has_data;
  // The first of each.
  Place two_way, rounded, skipped, comment_with_digits;
  uint64_t skipped_count;
} Column;

static void note(Place *place, const Row *row, const char *cell) {
  if (!place->line)
    *place = (Place){row->line, cell_excerpt(cell)};
}

static Status check_width(const TextLayout *layout, const Row *row) {
  bool exact = layout->dialect.separator == BY_BLANKS;
  if (row->filled <= layout->width && row->count > layout->column &&
      (!exact || row->count == layout->width))
    return OK;
  return FAIL(INVALID, "the row that begins '%s' has %zu cells, but the table has %zu columns%s",
              cell_excerpt(row_cell(row, 0)).text, row->count, layout->width,
              row->count > layout->width ? ": quote a cell that holds the separator" : "");
}

// A total has a word where its time would be.
static Status read_coded(const TextLayout *layout, const Row *row, const char *cell,
                         CellValue *value) {
  const Coding *coding = &layout->coding;
  int64_t code = 0;
  Status status = coding_read(coding, cell, strlen(cell), &code);
  *value = (CellValue){NAN, code, .is_lacking = status != OK};
  if (status != INVALID || (coding->meaning == MEANS_KEY && !coding->every) ||
      time_parse(cell, strlen(cell), &code))
    return status;
  if (layout->totals != TOTALS_KEEP && label_of(row) >= LABEL_LIKELY)
    return OK;
  return FAIL(INVALID, "in column %zu, %s", layout->column + 1, error_message());
}

static Status read_value(Column *column, const Row *row, CellValue *value) {
  TextLayout *layout = &column->layout;
  TRY(check_width(layout, row));
  const char *cell = row_cell(row, layout->column);
  if (column->type == CODED)
    return read_coded(layout, row, cell, value);
  int truth = layout->has_truths ? truth_of_word(cell, strlen(cell)) : -1;
  CellKind kind = cell_read(truth < 0 ? cell : truth ? "1" : "0", &layout->marks, value);
  if (kind == CELL_WORD)
    return FAIL(INVALID,
                "'%s' in column %zu is not a number: a missing one is an empty cell or NA, and "
                "other lines begin with #",
                cell_excerpt(cell).text, layout->column + 1);
  if (value->is_two_way)
    note(&column->two_way, row, cell);
  Type type = column->type;
  if (type == F64 && value->is_rounded)
    note(&column->rounded, row, cell);
  if (type != F64 && !(value->is_whole && value->whole >= integer_least(type) &&
                       value->whole <= integer_greatest(type)))
    return FAIL(INVALID, "'%s' is no %s: set input.integers = no to read the column as f64",
                cell_excerpt(cell).text, type_name(type));
  return OK;
}

static bool is_contradicted_nearby(const Column *column) {
  const Marks *own = &column->layout.marks;
  return own->is_guessed && (own->point ? column->nearby.comma : column->nearby.point);
}

// A cell far down the file can show that one above it was not as plain as it seemed.
static Status check_marks(Column *column, const Row *row) {
  const Marks *own = &column->layout.marks;
  char other = own->point ? ',' : '.';
  if (own->is_guessed && !is_contradicted_nearby(column))
    EACH_CELL(cell, row) {
      if (strchr(cell, other))
        marks_learn(&column->nearby, cell);
    }
  if (!column->two_way.line || (own->point != own->comma && !(own->comma_is_usual && own->point &&
                                                              is_contradicted_nearby(column))))
    return OK;
  return FAIL(INVALID, "%s:%" PRIu64 ": '%s' is ambiguous: set input.decimal to point or comma",
              column->name, column->two_way.line, column->two_way.cell.text);
}

// A comment, or a title above the header.
static void pass_over(Column *column, const Row *row) {
  const TextLayout *layout = &column->layout;
  if (row->line == layout->header_line ||
      (row->is_comment ? layout->comments_are_given : layout->header_is_given))
    return;
  // A row may leave out its last cells, but a title with a year in it should not pass for one.
  size_t least = row->is_comment ? MIN(layout->width, 2) : layout->width;
  const char *cell =
      row->count >= least && row->filled <= layout->width ? row_cell(row, layout->column) : NULL;
  if (cell && cell_kind(cell) == CELL_NUMBER) {
    note(&column->skipped, row, cell);
    column->skipped_count++;
  }
  if (row->is_comment && strpbrk(text_string(&row->cells), DIGITS))
    note(&column->comment_with_digits, row, "");
}

static Status take_row(Column *columns, Totals *totals, const Row *row) {
  const TextLayout *layout = &columns->layout;
  if (row->is_comment || row->line < layout->first_line) {
    unsigned numeric = 0;
    while (numeric + 1 < totals->width && columns[numeric].type == CODED)
      numeric++;
    pass_over(&columns[numeric], row);
    return OK;
  }
  if (row->cells.size == layout->header.size &&
      memcmp(row->cells.data, layout->header.data, layout->header.size) == 0)
    return OK;
  CellValue values[MOST_INPUTS];
  for (unsigned i = 0; i < totals->width; i++) {
    columns[i].has_data = true;
    Status status = read_value(&columns[i], row, &values[i]);
    if (status > INVALID)
      return status;
    if (status != OK) {
      error_format("%s:%" PRIu64 ": %s", totals->name, row->line, error_message());
      return totals_take_fault(totals, row);
    }
    TRY(check_marks(&columns[i], row));
  }
  return totals_take(totals, row, values);
}

static void warn_of_doubts(const Column *column, Warnings *warnings) {
  const char *name = column->name;
  if (column->skipped.line)
    warn(warnings,
         "%s:%" PRIu64
         ": the line with '%s' has the shape of a row, but is skipped as a comment or "
         "a title (%" PRIu64 " in all): input.comments or input.header_line settles it",
         name, column->skipped.line, column->skipped.cell.text, column->skipped_count);
  else if (!column->has_data && column->comment_with_digits.line)
    warn(warnings, "%s: there is no row but comments: input.comments = no reads them as rows",
         name);
  if (column->rounded.line && !column->layout.type_is_given)
    warn(warnings,
         "%s:%" PRIu64 ": %s is rounded, since the column is read as f64: input.integers = yes "
         "reads whole numbers exactly",
         name, column->rounded.line, column->rounded.cell.text);
  if (is_contradicted_nearby(column))
    warn(warnings,
         "%s:%" PRIu64 ": '%s' is read with a decimal %s, though another column has the other "
         "mark: input.decimal settles it",
         name, column->two_way.line, column->two_way.cell.text,
         column->layout.marks.point ? "point" : "comma");
}

static void add_plain_column(PlainRules *rules, const Column *column) {
  const Marks *marks = &column->layout.marks;
  PlainColumn *plain = rules->columns + rules->count;
  for (; plain > rules->columns && plain[-1].index > column->layout.column; plain--)
    memcpy(plain, plain - 1, sizeof *plain);
  plain->index = column->layout.column;
  plain->slot = rules->count++;
  plain->type = column->type;
  plain->mark = marks->point ? '.' : marks->comma ? ',' : '\0';
  plain->takes_proof = !marks->is_guessed;
  plain->takes_two_way = marks->is_configured || column->two_way.line;
  plain->takes_rounded = column->rounded.line;
  plain->takes_truths = column->layout.has_truths;
  plain->coding = &column->layout.coding;
  plain->name = row_cell_or_empty(&(Row){.cells = column->layout.header}, plain->index);
  plain->name_length = column->layout.header.size ? strlen(plain->name) : SIZE_MAX;
  if (marks->is_guessed && !is_contradicted_nearby(column))
    *(marks->point ? &rules->bans_comma : &rules->bans_point) = true;
}

// They follow from what has been seen so far, which changes only a few times in a file.
static void find_plain_rules(const Column *columns, const Totals *totals, PlainRules *rules) {
  const TextLayout *layout = &columns->layout;
  memset(rules, 0, sizeof *rules);
  rules->separator = layout->dialect.separator;
  rules->has_comments = layout->dialect.hashes != HASH_ROWS;
  rules->has_labels = totals->rule != TOTALS_KEEP;
  rules->width = layout->width;
  for (unsigned i = 0; i < totals->width; i++) {
    rules->width = MIN(rules->width, columns[i].layout.width);
    add_plain_column(rules, &columns[i]);
  }
  Marks marks = layout->marks;
  CellValue value;
  const char *name = row_cell(&(Row){.cells = layout->header}, layout->column);
  if ((rules->header_has_value =
           name && columns->type != CODED && cell_read(name, &marks, &value) != CELL_WORD))
    rules->header_value = text_bits(columns->type, &value);
}

static Status take_rows(Column *columns, Totals *totals, Rows *rows, Ahead *ahead) {
  PlainRules rules;
  for (;;) {
    TRY(rows_next(rows));
    if (!rows->row.line || (totals->search && totals->search->found == totals->search->count))
      return OK;
    TRY(take_row(columns, totals, &rows->row));
    if (!columns[totals->width - 1].has_data || totals->is_after_label)
      continue;
    find_plain_rules(columns, totals, &rules);
    TRY(ahead_take(ahead, &rules, rows, totals));
  }
}

Status text_read(const Part *part, Cursor *cursor, Sink *sink, Warnings *warnings,
                 LineSearch *search) {
  const TextDetails *details = part->details;
  const TextLayout *layout = details->layouts;
  Column columns[MOST_INPUTS];
  Type types[MOST_INPUTS];
  // Without numbers, no row can be told to be a total.
  Totals totals = {TOTALS_KEEP,          1 + part->joined, types,           sink,
                   cursor->source->name, warnings,         .search = search};
  for (unsigned i = 0; i <= part->joined; i++) {
    const Coding *coding = &details->layouts[i].coding;
    types[i] = coding->meaning ? CODED : text_column_type(part, i);
    columns[i] = (Column){details->layouts[i], types[i], .name = cursor->source->name};
    totals.rule = coding->meaning ? totals.rule : layout->totals;
    if (coding->meaning == MEANS_KEY) {
      totals.keys = coding;
      totals.key_column = i;
    }
  }
  Rows rows;
  Ahead ahead = {0};
  rows_open(&rows, cursor, layout->dialect);
  Status status = take_rows(columns, &totals, &rows, &ahead);
  ahead_free(&ahead);
  rows_close(&rows);
  TRY(totals_finish(&totals, status));
  for (unsigned i = 0; i <= part->joined; i++)
    warn_of_doubts(&columns[i], warnings);
  return OK;
}
