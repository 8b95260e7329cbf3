// Results as safetensors: a tensor for each field, whose name in a series is PART.FIELD.
#include "host/io/output/stored_field.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <inttypes.h>

enum { ALIGNMENT = 8 };

static bool add_numbers(cJSON *object, const char *key, const uint64_t *numbers, unsigned count) {
  cJSON *list = cJSON_AddArrayToObject(object, key);
  bool is_whole = list;
  for (unsigned i = 0; is_whole && i < count; i++)
    is_whole = cJSON_AddItemToArray(list, cJSON_CreateRaw(numeral_of_whole(numbers[i]).text));
  return is_whole;
}

static Status add_tensor(Output *output, const char *name, const gpuprim_field *field) {
  Type type = stored_type(field);
  off_t start = ftello(output->tensors.file);
  if (start < 0)
    return temporary_failure(&output->tensors, errno);
  uint64_t offsets[] = {(uint64_t)start, (uint64_t)start + field->length * type_size(type)};
  cJSON *tensor = cJSON_AddObjectToObject(output->header, name);
  if (!cJSON_AddStringToObject(tensor, "dtype", type_traits[type].safetensors) ||
      !add_numbers(tensor, "shape", field->axes, field->rank) ||
      !add_numbers(tensor, "data_offsets", offsets, 2))
    return OUT_OF_MEMORY();
  TRY(stored_write(output, output->tensors.file, field, type, 0, field->length));
  return temporary_check(&output->tensors);
}

static Status begin(Output *output) {
  if (output->is_series && output->distinct == NO_NAMES)
    return FAIL(INVALID, "%s: two parts of the input have one name, and their tensors would too",
                output->temporary.path);
  TRY(temporary_open(&output->tensors, output->temporary.path));
  temporary_unlink(&output->tensors);
  return (output->header = cJSON_CreateObject()) ? OK : OUT_OF_MEMORY();
}

Status tensors_add(Output *output, const Entry *entry) {
  if (!output->entries)
    TRY(begin(output));
  const char *part = !output->is_series                 ? ""
                     : output->distinct == TENSOR_NAMES ? entry->tensor
                                                        : entry->name;
  for (size_t i = 0; i < entry->result->info.field_count; i++) {
    const gpuprim_field *field = &entry->result->fields[i];
    Text name = {0};
    text_printf(&name, "%s%s%s", part, output->is_series ? "." : "", field->name);
    Status status = name.failed ? OUT_OF_MEMORY() : add_tensor(output, name.data, field);
    text_free(&name);
    TRY(status);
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
