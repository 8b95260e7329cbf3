// Plain elements, of the type that the config gives.
#include "host/io/formats/format.h"
#include "host/io/input.h"

#include <inttypes.h>

static Status check_offset(const Source *source, uint64_t size, uint64_t offset) {
  return offset > size
             ? FAIL(INVALID, "%s: it has %" PRIu64 " bytes, and input.offset skips %" PRIu64,
                    source->name, size, offset)
             : OK;
}

static Status read_raw(const Part *part, Cursor *cursor, Sink *sink) {
  TRY(stored_read(part, cursor, sink));
  return part->seeks ? OK : check_offset(cursor->source, cursor->source->drawn, part->start);
}

Status raw_open(PartList *parts, Source *source, const Config *config) {
  Part part = {source, read_raw, .count = UNKNOWN_COUNT,
               .start = config_count(config, "input.offset", 0),
               .big_endian = config_count(config, "input.byte_order", 0)};
  TRY(input_configured_type(config, &part.type));
  TRY(check_offset(source, source_most_bytes(source), part.start));
  return stored_add(parts, part);
}
