// Elements that stand in a file as they do in memory, but perhaps for their byte order.
#include "host/formats/format.h"

#include <inttypes.h>

// `bytes` follow the segment's start.
static Status check_length(const Segment *segment, uint64_t bytes) {
  const char *name = segment_name(segment);
  size_t size = type_size(segment->type);
  if (segment->count == UNKNOWN_COUNT)
    return bytes % size ? FAIL(INVALID,
                               "%s: %" PRIu64 " bytes are left over after %" PRIu64
                               " elements of %s: check input.type and input.offset",
                               name, bytes % size, bytes / size, type_name(segment->type))
                        : OK;
  if (bytes < segment->count * size)
    return FAIL(INVALID,
                "%s: cut short: it should hold %" PRIu64 " bytes of data from byte %" PRIu64
                ", but has %" PRIu64,
                name, segment->count * size, segment->start, bytes);
  if (segment->ends_file && bytes > segment->count * size)
    return FAIL(INVALID,
                "%s: bytes are left over from byte %" PRIu64 ", after the %" PRIu64
                " elements it should hold",
                name, segment->start + segment->count * size, segment->count);
  return OK;
}

Status stored_add(SegmentList *parts, Segment segment) {
  const Source *source = segment.source;
  segment.read = segment.read ? segment.read : stored_read;
  segment.seeks = !source_is_pipe(source);
  TRY(segment_add(parts, segment));
  if (!segment.seeks)
    return OK;
  uint64_t bytes = source->size - MIN(segment.start, source->size);
  TRY(check_length(&segment, bytes));
  if (segment.count == UNKNOWN_COUNT)
    parts->items[parts->count - 1].count = bytes / type_size(segment.type);
  return OK;
}

// Eight bytes at a time: the sink's room is a multiple of that.
static void swap_bytes(size_t size, char *elements, size_t bytes) {
  const uint64_t even = 0x00ff00ff00ff00ff;
  for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
    uint64_t word;
    memcpy(&word, elements + at, sizeof word);
    word = size == 2 ? (word & even) << 8 | (word >> 8 & even) : __builtin_bswap64(word);
    word = size == 4 ? word << 32 | word >> 32 : word;
    memcpy(elements + at, &word, sizeof word);
  }
}

// Eight bytes at a time, as above.
static void make_bools(char *elements, size_t bytes) {
  const uint64_t ones = 0x0101010101010101, low_bits = 0x7f * ones;
  for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
    uint64_t word;
    memcpy(&word, elements + at, sizeof word);
    word = (((word & low_bits) + low_bits) | word) >> 7 & ones;
    memcpy(elements + at, &word, sizeof word);
  }
}

Status stored_read(const Segment *segment, Tap *tap, Sink *sink) {
  uint64_t at = sink->skip;
  for (size_t size = 0, got = 0; sink->wanted && got == size; at += got) {
    TRY(sink_reserve(sink, &size));
    TRY(tap_read(tap, segment->start + at, sink->next, size, &got));
    if (segment->big_endian && type_size(segment->type) > 1)
      swap_bytes(type_size(segment->type), sink->next, got);
    if (segment->holds_bools)
      make_bools(sink->next, got);
    sink_advance(sink, got);
  }
  if (segment->seeks)
    return OK;
  size_t more = 0;
  if (segment->ends_file && !sink->wanted)
    TRY(tap_read(tap, segment->start + at, &(char){0}, 1, &more));
  return check_length(segment, at + more);
}
