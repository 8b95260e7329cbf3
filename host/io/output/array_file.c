#include "host/io/output/array_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { RECORDS_AT_ONCE = 1024 };

static bool is_spooled(const Output *output) {
  return output->format == AS_CSV || output_has_tensors(output);
}

// NumPy has no bf16 or f8, which f32 holds. The matches of all parts make one array, so their
// values are reals there, as in any series.
static Type type_in_file(const ArrayFile *file, const ArrayField *field) {
  const Output *output = file->output;
  if (!is_spooled(output) && output->is_series && file->fields->is_sparse && !field->has_positions)
    return F64;
  return (output->format == AS_NPY || output->format == AS_NPZ) && !*type_traits[field->type].numpy
             ? F32
             : field->type;
}

static void lay_out(ArrayFile *file) {
  const ArrayFields *fields = file->fields;
  uint64_t rows = shape_count(file->items, 0), matrix[] = {rows, fields->width, rows};
  file->shape = *file->items;
  if (fields->is_sparse)
    shape_set(&file->shape, 1, &(uint64_t){OPEN_LENGTH});
  else if (fields->width)
    shape_set(&file->shape, 2, matrix + fields->is_by_column);
  bool has_names = file->output->format == AS_NPY && file->output->is_series && fields->is_sparse;
  file->record_bytes = file->name_bytes = has_names ? file->output->longest_name : 0;
  for (unsigned i = 0; i < fields->count; i++)
    file->record_bytes += type_size(file->types[i] = type_in_file(file, &fields->items[i]));
}

static Status begin_in_place(ArrayFile *file) {
  Output *output = file->output;
  Text dtype = {0}, shape = {0};
  bool is_plain = file->fields->count == 1 && !file->name_bytes;
  if (is_plain)
    text_printf(&dtype, "'<%s'", type_traits[*file->types].numpy);
  else
    text_printf(&dtype, file->name_bytes ? "[('input', '|S%zu'), " : "[", file->name_bytes);
  for (unsigned i = 0; !is_plain && i < file->fields->count; i++)
    text_printf(&dtype, "('%s', '<%s')%s", file->fields->items[i].name,
                type_traits[file->types[i]].numpy, i + 1 < file->fields->count ? ", " : "]");
  output->is_open_ended = shape_is_open(&file->shape);
  array_print_shape(&shape, file->shape.lengths + output->is_open_ended,
                    file->shape.rank - output->is_open_ended);
  TRY(array_begin(output, &dtype, &shape));
  file->records = &output->temporary;
  off_t start =
      fseeko(output->temporary.file, 0, SEEK_END) == 0 ? ftello(output->temporary.file) : -1;
  file->start = (uint64_t)start;
  return start < 0 ? temporary_failure(&output->temporary, errno) : OK;
}

static Status begin(ArrayFile *file) {
  Output *output = file->output;
  if (output->format == AS_SVG)
    return FAIL(INVALID, "%s: only a histogram or groups are plotted", output->temporary.path);
  if (!shape_is_open(file->items) &&
      (Wide)shape_count(file->items, 0) * MAX(file->fields->width, 1) > INT64_MAX / 16)
    return FAIL(INVALID, "%s: no file can hold so many values", output->temporary.path);
  TRY(output_begin(output, file->input && file->input->is_one_part));
  entry_set_names(&file->entry, file->input);
  lay_out(file);
  if (file->name_bytes && strlen(file->entry.name) > file->name_bytes)
    return FAIL(INVALID, "%s: the output was opened for another input", output->temporary.path);
  if (!is_spooled(output))
    return begin_in_place(file);
  file->records = &file->spool;
  TRY(temporary_open(&file->spool, output->temporary.path));
  temporary_unlink(&file->spool);
  return OK;
}

Status array_file_open(ArrayFile *file) {
  ArrayFile rest = *file;
  TRY(begin(file));
  if (!(rest.output = rest.output->next))
    return OK;
  if (!(file->next = malloc(sizeof rest)))
    return OUT_OF_MEMORY();
  *file->next = rest;
  return array_file_open(file->next);
}

