// Results as CSV: a row for each bin of a histogram, or one for any other result; and those for
// each group, after its indices.
#include "host/io/output/output.h"

#include <csv.h>
#include <inttypes.h>

// A spreadsheet would run a cell that begins like a formula; after a ' it is text.
static Status write_name(FILE *file, const char *name) {
  Text cell = {0};
  text_printf(&cell, "%s%s", *name && strchr("=+-@\t\r", *name) ? "'" : "", name);
  if (!cell.failed)
    csv_fwrite(file, text_string(&cell), cell.size);
  Status status = text_check(&cell);
  text_free(&cell);
  return status;
}

static Status begin(Output *output, Text *header) {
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
  TRY(begin(output, &header));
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
  TRY(begin(output, &header));
  for (unsigned channel = 0; channel < entry->channels; channel++)
    for (uint64_t bin = 0; bin < entry->bins && !ferror(file); bin++) {
      TRY(write_name(file, entry->name));
      fprintf(file, ",%u,", channel);
      write_bin(file, entry, bin, channel, 1);
    }
  return OK;
}

static Status add_row(Output *output, const Entry *entry) {
  const Result *result = entry->result;
  const gpuprim_field *end = result->fields + result->info.field_count;
  FILE *file = output->temporary.file;
  Text header = {0};
  text_printf(&header, "%sn", output->is_series ? "input,type," : "");
  output->empty_cells = 2;
  for (const gpuprim_field *field = result->fields; field < end; field++)
    for (uint64_t at = 0; at < field->length; at++, output->empty_cells++)
      text_printf(&header, field->rank ? ",%s_%" PRIu64 : ",%s", field->name, at);
  text_printf(&header, "%s", output->is_series ? ",note" : "");
  TRY(begin(output, &header));

  if (output->is_series) {
    TRY(write_name(file, entry->name));
    fprintf(file, ",%s,", result->info.type);
  }
  fprintf(file, "%" PRIu64, result->info.elements);
  for (const gpuprim_field *field = result->fields; field < end; field++)
    for (uint64_t at = 0; at < field->length; at++)
      fprintf(file, ",%s", field->type == GPUPRIM_FIELD_NULL ? "" : field_numeral(field, at).text);
  fputs(output->is_series ? ",\n" : "\n", file);
  return OK;
}

static Status begin_groups(Output *output, const Entry *entry, unsigned index_columns) {
  const Result *result = entry->result;
  Text header = {0};
  text_printf(&header, "%s", output->is_series ? "input," : "");
  for (unsigned axis = 0; axis < index_columns; axis++)
    text_printf(&header, "index_%u,", axis);
  for (size_t i = 0; !entry->counts && i < entry->group_fields; i++)
    text_printf(&header, "%s%s", i ? "," : "", result->fields[i].name);
  if (entry->counts)
    print_bin_header(&header, entry, false);
  else if (output->is_series)
    text_printf(&header, ",note");
  output->empty_cells = entry->counts ? 0 : index_columns + entry->group_fields;
  return begin(output, &header);
}

static Status write_indices(const Output *output, const Entry *entry, unsigned index_columns,
                            uint64_t group) {
  FILE *file = output->temporary.file;
  if (output->is_series) {
    TRY(write_name(file, entry->name));
    fputc(',', file);
  }
  for (unsigned axis = 0; axis < index_columns; axis++)
    if (axis < entry->groups.rank)
      fprintf(file, "%" PRIu64 ",",
              group / shape_count(&entry->groups, axis + 1) % entry->groups.lengths[axis]);
    else
      fputc(',', file);
  return OK;
}

static Status add_groups(Output *output, const Entry *entry) {
  const Result *result = entry->result;
  FILE *file = output->temporary.file;
  unsigned index_columns = MAX(output->is_series ? output->most_group_rank : 0, entry->groups.rank);
  TRY(begin_groups(output, entry, index_columns));
  for (uint64_t row = 0; row < result->fields->length && !ferror(file); row++) {
    TRY(write_indices(output, entry, index_columns, entry->counts ? row / entry->bins : row));
    if (entry->counts) {
      write_bin(file, entry, row % entry->bins, row / entry->bins, 1);
      continue;
    }
    for (size_t i = 0; i < entry->group_fields; i++)
      fprintf(file, "%s%s", i ? "," : "",
              field_is_null(&result->fields[i], row) ? ""
                                                     : field_numeral(&result->fields[i], row).text);
    fputs(output->is_series ? ",\n" : "\n", file);
  }
  return OK;
}

Status sheet_add(Output *output, const Entry *entry) {
  return (output->has_groups  ? add_groups
          : !entry->counts    ? add_row
          : output->is_series ? add_histogram_to_series
                              : add_histogram)(output, entry);
}

Status sheet_finish(Output *output) {
  FILE *file = output->temporary.file;
  const char *name = text_string(&output->unread), *end = name + output->unread.size;
  while (output->is_series && output->empty_cells && name < end) {
    const char *reason = name + strlen(name) + 1;
    TRY(write_name(file, name));
    for (size_t i = 0; i <= output->empty_cells; i++)
      fputc(',', file);
    TRY(write_name(file, reason));
    fputc('\n', file);
    name = reason + strlen(reason) + 1;
  }
  return OK;
}
