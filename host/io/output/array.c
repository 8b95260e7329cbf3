// Results as .npy, or as the same bytes without the header. A histogram is its counts, or its sums.
// Any other result is a record of its fields, or with groups an array of records; if there is one
// field, groups or quantiles make a plain array. A series has one more axis in front.
#include "host/io/output/stored_field.h"

#include <errno.h>
#include <inttypes.h>

enum { LEAD_BYTES = 10, ALIGNMENT = 64, LONGEST_COUNT = 20 };

Status array_write_header(FILE *file, const char *dtype, const char *shape, size_t spare) {
  Text dict = {0};
  text_printf(&dict, "{'descr': %s, 'fortran_order': False, 'shape': (%s), }", dtype, shape);
  TRY(text_check(&dict));
  int length =
      (int)((LEAD_BYTES + dict.size + spare + ALIGNMENT) / ALIGNMENT * ALIGNMENT) - LEAD_BYTES;
  fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length & 0xff, length >> 8, length - 1, dict.data);
  text_free(&dict);
  return OK;
}

// Its length does not depend on the number of entries, so it can be written again at the end.
static Status write_header(Output *output) {
  Text shape = {0};
  size_t spare = 0;
  if (output->is_series || output->is_open_ended) {
    text_printf(&shape, output->shape.size ? "%" PRIu64 ", " : "%" PRIu64 ",",
                output->is_open_ended ? output->first_length : output->entries);
    spare = LONGEST_COUNT + 2 - shape.size;
  }
  text_printf(&shape, "%s", text_string(&output->shape));
  Status status = shape.failed ? OUT_OF_MEMORY()
                               : array_write_header(output->temporary.file, output->layout.data,
                                                    shape.data, spare);
  text_free(&shape);
  return status;
}

Status array_begin(Output *output, Text *dtype, Text *shape) {
  TRY(output_settle_layout(output, dtype, shape));
  return output->format == AS_NPY && !output->entries ? write_header(output) : OK;
}

void array_print_shape(Text *text, const uint64_t *axes, unsigned rank) {
  for (unsigned axis = 0; axis < rank; axis++)
    text_printf(text, "%s%" PRIu64 "%s", axis ? ", " : "", axes[axis], rank == 1 ? "," : "");
}

static Status add_plain(Output *output, const gpuprim_field *field) {
  Text dtype = {0}, shape = {0};
  Type type = stored_type(field);
  text_printf(&dtype, "'<%s'", type_traits[type].numpy);
  array_print_shape(&shape, field->axes, field->rank);
  TRY(array_begin(output, &dtype, &shape));
  return stored_write(output, output->temporary.file, field, type, 0, field->length);
}

// The parts of a series may differ in type, so there every field is a real.
static void choose_types(const Output *output, const Result *result, Type *types) {
  for (size_t i = 0; i < result->info.field_count; i++)
    types[i] = output->is_series ? F64 : stored_type(&result->fields[i]);
}

static void print_record_type(Text *dtype, const Result *result, size_t count, const Type *types,
                              size_t name_bytes, unsigned outer_rank) {
  if (name_bytes)
    text_printf(dtype, "('input', '|S%zu'), ", name_bytes);
  for (size_t i = 0; i < count; i++) {
    const gpuprim_field *field = &result->fields[i];
    text_printf(dtype, "('%s', '<%s'", field->name, type_traits[types[i]].numpy);
    if (field->rank > outer_rank) {
      text_printf(dtype, ", (");
      array_print_shape(dtype, field->axes + outer_rank, field->rank - outer_rank);
      text_printf(dtype, ")");
    }
    text_printf(dtype, "), ");
  }
  text_printf(dtype, "]");
}

static Status add_record(Output *output, const Entry *entry) {
  const Result *result = entry->result;
  size_t name_bytes = output->is_series && output->format == AS_NPY ? output->longest_name : 0;
  if (name_bytes && strlen(entry->name) > name_bytes)
    return FAIL(INVALID, "%s: the output was opened for another input", output->temporary.path);
  Text dtype = {0};
  Type types[MOST_FIELDS] = {0};
  choose_types(output, result, types);
  text_printf(&dtype, "[");
  print_record_type(&dtype, result, result->info.field_count, types, name_bytes, 0);
  TRY(array_begin(output, &dtype, &(Text){0}));
  for (const char *letter = entry->name; name_bytes--; letter += *letter != '\0')
    fputc(*letter, output->temporary.file);
  for (size_t i = 0; i < result->info.field_count; i++)
    TRY(stored_write(output, output->temporary.file, &result->fields[i], types[i], 0,
                     result->fields[i].length));
  return OK;
}

static Status add_records_of_groups(Output *output, const Entry *entry) {
  const Result *result = entry->result;
  Text dtype = {0}, shape = {0};
  Type types[MOST_FIELDS] = {0};
  choose_types(output, result, types);
  size_t key_bytes = entry->keys ? stored_key_bytes(entry->keys) : 0;
  text_printf(&dtype, "[");
  if (entry->keys)
    text_printf(&dtype, "('keys', %s), ", stored_key_dtype(entry->keys, key_bytes).text);
  print_record_type(&dtype, result, entry->group_fields, types, 0, entry->groups.rank);
  array_print_shape(&shape, entry->groups.lengths, entry->groups.rank);
  TRY(array_begin(output, &dtype, &shape));
  for (uint64_t group = 0, count = shape_count(&entry->groups, 0); group < count; group++) {
    if (entry->keys)
      stored_write_key(output->temporary.file, entry->keys, group, key_bytes);
    for (size_t i = 0; i < entry->group_fields; i++) {
      uint64_t each = field_group_length(&result->fields[i]);
      TRY(stored_write(output, output->temporary.file, &result->fields[i], types[i], group * each,
                       each));
    }
  }
  return OK;
}

Status array_add(Output *output, const Entry *entry) {
  const Result *result = entry->result;
  if (entry->counts)
    return add_plain(output, entry->shown);
  bool is_one_list = result->info.field_count == 1 && result->fields->labels;
  if (output->is_series || !(output->has_groups || is_one_list))
    return add_record(output, entry);
  return entry->group_fields == 1 && !entry->keys ? add_plain(output, result->fields)
                                                  : add_records_of_groups(output, entry);
}

Status array_finish(Output *output) {
  if (output->format != AS_NPY)
    return OK;
  return fseeko(output->temporary.file, 0, SEEK_SET) != 0
             ? temporary_failure(&output->temporary, errno)
             : write_header(output);
}
