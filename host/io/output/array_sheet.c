// A job's arrays as CSV. One with a value for each item is a matrix as wide as its last axis.
// Matches, and the values of a series, are a list with a heading and a row for each.
#include "host/io/output/array_file.h"

#include <inttypes.h>

enum { RECORDS_AT_ONCE = 1024 };

static Numeral numeral_in(Type type, const char *member) {
  uint64_t bits = 0;
  memcpy(&bits, member, type_size(type));
  return numeral_of(type, scalar_at(type, &bits, 0));
}

static bool has_position(const ArrayFile *file) {
  return !file->fields->is_sparse || file->fields->items->has_positions;
}

static bool has_value(const ArrayFile *file) {
  return !file->fields->items[file->fields->count - 1].has_positions;
}

static unsigned index_columns(const ArrayFile *file) {
  unsigned rank = MAX(file->output->is_series ? file->output->most_rank : 0, file->items->rank);
  bool has_shape = file->fields->is_sparse || file->fields->along.setting;
  return has_position(file) && has_shape && rank > 1 ? rank : 0;
}

static Status begin_list(const ArrayFile *file) {
  Output *output = file->output;
  Text header = {0};
  text_printf(&header, "%s%s", output->is_series ? "input," : "",
              has_position(file) ? "position" : "");
  for (unsigned axis = 0; axis < index_columns(file); axis++)
    text_printf(&header, ",index_%u", axis);
  if (has_value(file))
    text_printf(&header, "%svalue", has_position(file) ? "," : "");
  text_printf(&header, "%s", output->is_series ? ",note" : "");
  output->empty_cells = has_position(file) + index_columns(file) + has_value(file);
  return sheet_begin(output, &header);
}

static Status print_listed(const ArrayFile *file, uint64_t position, const char *record) {
  FILE *out = file->output->temporary.file;
  if (file->output->is_series) {
    TRY(sheet_write_name(out, file->entry.name));
    fputc(',', out);
  }
  if (file->fields->items->has_positions) {
    memcpy(&position, record, sizeof position);
    record += sizeof position;
  }
  if (has_position(file))
    fprintf(out, "%" PRIu64, position);
  for (unsigned axis = 0; axis < index_columns(file); axis++)
    fprintf(out, axis < file->items->rank ? ",%" PRIu64 : ",",
            axis < file->items->rank ? shape_index(file->items, position, axis) : 0);
  if (has_value(file))
    fprintf(out, "%s%s", has_position(file) ? "," : "",
            numeral_in(file->types[file->fields->count - 1], record).text);
  fputs(file->output->is_series ? ",\n" : "\n", out);
  return OK;
}

Status sheet_add_spooled(ArrayFile *file) {
  const TemporaryFile *out = &file->output->temporary;
  bool is_list = file->fields->is_sparse || file->output->is_series;
  uint64_t columns = file->shape.rank > 1 ? file->shape.lengths[file->shape.rank - 1] : 1;
  char records[RECORDS_AT_ONCE * sizeof(uint64_t[MOST_ARRAYS])];
  if (is_list)
    TRY(begin_list(file));
  for (uint64_t i = 0; i < file->count && !ferror(out->file); i++) {
    if (i % RECORDS_AT_ONCE == 0)
      TRY(array_file_read(file, i, MIN(file->count - i, RECORDS_AT_ONCE), records));
    const char *record = records + i % RECORDS_AT_ONCE * file->record_bytes;
    if (is_list)
      TRY(print_listed(file, i, record));
    else
      fprintf(out->file, "%s%c", numeral_in(*file->types, record).text,
              (i + 1) % columns ? ',' : '\n');
  }
  return temporary_check(out);
}
