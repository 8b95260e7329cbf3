#include "tests/fuzz/target.h"

#include "host/io/input.h"

#include <stdio.h>

void give_up(const char *condition) {
  fprintf(stderr, "not true: %s; the last message: %s\n", condition, gpuprim_error_message());
  abort();
}

bool accepted(Status status) {
  INSIST(status == OK || (status == INVALID && *gpuprim_error_message()));
  return status == OK;
}

void put_file(const char *path, const void *bytes, size_t size) {
  FILE *file = fopen(path, "wb");
  INSIST(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

static void read_part(Input *input) {
  Span *span = &input->chosen;
  Text whole = {0}, half = {0};
  // A sparse or well-packed file may truly hold gigabytes.
  bool is_small = span->count < 1 << 20 || span->count == UNKNOWN_COUNT;
  if (!span->parts->unread && is_small && accepted(input_load(input, UNKNOWN_COUNT, &whole))) {
    size_t size = type_size(span->parts->type), count = whole.size / size;
    INSIST(accepted(input_measure(input, NULL)) && span->count * size == whole.size);
    span->first = count / 2;
    span->count = count - span->first;
    INSIST(accepted(input_load(input, UNKNOWN_COUNT, &half)) && half.size == span->count * size);
    INSIST(memcmp(text_string(&half), text_string(&whole) + span->first * size, half.size) == 0);
  }
  text_free(&whole);
  text_free(&half);
}

void read_file_as(const char *path, const char *format, const char *column, const uint8_t *bytes,
                  size_t size) {
  Config *config;
  Input *input;
  put_file(path, bytes, size);
  INSIST(gpuprim_config_create(&config) == OK);
  INSIST(gpuprim_config_set(config, "input.format", format) == OK);
  INSIST(gpuprim_config_set(config, "input.column", column) == OK);
  accepted(gpuprim_input_open(&input, config, &path, 1));
  for (size_t i = 0; i < gpuprim_input_part_count(input); i++) {
    INSIST(gpuprim_input_select(input, i) == OK);
    read_part(input);
  }
  gpuprim_input_close(input);
  gpuprim_config_destroy(config);
}

void read_as(const char *format, const char *column, const uint8_t *bytes, size_t size) {
  read_file_as("input", format, column, bytes, size);
}
