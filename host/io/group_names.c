#include "host/io/group_names.h"

#include <stdlib.h>

static const char *bytes_of(const Dictionary *keys, uint32_t number) {
  return keys->bytes.data + dictionary_entry(keys, number)->start;
}

static int64_t time_of(const Dictionary *keys, uint32_t number) {
  int64_t time;
  memcpy(&time, bytes_of(keys, number), sizeof time);
  return time;
}

static int by_bytes(const void *a, const void *b, void *keys) {
  return strcmp(bytes_of(keys, *(const uint32_t *)a), bytes_of(keys, *(const uint32_t *)b));
}

static int by_time(const void *left, const void *right, void *keys) {
  int64_t a = time_of(keys, *(const uint32_t *)left), b = time_of(keys, *(const uint32_t *)right);
  return (a > b) - (a < b);
}

static void *list_times(const Dictionary *keys, const uint32_t *order, uint64_t count) {
  int64_t *times = calloc(count + 1, sizeof *times);
  for (uint64_t i = 0; times && i < count; i++)
    times[i] = time_of(keys, order[i]);
  return times;
}

static bool are_utf8(const Dictionary *keys, const uint32_t *order, uint64_t count, bool *failed) {
  bool are = true;
  for (uint64_t i = 0; are && i < count; i++) {
    char *valid = utf8_copy(bytes_of(keys, order[i]));
    *failed |= !valid;
    are = valid && strcmp(valid, bytes_of(keys, order[i])) == 0;
    free(valid);
  }
  return are;
}

// A letter for each byte keeps the keys apart and in order, as replacement characters would not.
static void append_as_latin1(Text *text, const char *bytes) {
  for (const unsigned char *at = (const unsigned char *)bytes; *at; at++)
    if (*at < 0x80)
      text_append(text, at, 1);
    else
      text_append(text, (unsigned char[]){0xc0 | *at >> 6, 0x80 | (*at & 0x3f)}, 2);
  text_append(text, "", 1);
}

// The pointers, and after them what they point to, in one allocation.
static void *list_texts(const Dictionary *keys, const uint32_t *order, uint64_t count,
                        Warnings *warnings) {
  Text all = {0};
  text_extend(&all, count * sizeof(char *) + 1);
  bool are_text = are_utf8(keys, order, count, &all.failed);
  if (!are_text)
    warn(warnings, "some keys are not UTF-8, so all are shown as Latin-1: set input.encoding");
  for (uint64_t i = 0; i < count; i++) {
    const char *key = bytes_of(keys, order[i]);
    if (are_text)
      text_append(&all, key, strlen(key) + 1);
    else
      append_as_latin1(&all, key);
  }
  if (all.failed) {
    text_free(&all);
    return NULL;
  }
  char **texts = (char **)all.data, *next = all.data + count * sizeof *texts + 1;
  for (uint64_t i = 0; i < count; i++, next += strlen(next) + 1)
    texts[i] = next;
  return all.data;
}

Status groups_name(Result *result, const Dictionary *keys, bool are_times) {
  uint32_t *order = calloc(dictionary_count(keys) + 1, sizeof *order);
  uint64_t count = 0;
  if (!order)
    return OUT_OF_MEMORY();
  for (uint32_t number = 0; number < dictionary_count(keys); number++)
    if (dictionary_entry(keys, number)->is_used)
      order[count++] = number;
  qsort_r(order, count, sizeof *order, are_times ? by_time : by_bytes, (void *)keys);
  Field declared = {"keys", are_times ? GPUPRIM_FIELD_I64 : GPUPRIM_FIELD_TEXT,
                    .meaning = are_times ? GPUPRIM_MEANS_TIME : GPUPRIM_MEANS_NUMBER};
  Status status = result->info.field_count < MOST_FIELDS
                      ? result_pick_groups(result, order, count)
                      : FAIL(INVALID, "the result has no room for `keys`: ask for fewer fields");
  if (status == OK)
    status = result_adopt(result, &declared, &(Shape){1, .lengths = {count}},
                          are_times ? list_times(keys, order, count)
                                    : list_texts(keys, order, count, &result->warnings));
  free(order);
  return status;
}
