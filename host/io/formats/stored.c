// Elements that stand in a file as they do in memory, but perhaps for their byte order.
#include "host/array/array.h"
#include "host/io/formats/format.h"

#include <inttypes.h>
#include <stdlib.h>

Status stored_check_length(const Part *part, uint64_t bytes) {
  const char *name = part_name(part);
  size_t size = type_size(part->type);
  if (part->count == UNKNOWN_COUNT)
    return bytes % size ? FAIL(INVALID,
                               "%s: %" PRIu64 " bytes are left over after %" PRIu64
                               " elements of %s: check input.type and input.offset",
                               name, bytes % size, bytes / size, type_name(part->type))
                        : OK;
  if (bytes < part->count * size)
    return FAIL(INVALID,
                "%s: cut short: it should hold %" PRIu64 " bytes of data from byte %" PRIu64
                ", but has %" PRIu64,
                name, part->count * size, part->start, bytes);
  if (part->ends_file && bytes > part->count * size)
    return FAIL(INVALID,
                "%s: bytes are left over from byte %" PRIu64 ", after the %" PRIu64
                " elements it should hold",
                name, part->start + part->count * size, part->count);
  return OK;
}

Status stored_add(PartList *parts, Part part) {
  const Source *source = part.source;
  part.read = part.read ? part.read : stored_read;
  part.seeks = !source_is_stream(source);
  TRY(part_add(parts, part));
  uint64_t most = source_most_bytes(source), bytes = most - MIN(part.start, most);
  if (!part.seeks)
    return part.count == UNKNOWN_COUNT || part.count * type_size(part.type) <= bytes
               ? OK
               : FAIL(INVALID,
                      "%s: cut short or damaged: its header claims %" PRIu64
                      " elements, which its %" PRIu64 " bytes cannot hold",
                      part_name(&part), part.count, source_file_size(source));
  TRY(stored_check_length(&part, bytes));
  if (part.count == UNKNOWN_COUNT)
    parts->items[parts->count - 1].count = bytes / type_size(part.type);
  return OK;
}

static uint64_t swapped(uint64_t word, size_t size) {
  const uint64_t even = 0x00ff00ff00ff00ff;
  word = size == 2 ? (word & even) << 8 | (word >> 8 & even) : __builtin_bswap64(word);
  return size == 4 ? word << 32 | word >> 32 : word;
}

static uint64_t as_bools(uint64_t word) {
  const uint64_t ones = 0x0101010101010101, low_bits = 0x7f * ones;
  return (((word & low_bits) + low_bits) | word) >> 7 & ones;
}

// Of up to eight bytes. Elements of one byte are bools, and any others are big-endian.
static inline void convert_word(size_t size, char *elements, size_t bytes) {
  uint64_t word = 0;
  memcpy(&word, elements, bytes);
  word = size == 1 ? as_bools(word) : swapped(word, size);
  memcpy(elements, &word, bytes);
}

static void convert(size_t size, char *elements, size_t bytes) {
  for (; bytes >= sizeof(uint64_t); elements += sizeof(uint64_t), bytes -= sizeof(uint64_t))
    convert_word(size, elements, sizeof(uint64_t));
  convert_word(size, elements, bytes);
}

Status stored_read(const Part *part, Cursor *cursor, Sink *sink) {
  uint64_t at = sink->skip;
  for (size_t size = 0, got = 0; sink->wanted && got == size; at += got) {
    TRY(sink_reserve(sink, &size));
    TRY(cursor_read(cursor, part->start + at, sink->next, size, &got));
    if (part->holds_bools || (part->big_endian && type_size(part->type) > 1))
      convert(type_size(part->type), sink->next, got);
    sink_advance(sink, got);
  }
  if (part->seeks || (!sink->wanted && at / type_size(part->type) < part->count))
    return OK;
  size_t more = 0;
  if (part->ends_file && !sink->wanted)
    TRY(cursor_read(cursor, part->start + at, &(char){0}, 1, &more));
  return stored_check_length(part, at + more);
}

static Status emit_in_order(const Part *part, const void *elements, Sink *sink) {
  size_t element = type_size(part->type), size;
  Shape shape;
  Array array;
  part_shape(part, &shape);
  array_from_fortran(&array, part->type, elements, &shape);
  for (uint64_t at = sink->skip; sink->wanted; at += size) {
    TRY(sink_reserve(sink, &size));
    array_gather(&array, at / element, size / element, sink->next);
    sink_advance(sink, size);
  }
  return OK;
}

static Status read_in_order(const Part *part, Cursor *cursor, Sink *sink) {
  size_t bytes = part->count * type_size(part->type);
  char *elements = malloc(bytes + 1);
  if (!elements)
    return FAIL(FAILED,
                "%s: there is no memory to turn its %zu bytes from Fortran order to C order: "
                "save numpy.ascontiguousarray of it",
                part_name(part), bytes);

  Status status =
      part->read_stored(part, cursor, &(Sink){.wanted = bytes, .next = elements, .room = bytes});
  if (status == OK)
    status = emit_in_order(part, elements, sink);
  free(elements);
  return status;
}

void stored_put_in_order(Part *part) {
  if (!part->fortran_order)
    return;
  part->read_stored = part->read;
  part->read = read_in_order;
  part->seeks = part->fortran_order = false;
}
