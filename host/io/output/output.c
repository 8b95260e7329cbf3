#include "host/io/output/output.h"

#include "host/array/groups.h"
#include "host/base/names.h"
#include "host/io/formats/format.h"
#include "host/io/input_shape.h"
#include "host/io/libraries/libzip.h"
#include "host/io/output/plot.h"
#include "host/io/output/svg.h"
#include "runtime/files.h"

#include <cjson/cJSON.h>
#include <stdlib.h>

static const struct {
  const char *extensions;
  Status (*add)(Output *, const Entry *);
  Status (*finish)(Output *);
} formats[] = {
    [AS_NPY] = {"npy", array_add, array_finish},
    [AS_CSV] = {"csv", sheet_add, sheet_finish},
    [AS_BIN] = {"bin|raw", array_add, array_finish},
    [AS_SVG] = {"svg", plot_add, svg_finish},
    [AS_SAFETENSORS] = {"safetensors", tensors_add, tensors_finish},
    [AS_NPZ] = {"npz", tensors_add, npz_finish},
};

static Status find_format(Output *output, const char *path, const Config *config) {
  const char *extension = file_extension(path);
  while (!name_is_among(extension, strlen(extension), formats[output->format].extensions))
    if (++output->format == LENGTH(formats))
      return FAIL(INVALID,
                  "%s: name the output .npy, .npz, .safetensors, .csv, .bin for raw bytes, or .svg "
                  "for a plot",
                  path);
  const Setting *heading = config_op(config);
  output->has_groups = grouping_setting(config);
  if (output->format == AS_SVG && heading && !output->has_groups &&
      strcmp(heading->section->name, "histogram") != 0)
    return FAIL(INVALID,
                "%s: only a histogram or groups are plotted: write [%s] to .npy, .csv or .bin",
                path, heading->section->name);
  return OK;
}

static const char *short_name(const Part *part) {
  return part_tensor_name(part) ? part_tensor_name(part) : part_name(part);
}

