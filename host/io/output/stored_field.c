#include "host/io/output/stored_field.h"

Type stored_type(const gpuprim_field *field) {
  if (field->type == GPUPRIM_FIELD_F64 || field->type == GPUPRIM_FIELD_NULL)
    return F64;
  for (uint64_t i = 0; field->type == GPUPRIM_FIELD_I128 && i < field->length; i++)
    if (field_whole(field, i) > INT64_MAX)
      return U64;
  return field->type == GPUPRIM_FIELD_U64 ? U64 : I64;
}

static Status stored_bits(const Output *output, const gpuprim_field *field, Type type,
                          uint64_t index, uint64_t *bits) {
  if (field->type == GPUPRIM_FIELD_F64 || (type == F64 && field_is_null(field, index))) {
    *bits = real_to_bits(F64, field_real(field, index));
    return OK;
  }
  Wide whole = field_whole(field, index);
  *bits = type == F64 ? real_to_bits(F64, (double)whole) : (uint64_t)whole;
  if (whole != (type == F64 ? (Wide)(double)whole : integer_at(type, bits, 0)))
    return FAIL(INVALID, "%s: %s is %s, which %s cannot hold exactly: write .csv",
                output->temporary.path, field->name, numeral_of_whole(whole).text, type_name(type));
  return OK;
}

Status stored_write(const Output *output, FILE *file, const gpuprim_field *field, Type type,
                    uint64_t first, uint64_t count) {
  uint64_t words[512];
  if (field->type == GPUPRIM_FIELD_TEXT)
    return FAIL(INVALID, "%s: the keys of several parts make no array: write .csv or .npz",
                output->temporary.path);
  for (uint64_t done = 0, step; done < count && !ferror(file); done += step) {
    step = MIN(count - done, LENGTH(words));
    for (uint64_t i = 0; i < step; i++)
      TRY(stored_bits(output, field, type, first + done + i, &words[i]));
    fwrite(words, sizeof *words, step, file);
  }
  return OK;
}

size_t stored_key_bytes(const gpuprim_field *keys) {
  size_t bytes = keys->type == GPUPRIM_FIELD_TEXT ? 1 : sizeof(int64_t);
  for (uint64_t i = 0; keys->type == GPUPRIM_FIELD_TEXT && i < keys->length; i++)
    bytes = MAX(bytes, strlen(key_text(keys, i, NULL)));
  return bytes;
}

Numeral stored_key_dtype(const gpuprim_field *keys, size_t bytes) {
  Numeral dtype = {"'<M8[ns]'"};
  if (keys->type == GPUPRIM_FIELD_TEXT)
    snprintf(dtype.text, sizeof dtype.text, "'|S%zu'", bytes);
  return dtype;
}

void stored_write_key(FILE *file, const gpuprim_field *keys, uint64_t index, size_t bytes) {
  bool is_text = keys->type == GPUPRIM_FIELD_TEXT;
  const void *key =
      is_text ? (const void *)key_text(keys, index, NULL) : (const int64_t *)keys->values + index;
  size_t size = is_text ? strlen(key) : bytes;
  for (fwrite(key, 1, size, file); size < bytes; size++)
    fputc(0, file);
}
