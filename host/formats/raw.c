// Plain elements, of the type that the config gives.
#include "host/formats/format.h"
#include "host/io/input.h"

#include <inttypes.h>

static Status check_offset(const Source *source, uint64_t size, uint64_t offset) {
  return offset > size
             ? FAIL(INVALID, "%s: it has %" PRIu64 " bytes, and input.offset skips %" PRIu64,
                    source->name, size, offset)
             : OK;
}

static Status read_raw(const Segment *segment, Tap *tap, Sink *sink) {
  TRY(stored_read(segment, tap, sink));
  return segment->seeks ? OK : check_offset(tap->source, tap->source->drawn, segment->start);
}

Status raw_open(SegmentList *parts, Source *source, const Config *config) {
  Segment segment = {source, read_raw, .count = UNKNOWN_COUNT,
                     .start = config_count(config, "input.offset", 0),
                     .big_endian = config_count(config, "input.byte_order", 0)};
  TRY(input_configured_type(config, &segment.type));
  TRY(check_offset(source, source->size, segment.start));
  return stored_add(parts, segment);
}
