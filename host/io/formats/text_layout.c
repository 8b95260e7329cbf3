#include "host/io/formats/text_layout.h"

#include "host/base/time.h"
#include "host/io/formats/text_first_row.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum { LONGEST_LISTING = 2000 };
enum { COLUMNS_ONE, COLUMNS_OF_NUMBERS, COLUMNS_ALL }; // the words of input.columns

typedef struct {
  size_t numbers, words;
} Census;

typedef struct {
  const char *name; // the file's
  Warnings *warnings;
  Sample sample;
  size_t width;
  size_t used;     // the width without columns that are empty throughout
  Census *columns; // of the rows from the first with a number on
  const Row *header;
  const Row *data; // the first row of it; NULL if the sample has none
} Table;

static bool holds_numbers(const Table *table, size_t column) {
  return column < table->width && table->columns[column].numbers &&
         table->columns[column].numbers >= table->columns[column].words;
}

// Over all cells, or with a table over those in its columns of numbers.
static Census census_of(const Row *row, const Table *table) {
  Census census = {0};
  size_t column = 0;
  EACH_CELL(cell, row) {
    CellKind kind = !table || holds_numbers(table, column++) ? cell_kind(cell) : CELL_MISSING;
    census.numbers += kind == CELL_NUMBER;
    census.words += kind == CELL_WORD;
  }
  return census;
}

static bool has_number(const Row *row) { return !row->is_comment && census_of(row, NULL).numbers; }

// Between blanks no cell can be empty, so no row can differ in width.
static bool fits(const Table *table, const Row *row) {
  return table->sample.separator == BY_BLANKS ? row->count == table->width
                                              : row->count >= table->used;
}

// The commonest width of the rows with a number, or of all if none has one. Later rows win a tie.
static Status find_width(Table *table) {
  size_t widest = 0, best = 0;
  bool any_number = false;
  EACH_ROW(row, &table->sample) {
    widest = MAX(widest, row->count);
    any_number = any_number || has_number(row);
  }
  size_t *votes = calloc(widest + 1, sizeof *votes);
  table->columns = calloc(widest + 1, sizeof *table->columns);
  if (!votes || !table->columns) {
    free(votes);
    return OUT_OF_MEMORY();
  }
  EACH_ROW(row, &table->sample) {
    if ((any_number ? has_number(row) : !row->is_comment) && ++votes[row->count] >= best)
      best = votes[table->width = row->count];
  }
  free(votes);
  EACH_ROW(row, &table->sample) {
    if (row->count == table->width && (any_number ? has_number(row) : !row->is_comment))
      table->used = MAX(table->used, row->filled);
  }
  return OK;
}

static void count_columns(Table *table) {
  bool begun = false;
  EACH_ROW(row, &table->sample) {
    if (row->is_comment || !fits(table, row) || !(begun = begun || has_number(row)))
      continue;
    Census *column = table->columns;
    EACH_CELL(cell, row) {
      column->numbers += cell_kind(cell) == CELL_NUMBER;
      column++->words += cell_kind(cell) == CELL_WORD;
    }
  }
}

// pandas heads columns that have no names with ,0,1,2
static bool is_numbered_header(const Row *row) {
  long expected = -1;
  EACH_CELL(cell, row) {
    char *end;
    if (expected < 0 ? *cell : strtol(cell, &end, 10) != expected || *end || !*cell)
      return false;
    expected++;
  }
  return expected > 0;
}

static bool is_plain_data(const Table *table, const Row *row) {
  Census all = census_of(row, NULL), in_columns = census_of(row, table);
  return (all.numbers && !all.words) || is_spreadsheet_error(text_string(&row->cells)) ||
         (fits(table, row) && in_columns.numbers && !in_columns.words);
}

// The header is the last row above the numbers that has words where they stand. One with numbers
// too is taken only for want of another. Rows below it are data, whatever they hold.
static void find_header(Table *table) {
  const Row *wordy = NULL, *mixed = NULL, *first_fit = NULL, *plain = NULL;
  EACH_ROW(row, &table->sample) {
    if (row->is_comment)
      continue;
    if (!first_fit && is_numbered_header(row) && row->count == table->width) {
      table->header = row;
      return;
    }
    if (is_plain_data(table, row)) {
      plain = row;
      break;
    }
    if (!fits(table, row))
      continue;
    first_fit = first_fit ? first_fit : row;
    Census census = census_of(row, table);
    wordy = census.words && !census.numbers ? row : wordy;
    mixed = census.words ? row : mixed;
  }
  table->header = wordy ? wordy : mixed;
  if (!plain && !table->header && first_fit && census_of(first_fit, NULL).words)
    table->header = first_fit;
  table->data = first_fit ? first_fit : plain;
}

