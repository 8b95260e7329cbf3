// safetensors: a length, a JSON header of that length, then the tensors with no gap between them.
#include "host/io/formats/format.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// The limit is the format's own.
enum { LARGEST_HEADER = 100000000, LENGTH_BYTES = 8, HEADER_STEP = 1 << 16 };

#define DAMAGED(name, format, ...)                                                                 \
  FAIL(INVALID, "%s: the header is damaged: " format, name, __VA_ARGS__)

// It grows as bytes come, since a pipe's claim cannot be checked ahead.
static Status read_header(Source *source, Text *header) {
  Cursor cursor = {.source = source};
  uint64_t size;
  TRY(cursor_read_all(&cursor, 0, &size, LENGTH_BYTES, "the length of its safetensors header"));
  char first = 0;
  TRY(cursor_read(&cursor, LENGTH_BYTES, &first, 1, &(size_t){0}));
  if (size > LARGEST_HEADER && size <= source->size - LENGTH_BYTES && first == '{')
    return FAIL(INVALID,
                "%s: its header has %" PRIu64 " bytes, and the format's limit is 100 MB: save it "
                "in several shards, or with less metadata",
                source->name, size);
  if (size > MIN(source->size - LENGTH_BYTES, LARGEST_HEADER))
    return FAIL(
        INVALID,
        "%s: cut short, or no safetensors file: its first 8 bytes claim a header of %" PRIu64
        " bytes",
        source->name, size);
  while (header->size < size) {
    size_t at = header->size, step = MIN(size - at, HEADER_STEP);
    char *room = text_extend(header, step);
    TRY(text_check(header));
    TRY(cursor_read_all(&cursor, LENGTH_BYTES + at, room, step, "its safetensors header"));
  }
  return OK;
}

static bool read_whole(const cJSON *item, uint64_t *value) {
  double number = cJSON_GetNumberValue(item);
  if (!(number >= 0 && number < 0x1p53 && number == floor(number)))
    return false;
  *value = (uint64_t)number;
  return true;
}

static bool read_shape(const cJSON *lengths, Shape *shape, uint64_t *count) {
  const cJSON *axis;
  *count = 1;
  shape->rank = 0;
  cJSON_ArrayForEach(axis, lengths) {
    uint64_t length;
    if (shape->rank == MOST_RANK || !read_whole(axis, &length) ||
        __builtin_mul_overflow(*count, length, count))
      return false;
    shape->lengths[shape->rank++] = length;
  }
  return cJSON_IsArray(lengths);
}

static bool read_type(const char *dtype, Part *tensor) {
  Type type = 0;
  while (type < TYPE_COUNT && strcmp(dtype, type_traits[type].safetensors) != 0)
    type++;
  part_set_type(tensor, type < TYPE_COUNT ? type : U8);
  return type < TYPE_COUNT;
}

// A tensor that is not read stands in the list as its bytes, so that its place is checked too.
static Status describe(Part *tensor, const cJSON *entry) {
  TRY(part_set_name(tensor, entry->string, strlen(entry->string)));
  const char *dtype = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(entry, "dtype"));
  const cJSON *offsets = cJSON_GetObjectItemCaseSensitive(entry, "data_offsets");
  uint64_t begin, end;
  Shape shape;
  if (!dtype)
    return DAMAGED(tensor->name, "it has no %s", "dtype");
  if (!read_shape(cJSON_GetObjectItemCaseSensitive(entry, "shape"), &shape, &tensor->count))
    return DAMAGED(tensor->name, "it has no possible %s", "shape");
  if (cJSON_GetArraySize(offsets) != 2 || !read_whole(cJSON_GetArrayItem(offsets, 0), &begin) ||
      !read_whole(cJSON_GetArrayItem(offsets, 1), &end) || end < begin)
    return DAMAGED(tensor->name, "it has no possible %s", "data_offsets");
  tensor->start += begin;
  if (!read_type(dtype, tensor)) {
    tensor->count = end - begin;
    return part_leave_unread(tensor, "its type %s is not read", dtype);
  }
  if ((Wide)tensor->count * type_size(tensor->type) != end - begin)
    return DAMAGED(tensor->name,
                   "its shape has %" PRIu64 " of %s, but its offsets %" PRIu64 " bytes",
                   tensor->count, dtype, end - begin);
  return part_set_shape(tensor, &shape);
}

static int by_place(const void *left, const void *right) {
  const Part *a = left, *b = right;
  if (a->start != b->start)
    return a->start < b->start ? -1 : 1;
  return a->count != b->count ? a->count < b->count ? -1 : 1 : strcmp(a->name, b->name);
}

static Status check_places(Source *source, Part *tensors, size_t count, uint64_t end) {
  for (size_t i = 0; i < count; i++) {
    Part *tensor = &tensors[i];
    if (tensor->start != end)
      return DAMAGED(tensor->name,
                     "it begins at byte %" PRIu64 ", but what is before it ends at %" PRIu64,
                     tensor->start, end);
    end += tensor->count * type_size(tensor->type);
    if (end > source_most_bytes(source))
      return FAIL(INVALID,
                  "%s: cut short: it should end at byte %" PRIu64
                  ", but the file has room for %" PRIu64,
                  tensor->name, end, source_most_bytes(source));
    tensor->ends_file = i + 1 == count;
  }
  if (!source_is_stream(source) && end < source->size)
    return FAIL(INVALID, "%s: bytes are left over from byte %" PRIu64 ", after its last tensor",
                source->name, end);
  return OK;
}

static Status add_tensors(PartList *parts, Source *source, const cJSON *entries, uint64_t start) {
  size_t first = parts->count;
  const cJSON *entry;
  cJSON_ArrayForEach(entry, entries) {
    if (strcmp(entry->string, "__metadata__") == 0)
      continue;
    TRY(part_add(parts, (Part){source, stored_read, !source_is_stream(source), .start = start}));
    TRY(describe(&parts->items[parts->count - 1], entry));
  }
  if (parts->count == first)
    return check_places(source, NULL, 0, start);
  qsort(parts->items + first, parts->count - first, sizeof *parts->items, by_place);
  return check_places(source, parts->items + first, parts->count - first, start);
}

Status safetensors_open(PartList *parts, Source *source, const Config *config) {
  (void)config;
  Text header = {0};
  Status status = read_header(source, &header);
  const char *text = text_string(&header), *stop = text;
  cJSON *entries = status == OK ? cJSON_ParseWithOpts(text, &stop, true) : NULL;
  bool is_all_read = entries && stop == text + header.size; // the parser stops at a NUL
  if (status == OK && !(is_all_read && cJSON_IsObject(entries)))
    status = DAMAGED(source->name, "it is no JSON object at byte %zu",
                     LENGTH_BYTES + (is_all_read ? 0 : (size_t)(stop - text)));
  if (status == OK)
    status = add_tensors(parts, source, entries, LENGTH_BYTES + header.size);
  cJSON_Delete(entries);
  text_free(&header);
  return status;
}
