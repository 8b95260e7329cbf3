// Results as named arrays, in safetensors or an .npz: one for each field, whose name in a series is
// PART.FIELD.
#include "host/io/output/array_file.h"
#include "host/io/output/stored_field.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <inttypes.h>

enum { ALIGNMENT = 8, RECORDS_AT_ONCE = 4096 };

static bool add_numbers(cJSON *object, const char *key, const uint64_t *numbers, unsigned count) {
  cJSON *list = cJSON_AddArrayToObject(object, key);
  bool is_whole = list;
  for (unsigned i = 0; is_whole && i < count; i++)
    is_whole = cJSON_AddItemToArray(list, cJSON_CreateRaw(numeral_of_whole(numbers[i]).text));
  return is_whole;
}

static Status write_npy_header(FILE *file, Type type, const char *own_dtype, const uint64_t *axes,
                               unsigned rank) {
  char dtype[sizeof "'<f8'"];
  Text shape = {0};
  snprintf(dtype, sizeof dtype, "'<%s'", type_traits[type].numpy);
  array_print_shape(&shape, axes, rank);
  Status status = shape.failed ? OUT_OF_MEMORY()
                               : array_write_header(file, own_dtype ? own_dtype : dtype,
                                                    text_string(&shape), 0);
  text_free(&shape);
  return status;
}

// Its bytes are to follow in output->tensors. `dtype` is NULL unless NumPy has a better one than
// `type`.
static Status declare(Output *output, const Entry *entry, const char *field, Type type,
                      const char *dtype, const uint64_t *axes, unsigned rank, uint64_t length) {
  off_t start = ftello(output->tensors.file);
  if (output->format == AS_NPZ)
    TRY(write_npy_header(output->tensors.file, type, dtype, axes, rank));
  off_t data = ftello(output->tensors.file);
  if (start < 0 || data < 0)
    return temporary_failure(&output->tensors, errno);
  Text name = {0};
  if (output->is_series)
    text_printf(&name, "%s.", output->distinct == TENSOR_NAMES ? entry->tensor : entry->name);
  text_printf(&name, "%s%s", field, output->format == AS_NPZ ? ".npy" : "");
  cJSON *tensor = name.failed ? NULL : cJSON_AddObjectToObject(output->header, name.data);
  text_free(&name);
  uint64_t offsets[] = {(uint64_t)start, (uint64_t)data + length * type_size(type)};
  return cJSON_AddStringToObject(tensor, "dtype", type_traits[type].safetensors) &&
                 add_numbers(tensor, "shape", axes, rank) &&
                 add_numbers(tensor, "data_offsets", offsets, 2)
             ? OK
             : OUT_OF_MEMORY();
}

static Status begin(Output *output) {
  if (output->is_series && output->distinct == NO_NAMES)
    return FAIL(INVALID, "%s: two parts of the input have one name, and their tensors would too",
                output->temporary.path);
  TRY(temporary_open(&output->tensors, output->temporary.path));
  temporary_unlink(&output->tensors);
  return (output->header = cJSON_CreateObject()) ? OK : OUT_OF_MEMORY();
}

// Safetensors has no text, so there each key is a row of bytes.
static Status add_keys(Output *output, const Entry *entry) {
  const gpuprim_field *keys = entry->keys;
  bool is_text = keys->type == GPUPRIM_FIELD_TEXT;
  size_t bytes = stored_key_bytes(keys);
  TRY(declare(output, entry, keys->name, is_text ? U8 : I64, stored_key_dtype(keys, bytes).text,
              (uint64_t[]){keys->length, bytes}, 1 + (is_text && output->format != AS_NPZ),
              keys->length * (is_text ? bytes : 1)));
  for (uint64_t i = 0; i < keys->length; i++)
    stored_write_key(output->tensors.file, keys, i, bytes);
  return temporary_check(&output->tensors);
}

Status tensors_add(Output *output, const Entry *entry) {
  if (!output->entries)
    TRY(begin(output));
  for (size_t i = 0; i < entry->result->info.field_count; i++) {
    const gpuprim_field *field = &entry->result->fields[i];
    if (field == entry->keys) {
      TRY(add_keys(output, entry));
      continue;
    }
    Type type = stored_type(field);
    TRY(declare(output, entry, field->name, type, NULL, field->axes, field->rank, field->length));
    TRY(stored_write(output, output->tensors.file, field, type, 0, field->length));
    TRY(temporary_check(&output->tensors));
  }
  return OK;
}

// The member of each record that begins at `offset`.
static Status copy_member(ArrayFile *file, size_t offset, size_t size) {
  char records[RECORDS_AT_ONCE * sizeof(uint64_t[MOST_ARRAYS])];
  for (uint64_t done = 0, step; done < file->count; done += step) {
    step = MIN(file->count - done, RECORDS_AT_ONCE);
    TRY(array_file_read(file, done, step, records));
    for (size_t i = 0; size < file->record_bytes && i < step; i++)
      memmove(records + i * size, records + i * file->record_bytes + offset, size);
    if (fwrite(records, size, step, file->output->tensors.file) != step)
      return temporary_failure(&file->output->tensors, errno);
  }
  return OK;
}

Status tensors_add_spooled(ArrayFile *file) {
  if (!file->output->entries)
    TRY(begin(file->output));
  for (size_t i = 0, offset = 0; i < file->fields->count; offset += type_size(file->types[i++])) {
    TRY(declare(file->output, &file->entry, file->fields->items[i].name, file->types[i], NULL,
                file->shape.lengths, file->shape.rank, file->count));
    TRY(copy_member(file, offset, type_size(file->types[i])));
  }
  return OK;
}

Status tensors_finish(Output *output) {
  FILE *file = output->temporary.file, *tensors = output->tensors.file;
  char *header = cJSON_PrintUnformatted(output->header), bytes[1 << 16];
  if (!header)
    return OUT_OF_MEMORY();
  uint64_t length = (strlen(header) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  fwrite(&length, sizeof length, 1, file);
  fprintf(file, "%s%*s", header, (int)(length - strlen(header)), "");
  cJSON_free(header);
  if (fseeko(tensors, 0, SEEK_SET) != 0)
    return temporary_failure(&output->tensors, errno);
  for (size_t size; !ferror(file) && (size = fread(bytes, 1, sizeof bytes, tensors));)
    fwrite(bytes, 1, size, file);
  return temporary_check(&output->tensors);
}
