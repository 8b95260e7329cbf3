// Results as .npy, or as the same bytes without the header. A histogram is its counts; any other
// result is a record of its fields. A series has one more axis in front.
#include "host/io/output/output.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

enum { LEAD_BYTES = 10, ALIGNMENT = 64, LONGEST_COUNT = 20 };

// Its length does not depend on the number of entries, so it can be written again at the end.
static Status write_header(Output *output) {
  Text dict = {0};
  text_printf(&dict, "{'descr': %s, 'fortran_order': False, 'shape': (", output->layout.data);
  size_t longest = dict.size + output->shape.size + sizeof "), }";
  if (output->is_series) {
    text_printf(&dict, output->shape.size ? "%" PRIu64 ", " : "%" PRIu64 ",", output->entries);
    longest += LONGEST_COUNT + 2;
  }
  text_printf(&dict, "%s), }", text_string(&output->shape));
  TRY(text_check(&dict));
  int length = (int)((LEAD_BYTES + longest + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT) - LEAD_BYTES;
  fprintf(output->temporary.file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length & 0xff, length >> 8,
          length - 1, dict.data);
  text_free(&dict);
  return OK;
}

Status array_begin(Output *output, Text *dtype, Text *shape) {
  TRY(output_settle_layout(output, dtype, shape));
  return output->format == AS_NPY && !output->entries ? write_header(output) : OK;
}

static void print_shape(Text *text, const gpuprim_field *field) {
  for (unsigned axis = 0; axis < field->rank; axis++)
    text_printf(text, "%s%" PRIu64 "%s", axis ? " " : "", field->shape[axis], axis ? "" : ",");
}

static Status add_counts(Output *output, const gpuprim_field *counts) {
  Text dtype = {0}, shape = {0};
  text_printf(&dtype, "'<u8'");
  print_shape(&shape, counts);
  TRY(array_begin(output, &dtype, &shape));
  fwrite(counts->values, sizeof(uint64_t), counts->length, output->temporary.file);
  return OK;
}

// The parts of a series may differ in type, so there every field is a real.
static Type stored_type(const Output *output, const gpuprim_field *field) {
  if (output->is_series || field->type == GPUPRIM_FIELD_F64 || field->type == GPUPRIM_FIELD_NULL)
    return F64;
  return field->type == GPUPRIM_FIELD_U64 || *(const Wide *)field->values > INT64_MAX ? U64 : I64;
}

static Status stored_bits(const Output *output, const gpuprim_field *field, uint64_t index,
                          uint64_t *bits) {
  if (field->type == GPUPRIM_FIELD_F64 || field->type == GPUPRIM_FIELD_NULL) {
    *bits = field->type == GPUPRIM_FIELD_F64 ? bits_at(F64, field->values, index)
                                             : real_to_bits(F64, NAN);
    return OK;
  }
  Type type = stored_type(output, field);
  Wide whole = field->type == GPUPRIM_FIELD_U64 ? integer_at(U64, field->values, index)
                                                : ((const Wide *)field->values)[index];
  *bits = type == F64 ? real_to_bits(F64, (double)whole) : (uint64_t)whole;
  if (whole != (type == F64 ? (Wide)(double)whole : integer_at(type, bits, 0)))
    return FAIL(INVALID, "%s: %s is %s, which %s cannot hold exactly: write .csv",
                output->temporary.path, field->name, numeral_of_whole(whole).text, type_name(type));
  return OK;
}

static void print_record_type(Text *dtype, const Output *output, const Result *result,
                              size_t name_bytes) {
  text_printf(dtype, "[");
  if (name_bytes)
    text_printf(dtype, "('input', '|S%zu'), ", name_bytes);
  for (const gpuprim_field *field = result->fields;
       field < result->fields + result->info.field_count; field++) {
    text_printf(dtype, "('%s', '<%c8'", field->name, *type_name(stored_type(output, field)));
    if (field->rank) {
      text_printf(dtype, ", (");
      print_shape(dtype, field);
    }
    text_printf(dtype, field->rank ? ")), " : "), ");
  }
  text_printf(dtype, "]");
}

static Status add_record(Output *output, const Entry *entry) {
  const Result *result = entry->result;
  size_t name_bytes = output->is_series && output->format == AS_NPY ? output->longest_name : 0;
  if (name_bytes && strlen(entry->name) > name_bytes)
    return FAIL(INVALID, "%s: the output was opened for another input", output->temporary.path);
  Text dtype = {0};
  print_record_type(&dtype, output, result, name_bytes);
  TRY(array_begin(output, &dtype, &(Text){0}));
  for (const char *letter = entry->name; name_bytes--; letter += *letter != '\0')
    fputc(*letter, output->temporary.file);
  for (size_t i = 0; i < result->info.field_count; i++)
    for (uint64_t at = 0, bits; at < result->fields[i].length; at++) {
      TRY(stored_bits(output, &result->fields[i], at, &bits));
      fwrite(&bits, sizeof bits, 1, output->temporary.file);
    }
  return OK;
}

Status array_add(Output *output, const Entry *entry) {
  return entry->counts ? add_counts(output, entry->counts) : add_record(output, entry);
}

Status array_finish(Output *output) {
  if (output->format != AS_NPY)
    return OK;
  return fseeko(output->temporary.file, 0, SEEK_SET) != 0
             ? temporary_failure(&output->temporary, errno)
             : write_header(output);
}
