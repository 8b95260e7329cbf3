// Results as CSV: a row for each bin of a histogram or place of a ranking, or one for any other
// result; and those for each group, after its indices.
#include "host/io/output/output.h"

#include <csv.h>
#include <inttypes.h>

// A spreadsheet would run a cell that begins like a formula; after a ' it is text.
Status sheet_write_name(FILE *file, const char *name) {
  Text cell = {0};
  text_printf(&cell, "%s%s", *name && strchr("=+-@\t\r", *name) ? "'" : "", name);
  if (!cell.failed)
    csv_fwrite(file, text_string(&cell), cell.size);
  Status status = text_check(&cell);
  text_free(&cell);
  return status;
}

Status sheet_begin(Output *output, Text *header) {
  TRY(output_settle_layout(output, header, &(Text){0}));
  if (!output->entries)
    fprintf(output->temporary.file, "%s\n", text_string(&output->layout));
  return OK;
}

// With `by_channel` a row has all channels, and else one.
static void print_bin_header(Text *header, const Entry *entry, bool by_channel) {
  unsigned channels = by_channel ? entry->channels : 1;
  static const char *const totals[] = {"count", "sum", "sum2"};
  for (const gpuprim_field *edges = entry->edges; edges < entry->edges + entry->dimensions;
       edges++) {
    const char *name = edges->name + strlen("edges");
    text_printf(header, "%slow%s,high%s", edges > entry->edges ? "," : "", name, name);
  }
  for (unsigned total = 0; total < MIN(entry->totals, LENGTH(totals)); total++)
    for (unsigned channel = 0; channel < channels; channel++)
      if (channels > 1 && total)
        text_printf(header, ",%s_%s", totals[total], entry_channel_name(entry, channel));
      else
        text_printf(header, ",%s",
                    total || !by_channel ? totals[total] : entry_channel_name(entry, channel));
}

// The totals of `channels` channels from `first` on.
static void write_bin(FILE *file, const Entry *entry, uint64_t bin, uint64_t first,
                      unsigned channels) {
  uint64_t inner = entry->bins;
  for (const gpuprim_field *edges = entry->edges; edges < entry->edges + entry->dimensions;
       edges++) {
    inner /= edges->length - 1;
    uint64_t own = bin / inner % (edges->length - 1);
    fprintf(file, "%s%s,%s", edges > entry->edges ? "," : "", field_numeral(edges, own).text,
            field_numeral(edges, own + 1).text);
  }
  for (const gpuprim_field *total = entry->counts; total < entry->counts + entry->totals; total++)
    for (uint64_t channel = first; channel < first + channels; channel++)
      fprintf(file, ",%s", field_numeral(total, channel * entry->bins + bin).text);
  fputc('\n', file);
}

static Status add_histogram(Output *output, const Entry *entry) {
  Text header = {0};
  print_bin_header(&header, entry, true);
  TRY(sheet_begin(output, &header));
  for (uint64_t bin = 0; bin < entry->bins && !ferror(output->temporary.file); bin++)
    write_bin(output->temporary.file, entry, bin, 0, entry->channels);
  return OK;
}

// A channel after another, since the parts may differ in how many they have.
static Status add_histogram_to_series(Output *output, const Entry *entry) {
  FILE *file = output->temporary.file;
  Text header = {0};
  text_printf(&header, "input,channel,");
  print_bin_header(&header, entry, false);
  TRY(sheet_begin(output, &header));
  for (unsigned channel = 0; channel < entry->channels; channel++)
    for (uint64_t bin = 0; bin < entry->bins && !ferror(file); bin++) {
      TRY(sheet_write_name(file, entry->name));
      fprintf(file, ",%u,", channel);
      write_bin(file, entry, bin, channel, 1);
    }
  return OK;
}

// Gives how many columns the field has.
static uint64_t print_headings(Text *header, const gpuprim_field *field, const char *separator) {
  uint64_t count = field_group_length(field);
  for (uint64_t at = 0; at < count; at++, separator = ",")
    text_printf(header, field->rank > field->group_rank ? "%s%s_%s" : "%s%s", separator,
                field->name,
                (field->labels ? numeral_of_real(field->labels[at]) : numeral_of_whole(at)).text);
  return count;
}

// So many values from `first` on. Null is an empty cell.
static void write_cells(FILE *file, const gpuprim_field *field, uint64_t first, uint64_t count,
                        const char *separator) {
  for (uint64_t at = first; at < first + count; at++, separator = ",")
    fprintf(file, "%s%s", separator, field_is_null(field, at) ? "" : field_numeral(field, at).text);
}