// As numpy.savetxt writes it.
static const Row *commented_header(const Table *table) {
  const Row *header = NULL;
  for (const Row *row = table->sample.rows; table->data && row < table->data; row++)
    header = row->is_comment && row->count == table->width ? row : header;
  return header;
}

// How many cells match, exactly or else in any letter case. `*column` is one of them.
static size_t find_name(const Row *row, const char *name, size_t *column) {
  size_t matches = 0;
  for (int exact = 1; exact >= 0 && !matches; exact--) {
    size_t index = 0;
    EACH_CELL(cell, row) {
      if ((exact ? strcmp(cell, name) : strcasecmp(cell, name)) == 0) {
        *column = index;
        matches++;
      }
      index++;
    }
  }
  return matches;
}

static void list_columns(const Table *table, bool only_numeric, Text *list) {
  size_t count = MAX(table->used, table->header ? table->header->filled : 0);
  for (size_t column = 0; column < count && list->size < LONGEST_LISTING; column++) {
    const char *name = table->header ? row_cell(table->header, column) : NULL;
    if (only_numeric && !holds_numbers(table, column))
      continue;
    text_printf(list, "%s%zu", list->size ? ", " : "", column + 1);
    if (name && *name)
      text_printf(list, " '%s'", cell_excerpt(name).text);
  }
  text_printf(list, "%s", list->size >= LONGEST_LISTING ? ", ..." : list->size ? "" : "none");
}

static Status refuse_with_columns(const Table *table, bool only_numeric, const char *hint) {
  Text list = {0};
  list_columns(table, only_numeric, &list);
  error_format("%s %s%s", error_message(), text_string(&list), hint);
  text_free(&list);
  return INVALID;
}

static Status pick_only_numeric(const Table *table, size_t *column) {
  size_t numeric = 0;
  for (size_t each = 0; each < table->width; each++)
    if (holds_numbers(table, each) && !numeric++)
      *column = each;
  // With words for the most part, reading the column will quote the first of them.
  for (size_t each = 0; each < table->width && !numeric; each++)
    if (table->columns[each].numbers && !numeric++)
      *column = each;
  if (numeric == 1 || table->used <= 1 || !table->data)
    return OK;
  error_format("%s: %s: set input.column to one of", table->name,
               numeric ? "several columns hold numbers" : "no column is seen to hold numbers");
  bool may_be_decimal = table->sample.separator == BY_COMMA && table->width == 2 && !table->header;
  return refuse_with_columns(
      table, numeric, may_be_decimal ? "; or, for decimal commas, input.separator to none" : "");
}

// A row that holds the name is the header, whatever it looked like.
static Status pick_named(Table *table, const Setting *setting, bool header_is_given,
                         size_t *column) {
  char *end;
  uint64_t number = strtoull(setting->text, &end, 10);
  bool is_number = !*end && number >= 1 &&
                   number <= MAX(table->width, table->header ? table->header->filled : 0);
  size_t matches = table->header ? find_name(table->header, setting->text, column) : 0;
  EACH_ROW(row, &table->sample) {
    if (!matches && !is_number && !header_is_given && fits(table, row) &&
        (matches = find_name(row, setting->text, column)))
      table->header = row;
  }
  if (matches && is_number && *column + 1 != number)
    warn(table->warnings, "%s: the column headed %s is read, which is number %zu", table->name,
         setting->text, *column + 1);
  if (!matches && is_number)
    *column = number - 1;
  if (matches == 1 || is_number || !table->sample.count)
    return OK;
  error_format("%s: %s '%s': the columns are", table->name,
               matches ? "several columns are named" : "there is no column",
               cell_excerpt(setting->text).text);
  refuse_with_columns(table, false, "");
  setting_blame(setting);
  return INVALID;
}

static void find_data(Table *table, uint64_t after_line) {
  table->data = NULL;
  EACH_ROW(row, &table->sample) {
    if (!table->data && !row->is_comment && row->line > after_line)
      table->data = row;
  }
}

static Status take_given_header(Table *table, const Setting *line) {
  find_data(table, line->value.count);
  if (!line->value.count)
    return OK;
  if (!table->sample.count || table->sample.rows->line != line->value.count)
    return REFUSE(line, "%s has no row there", table->name);
  table->header = table->sample.rows;
  return OK;
}

// The line just above the header, if that has at least as many cells.
static const Row *rival_header(const Table *table) {
  const Row *header = table->header, *above = header > table->sample.rows ? header - 1 : NULL;
  return above && !above->is_comment && above->line + 1 == header->line &&
                 above->filled >= header->filled
             ? above
             : NULL;
}