static Status seek(ArrayFile *file, uint64_t record) {
  return fseeko(file->records->file, (off_t)(file->start + record * file->record_bytes),
                SEEK_SET) != 0
             ? temporary_failure(file->records, errno)
             : OK;
}

static Status put(ArrayFile *file, const void *records, uint64_t count) {
  return fwrite(records, file->record_bytes, count, file->records->file) != count
             ? temporary_failure(file->records, errno)
             : OK;
}

Status array_file_read(ArrayFile *file, uint64_t first, uint64_t count, void *records) {
  TRY(seek(file, first));
  return fread(records, file->record_bytes, count, file->records->file) != count
             ? temporary_failure(file->records, EIO)
             : OK;
}

// Puts `count` values of that array in their records.
static Status fill_member(const ArrayFile *file, unsigned which, const char *values, size_t count,
                          char *member) {
  Type from = file->fields->items[which].type, to = file->types[which];
  for (size_t i = 0; i < count; i++, member += file->record_bytes) {
    uint64_t bits = bits_at(from, values, i);
    if (to != from) {
      Scalar value = scalar_at(from, values, i);
      if (!type_is_real(from) && !whole_fits_f64(value.whole))
        return FAIL(INVALID, "%s: f64 cannot hold the value %s exactly: write .csv or .safetensors",
                    file->output->temporary.path, numeral_of_whole(value.whole).text);
      bits = real_to_bits(to, type_is_real(from) ? value.real : (double)value.whole);
    }
    memcpy(member, &bits, type_size(to));
  }
  return OK;
}

static Status put_packed(ArrayFile *file, const void *const *values, uint64_t count,
                         char *records) {
  for (size_t i = 0; file->name_bytes && i < RECORDS_AT_ONCE; i++)
    strncpy(records + i * file->record_bytes, file->entry.name, file->name_bytes);
  for (uint64_t done = 0, step; done < count; done += step) {
    step = MIN(count - done, RECORDS_AT_ONCE);
    char *member = records + file->name_bytes;
    for (unsigned i = 0; i < file->fields->count; member += type_size(file->types[i++]))
      TRY(fill_member(file, i,
                      (const char *)values[i] + done * type_size(file->fields->items[i].type), step,
                      member));
    TRY(put(file, records, step));
  }
  return OK;
}

static Status write_records(ArrayFile *file, uint64_t first, const void *const *values,
                            uint64_t count) {
  TRY(seek(file, first));
  file->count = MAX(file->count, first + count);
  Type type = file->fields->items->type;
  if (*file->types == type && file->record_bytes == type_size(type))
    return put(file, *values, count);
  char *records = malloc(RECORDS_AT_ONCE * file->record_bytes);
  Status status = records ? put_packed(file, values, count, records) : OUT_OF_MEMORY();
  free(records);
  return status;
}

Status array_file_write(ArrayFile *file, Rows rows) {
  const ArrayFields *fields = file->fields;
  uint64_t width = MAX(fields->width, 1);
  if (!rows.count)
    return OK;
  if (!fields->is_by_column)
    TRY(write_records(file, rows.first * width, rows.values, rows.count * width));
  for (uint64_t i = 0; fields->is_by_column && i < width; i++) {
    const void *column[MOST_ARRAYS] = {(const char *)*rows.values +
                                       i * rows.count * type_size(fields->items->type)};
    TRY(write_records(file, i * file->shape.lengths[1] + rows.first, column, rows.count));
  }
  return file->next ? array_file_write(file->next, rows) : OK;
}

static Status complete(ArrayFile *file) {
  Output *output = file->output;
  if (shape_is_open(&file->shape))
    output->first_length += file->shape.lengths[0] =
        file->count / MAX(shape_count(&file->shape, 1), 1);
  return output->format == AS_CSV     ? sheet_add_spooled(file)
         : output_has_tensors(output) ? tensors_add_spooled(file)
                                      : OK;
}

Status array_file_close(ArrayFile *file, Status so_far) {
  if (file->next)
    so_far = array_file_close(file->next, so_far);
  free(file->next);
  if (file->records)
    so_far = output_end(file->output, so_far == OK ? complete(file) : so_far);
  temporary_close(&file->spool);
  return so_far;
}