static Status add_row(Output *output, const Entry *entry) {
  const Result *result = entry->result;
  const gpuprim_field *end = result->fields + result->info.field_count;
  FILE *file = output->temporary.file;
  Text header = {0};
  text_printf(&header, "%sn", output->is_series ? "input,type," : "");
  output->empty_cells = 2;
  for (const gpuprim_field *field = result->fields; field < end; field++)
    output->empty_cells += print_headings(&header, field, ",");
  text_printf(&header, "%s", output->is_series ? ",note" : "");
  TRY(sheet_begin(output, &header));

  if (output->is_series) {
    TRY(sheet_write_name(file, entry->name));
    fprintf(file, ",%s,", result->info.type);
  }
  fprintf(file, "%" PRIu64, result->info.elements);
  for (const gpuprim_field *field = result->fields; field < end; field++)
    write_cells(file, field, 0, field->length, ",");
  fputs(output->is_series ? ",\n" : "\n", file);
  return OK;
}

static Status begin_groups(Output *output, const Entry *entry, unsigned index_columns) {
  const Result *result = entry->result;
  Text header = {0};
  text_printf(&header, "%s", output->is_series ? "input," : "");
  for (unsigned axis = 0; axis < index_columns; axis++)
    text_printf(&header, entry->keys ? "key," : "index_%u,", axis);
  uint64_t columns = index_columns + (entry->is_ranking ? 1 + entry->group_fields : 0);
  text_printf(&header, "%s", entry->is_ranking ? "rank,value,position" : "");
  for (size_t i = 0; !entry->counts && !entry->is_ranking && i < entry->group_fields; i++)
    columns += print_headings(&header, &result->fields[i], i ? "," : "");
  if (entry->counts)
    print_bin_header(&header, entry, false);
  else if (output->is_series)
    text_printf(&header, ",note");
  output->empty_cells = entry->counts ? 0 : columns;
  return sheet_begin(output, &header);
}

static Status write_indices(const Output *output, const Entry *entry, unsigned index_columns,
                            uint64_t group) {
  FILE *file = output->temporary.file;
  if (output->is_series) {
    TRY(sheet_write_name(file, entry->name));
    fputc(',', file);
  }
  if (entry->keys) {
    TRY(sheet_write_name(file, key_text(entry->keys, group, &(Numeral){0})));
    fputc(',', file);
    return OK;
  }
  for (unsigned axis = 0; axis < index_columns; axis++)
    if (axis < entry->groups.rank)
      fprintf(file, "%" PRIu64 ",", shape_index(&entry->groups, group, axis));
    else
      fputc(',', file);
  return OK;
}

static Status add_groups(Output *output, const Entry *entry) {
  const Result *result = entry->result;
  FILE *file = output->temporary.file;
  unsigned index_columns = MAX(output->is_series ? output->most_group_rank : 0, entry->groups.rank);
  TRY(begin_groups(output, entry, index_columns));
  uint64_t rows_each = entry->counts       ? entry->bins
                       : entry->is_ranking ? field_group_length(result->fields)
                                           : 1,
           rows = rows_each * shape_count(&entry->groups, 0);
  for (uint64_t row = 0; row < rows && !ferror(file); row++) {
    TRY(write_indices(output, entry, index_columns, row / rows_each));
    if (entry->counts) {
      write_bin(file, entry, row % entry->bins, row / entry->bins, 1);
      continue;
    }
    if (entry->is_ranking)
      fprintf(file, "%" PRIu64 ",", row % rows_each);
    for (size_t i = 0; i < entry->group_fields; i++) {
      uint64_t each = field_group_length(&result->fields[i]) / rows_each;
      write_cells(file, &result->fields[i], row * each, each, i ? "," : "");
    }
    fputs(output->is_series ? ",\n" : "\n", file);
  }
  return OK;
}

Status sheet_add(Output *output, const Entry *entry) {
  return (output->has_groups || entry->is_ranking ? add_groups
          : !entry->counts                        ? add_row
          : output->is_series                     ? add_histogram_to_series
                                                  : add_histogram)(output, entry);
}

Status sheet_finish(Output *output) {
  FILE *file = output->temporary.file;
  const char *name = text_string(&output->unread), *end = name + output->unread.size;
  while (output->is_series && output->empty_cells && name < end) {
    const char *reason = name + strlen(name) + 1;
    TRY(sheet_write_name(file, name));
    for (size_t i = 0; i <= output->empty_cells; i++)
      fputc(',', file);
    TRY(sheet_write_name(file, reason));
    fputc('\n', file);
    name = reason + strlen(reason) + 1;
  }
  return OK;
}