// A title or a second header may look just like a first row with a word in it.
static void doubt_header(const Table *table) {
  const Row *header = table->header, *rival = rival_header(table);
  if (census_of(header, table).numbers || (rival && rival->filled == header->filled))
    warn(table->warnings,
         "%s:%" PRIu64 ": the line with '%s' is taken for the header; input.header_line "
         "settles it",
         table->name, header->line,
         cell_excerpt(row_cell(header, MAX(header->filled, 1) - 1)).text);
}

static void doubt_first_row(const Table *table, size_t column) {
  EACH_DATA_ROW(row, &table->sample, table->data) {
    const char *cell = row_cell_or_empty(row, column);
    if (cell_kind(cell) != CELL_NUMBER)
      continue;
    if (may_be_header(&table->sample, row, column))
      warn(table->warnings,
           "%s:%" PRIu64 ": the line with '%s' may be a header, but is read as data; "
           "input.header_line = %" PRIu64 " makes it one, and 0 says that there is none",
           table->name, row->line, cell_excerpt(cell).text, row->line);
    return;
  }
}

static void find_type(const Table *table, const Config *config, TextLayout *layout) {
  const Setting *integers = config_find(config, "input.integers");
  Marks marks = layout->marks;
  bool is_whole = true, is_needed = false;
  Wide least = 0, greatest = 0;
  EACH_DATA_ROW(row, &table->sample, table->data) {
    CellValue value;
    cell_read(row_cell_or_empty(row, layout->column), &marks, &value);
    is_whole &= value.is_whole;
    is_needed |= value.is_rounded;
    least = MIN(least, value.whole);
    greatest = MAX(greatest, value.whole);
  }
  bool is_unsigned =
      greatest > INT64_MAX || (integers && config_count(config, "input.type", I64) == U64);
  Type type = is_unsigned ? U64 : I64;
  bool all_fit = is_whole && least >= integer_least(type) && greatest <= integer_greatest(type);
  layout->type = (integers ? integers->value.count : is_needed && all_fit) ? type : F64;
  layout->type_is_given = integers;
}

// The words of input.cells are in the order of Meaning.
static void find_meaning(const Table *table, const Config *config, TextLayout *layout) {
  const Setting *cells = config_find(config, "input.cells");
  size_t times = 0, others = 0, truths = 0;
  EACH_DATA_ROW(row, &table->sample, table->data) {
    const char *cell = row_cell_or_empty(row, layout->column);
    bool is_time = time_is_meant(cell, strlen(cell));
    times += is_time;
    others += !is_time && cell_kind(cell) != CELL_MISSING;
    truths += truth_of_word(cell, strlen(cell)) >= 0;
    layout->has_words |= cell_kind(cell) == CELL_WORD && label_of(row) < LABEL_LIKELY;
  }
  layout->has_truths = truths && 2 * truths >= others;
  layout->cells_are_given = cells;
  layout->coding.meaning = cells                      ? (Meaning)cells->value.count
                           : times && times >= others ? MEANS_TIME
                                                      : MEANS_NUMBER;
}

static Marks find_marks(const Table *table, const Config *config, size_t column) {
  const Setting *decimal = config_find(config, "input.decimal");
  if (decimal)
    return (Marks){!decimal->value.count, decimal->value.count, .is_configured = true};
  Marks marks = {.comma_is_usual = table->sample.separator == BY_SEMICOLON}, others = {0};
  EACH_DATA_ROW(row, &table->sample, table->data) {
    size_t index = 0;
    EACH_CELL(cell, row) { marks_learn(index++ == column ? &marks : &others, cell); }
  }
  marks.comma_is_nearby = marks.comma_is_usual && others.comma;
  return marks;
}

static Status find_outline(Table *table, const Setting *header_line) {
  TRY(find_width(table));
  count_columns(table);
  if (header_line) {
    TRY(take_given_header(table, header_line));
  } else {
    find_header(table);
    const Row *above = table->header ? rival_header(table) : NULL;
    if (above && units_below(&table->sample, above) == EVIDENT_UNITS)
      table->header = above;
    table->header = table->header ? table->header : commented_header(table);
  }
  if (table->header && !table->header->is_comment)
    find_data(table, table->header->line);
  return OK;
}

static void pass_units(Table *table) {
  const Row *units = table->header + 1;
  if (table->data != units || units_below(&table->sample, table->header) == NO_UNITS)
    return;
  warn(table->warnings,
       "%s:%" PRIu64 ": the line below the header is taken for units, and is skipped", table->name,
       units->line);
  find_data(table, units->line);
}

