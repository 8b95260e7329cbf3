// Plain elements, of the type that the config gives.
#include "host/formats/format.h"
#include "host/io/input.h"

#include <inttypes.h>
#include <unistd.h>

// Neither the name nor the config says what the file is, and it may be another format's.
static Status check_not_disguised(const Segment *segment, const char *bytes, size_t size) {
  static const char *const marks[][3] = {{"\x93NUMPY", "NumPy", "npy"},
                                         {"\x89PNG\r\n", "PNG", "png"}};
  for (size_t i = 0; i < LENGTH(marks); i++)
    if (size >= strlen(marks[i][0]) && memcmp(bytes, marks[i][0], strlen(marks[i][0])) == 0)
      return FAIL(INVALID,
                  "%s: it begins like a %s file: set input.format to %s, or to raw to take its "
                  "header as data",
                  segment_name(segment), marks[i][1], marks[i][2]);
  return OK;
}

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
  if (!segment.start && !config_find(config, "input.format") && !isatty(source->descriptor)) {
    char lead[8];
    size_t got;
    TRY(tap_read(&(Tap){.source = source}, 0, lead, sizeof lead, &got));
    TRY(check_not_disguised(&segment, lead, got));
  }
  TRY(input_configured_type(config, &segment.type));
  TRY(check_offset(source, source->size, segment.start));
  return stored_add(parts, segment);
}
