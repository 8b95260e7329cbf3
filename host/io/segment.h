// One input file: a run of elements of one type, read in order.
#ifndef GPUPRIM_HOST_IO_SEGMENT_H
#define GPUPRIM_HOST_IO_SEGMENT_H

#include "host/types.h"
#include "runtime/error.h"

#define UNKNOWN_COUNT UINT64_MAX

typedef struct {
  char *name;     // the path, or "stdin"
  int descriptor; // -1 while a file that can be opened again is not being read
  bool is_stream; // it can be read only once, and its size is not known
  bool reopens;
  uint64_t size; // bytes after the place where it was opened; unless it is a stream

  // Filled by the format.
  Type type;
  bool big_endian;
  bool fortran_order; // and more than one axis is longer than 1
  bool guessed_raw;   // neither its name nor the config says what it is
  uint64_t count;     // UNKNOWN_COUNT: until the stream ends

  uint64_t start; // the byte where the elements begin
  uint64_t done;  // elements read
  bool ended;
} Segment;

Status segment_open(Segment *segment, const char *path);
// For formats: reads exactly `size` bytes of a header, or skips them if `bytes` is NULL.
Status segment_take_header(Segment *segment, void *bytes, uint64_t size, const char *what);
// After the format has set `count`: checks it against the size.
Status segment_settle(Segment *segment);

// Reads `capacity` elements in the host's byte order; fewer only at the end.
Status segment_read(Segment *segment, void *elements, uint64_t capacity, uint64_t *got);
Status segment_check_rereadable(const Segment *segment);
Status segment_rewind(Segment *segment);
void segment_close(Segment *segment);

#endif