static Status analyse(Table *table, const Config *config, TextLayout *layout) {
  const Setting *column = config_find(config, "input.column"),
                *header_line = config_find(config, "input.header_line");
  const Row *header = table->header;
  if (header && !(header->is_comment && table->data && table->data > header))
    find_data(table, header->line);
  if (header)
    pass_units(table);
  bool is_settled = header_line || (column && cell_kind(column->text) == CELL_WORD);
  if (!is_settled && header && !header->is_comment)
    doubt_header(table);
  else if (!is_settled)
    doubt_first_row(table, layout->column);
  if (header && census_of(header, NULL).words)
    text_append(&layout->header, header->cells.data, header->cells.size);
  layout->dialect = (Dialect){table->sample.separator, table->sample.hashes};
  layout->header_line = header ? header->line : 0;
  layout->header_is_given = header_line;
  layout->comments_are_given = config_find(config, "input.comments");
  layout->totals = (TotalsRule)config_count(config, "input.totals", TOTALS_AUTO);
  layout->first_line = table->data ? table->data->line : header ? header->line + 1 : 0;
  layout->width = MAX(MAX(table->width, header ? header->filled : 0), 1);
  layout->marks = find_marks(table, config, layout->column);
  find_type(table, config, layout);
  find_meaning(table, config, layout);
  return text_check(&layout->header);
}

typedef struct {
  const Config *config;
  LayoutTaker *take;
  void *context;
} Taking;

static Status take_column(Table *table, Taking taking, size_t column, const char *name) {
  TextLayout layout = {.column = column};
  Status status = analyse(table, taking.config, &layout);
  if (name && !holds_numbers(table, column) && layout.has_words && !layout.coding.meaning)
    layout.coding.meaning = MEANS_TEXT;
  if (status == OK)
    status = taking.take(taking.context, &layout, name);
  text_free(&layout.header);
  return status;
}

// Each is called by its header, or by its number if that would not pick it.
static Status take_each_column(Table *table, Taking taking, bool only_numeric) {
  size_t count = MAX(table->used, table->header ? table->header->filled : 0), found;
  for (size_t column = 0; column < count; column++) {
    const char *name = table->header ? row_cell_or_empty(table->header, column) : "";
    Numeral number = numeral_of_whole(column + 1);
    if (!only_numeric || holds_numbers(table, column))
      TRY(take_column(table, taking, column,
                      *name && find_name(table->header, name, &found) == 1 ? name : number.text));
  }
  return OK;
}

static Status take_columns(Table *table, Taking taking) {
  const Setting *named = config_find(taking.config, "input.column"),
                *header_line = config_find(taking.config, "input.header_line");
  uint64_t wanted = named ? COLUMNS_ONE : config_count(taking.config, "input.columns", COLUMNS_ONE);
  size_t column = 0, numeric = 0;
  TRY(find_outline(table, header_line));
  for (size_t each = 0; each < table->width; each++)
    numeric += holds_numbers(table, each);
  if ((wanted == COLUMNS_ALL && table->used) || (wanted == COLUMNS_OF_NUMBERS && numeric > 1))
    return take_each_column(table, taking, wanted == COLUMNS_OF_NUMBERS);
  TRY(named ? pick_named(table, named, header_line, &column) : pick_only_numeric(table, &column));
  return take_column(table, taking, column, NULL);
}

Status layout_find(Source *source, const Config *config, LayoutTaker *take, void *context) {
  Table table = {.name = source->name, &source->warnings};
  Status status = sample_take(&table.sample, source, config);
  if (status == OK)
    status = take_columns(&table, (Taking){config, take, context});
  sample_free(&table.sample);
  free(table.columns);
  return status;
}

static void list_names(const Row *row, Strings *names) {
  if (!row)
    return;
  EACH_CELL(cell, row) {
    char *valid = utf8_copy(cell);
    names->failed |= !valid;
    if (valid && *valid)
      strings_add(names, "%s", valid);
    free(valid);
  }
}

Status layout_list_columns(Source *source, const Config *config, Strings *names) {
  Table table = {.name = source->name, &source->warnings};
  Status status = sample_take(&table.sample, source, config);
  if (status == OK)
    status = find_outline(&table, config_find(config, "input.header_line"));
  if (status == OK && table.header) {
    // What is taken for the header may be a row of units below it.
    list_names(rival_header(&table), names);
    list_names(table.header, names);
  }
  sample_free(&table.sample);
  free(table.columns);
  return status == OK ? strings_check(names) : status;
}