static int by_text(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static Status find_distinct_names(Output *output, const PartList *parts) {
  const char **names = (const char **)calloc(parts->count + 1, sizeof *names);
  if (!names)
    return OUT_OF_MEMORY();
  for (output->distinct = TENSOR_NAMES; output->distinct != NO_NAMES; output->distinct++) {
    for (size_t i = 0; i < parts->count; i++)
      names[i] = (output->distinct == TENSOR_NAMES ? short_name : part_name)(&parts->items[i]);
    qsort((void *)names, parts->count, sizeof *names, by_text);
    size_t i = 1;
    while (i < parts->count && strcmp(names[i - 1], names[i]) != 0)
      i++;
    if (i >= parts->count)
      break;
  }
  free((void *)names);
  return OK;
}

// A CSV of a series has as many columns of indices as any part needs. The selection is left as it
// was.
static Status find_most_ranks(Output *output, const Config *config, Input *input) {
  Grouping grouping;
  const Input before = *input;
  TRY(grouping_configure(&grouping, config));
  output->most_group_rank = grouping.kind > BY_BLOCK;
  for (size_t i = 0; i < input->parts.count; i++) {
    Shape shape;
    Groups groups;
    input_select(input, i);
    if (input_shape(input, config, &shape) != OK)
      continue;
    output->most_rank = MAX(output->most_rank, shape.rank);
    if (groups_of(&groups, &grouping, &shape) == OK)
      output->most_group_rank = MAX(output->most_group_rank, groups.shape.rank);
  }
  input_select_several(input, (size_t)(before.chosen.parts - input->parts.items),
                       before.chosen.part_count);
  input->is_one_part = before.is_one_part;
  return OK;
}

static Status note_input(Output *output, const char *path, const Input *input) {
  TRY(input_check_spared(input, path));
  output->part_count = input->parts.count;
  for (size_t i = 0; i < input->parts.count; i++) {
    const Part *part = &input->parts.items[i];
    output->longest_name = MAX(output->longest_name, strlen(part_name(part)));
    if (part->unread)
      text_printf(&output->unread, "%s%c%s%c", part_name(part), '\0', part->unread, '\0');
  }
  return text_check(&output->unread);
}

static Status prepare(Output *output, const char *path, const Config *config, const Input *input) {
  TRY(find_format(output, path, config));
  TRY(plot_configure(output, config));
  if (input)
    TRY(note_input(output, path, input));
  if (output->format == AS_NPZ)
    TRY(libzip_open(path));
  if (input && (output_has_tensors(output) || output->format == AS_SVG))
    TRY(find_distinct_names(output, &input->parts));
  if (input && output->format == AS_CSV && input->parts.count)
    TRY(find_most_ranks(output, config, (Input *)input));
  return temporary_open(&output->temporary, path);
}

Status output_open(Output **output, const char *path, const Config *config, const Input *input) {
  // Set before the file exists, for a signal handler that abandons it.
  Output *opened = *output = calloc(1, sizeof *opened);
  Status status = opened ? prepare(opened, path, config, input) : OUT_OF_MEMORY();
  if (status != OK) {
    *output = NULL;
    output_close(opened);
  }
  return status;
}

static Status check_open(const Output *output) {
  return output->temporary.file && !output->is_spoiled
             ? OK
             : FAIL(INVALID, "%s: the output is already committed, or a run failed to write it",
                    output->temporary.path);
}

Status output_begin(Output *output, bool is_series) {
  TRY(check_open(output));
  if (output->entries && !(output->is_series && is_series))
    return FAIL(INVALID, "%s: an output takes one run, or one for each selected part",
                output->temporary.path);
  output->is_series = is_series;
  output->is_spoiled = true;
  return OK;
}

Status output_end(Output *output, Status so_far) {
  TRY(so_far);
  TRY(temporary_check(&output->temporary));
  output->is_spoiled = false;
  output->entries++;
  return OK;
}

Status output_settle_layout(Output *output, Text *layout, Text *shape) {
  Status status = layout->failed || shape->failed ? OUT_OF_MEMORY() : OK;
  if (!output->entries) {
    output->layout = *layout;
    output->shape = *shape;
    return status;
  }
  if (status == OK && (strcmp(text_string(layout), text_string(&output->layout)) != 0 ||
                       strcmp(text_string(shape), text_string(&output->shape)) != 0))
    status = FAIL(
        INVALID,
        "%s: the results differ in shape, so they make no array: write .safetensors, .csv or .svg",
        output->temporary.path);
  text_free(layout);
  text_free(shape);
  return status;
}

const char *entry_channel_name(const Entry *entry, unsigned channel) {
  static const char *const numbered[] = {"channel_0", "channel_1", "channel_2", "channel_3"},
                           *const grey[] = {"grey", "alpha"},
                           *const colour[] = {"red", "green", "blue", "alpha"};
  if (entry->is_image)
    return (entry->channels > 2 ? colour : grey)[channel];
  return entry->channels > 1 ? numbered[channel] : "count";
}

static void describe_histogram(Entry *entry) {
  const gpuprim_field *field = entry->counts = entry->result->fields;
  for (; strncmp(field->name, "edges", strlen("edges")) != 0; field++)
    entry->totals++;
  entry->shown = entry->counts + (entry->totals > 1);
  entry->edges = field;
  for (entry->bins = 1; strncmp(field->name, "edges", strlen("edges")) == 0;
       field++, entry->dimensions++)
    entry->bins *= field->length - 1;
  entry->channels = entry->groups.rank ? 1 : (unsigned)(entry->counts->length / entry->bins);
}

void entry_set_names(Entry *entry, const Input *input) {
  if (input && input->chosen.part_count == 1) {
    entry->name = part_name(input->chosen.parts);
    entry->tensor = short_name(input->chosen.parts);
  }
}

Status output_add(Output *output, const Result *result, const Input *input) {
  Entry entry = {.result = result, .keys = result_keys(result)};
  if (input && input->chosen.part_count)
    entry.quantity = input->chosen.parts->is_text
                         ? text_column_name(input->chosen.parts, input_main_column(input))
                     : input->chosen.part_count == 1 ? part_tensor_name(input->chosen.parts)
                                                     : NULL;
  entry_set_names(&entry, input);
  shape_set(&entry.groups, result->fields->group_rank, result->fields->axes);
  while (entry.group_fields < result->info.field_count &&
         result->fields[entry.group_fields].group_rank == entry.groups.rank &&
         result->fields + entry.group_fields != entry.keys)
    entry.group_fields++;
  if (strcmp(result->info.primitive, "histogram") == 0)
    describe_histogram(&entry);
  entry.is_ranking = strcmp(result->info.primitive, "topk") == 0;
  entry.is_image = input && input_channels(input) && !output->has_groups && entry.dimensions == 1;
  for (; output; output = output->next) {
    TRY(output_begin(output, input && input->is_one_part));
    TRY(output_end(output, formats[output->format].add(output, &entry)));
  }
  return OK;
}

Status output_add_skipped(Output *output, const Input *input, const char *reason) {
  for (; output; output = output->next) {
    text_printf(&output->unread, "%s%c%s%c", part_name(input->chosen.parts), '\0', reason, '\0');
    TRY(text_check(&output->unread));
  }
  return OK;
}

static Status complete(Output *output) {
  TRY(check_open(output));
  if (!output->entries)
    return FAIL(INVALID, "%s: there is no result to write", output->temporary.path);
  output->is_spoiled = true;
  TRY(formats[output->format].finish(output));
  return temporary_check(&output->temporary);
}

// No file gets its name before all are written.
Status output_commit(Output *output) {
  for (Output *each = output; each; each = each->next)
    TRY(complete(each));
  for (Output *each = output; each; each = each->next)
    TRY(temporary_publish(&each->temporary));
  return OK;
}

void output_close(Output *output) {
  if (!output)
    return;
  output_close(output->next);
  temporary_close(&output->temporary);
  temporary_close(&output->tensors);
  cJSON_Delete(output->header);
  text_free(&output->unread);
  text_free(&output->layout);
  text_free(&output->shape);
  free(output->title);
  free(output->map);
  free(output->by);
  free(output->x_label);
  free(output->y_label);
  free(output);
}
