// A run of elements of one type: a file, a tensor in one, or generated data.
#ifndef GPUPRIM_HOST_IO_PART_H
#define GPUPRIM_HOST_IO_PART_H

#include "host/array/shape.h"
#include "host/base/types.h"
#include "host/io/source.h"

// Where a part's elements go, in the host's byte order.
typedef struct Sink {
  uint64_t skip;   // bytes to pass over first
  uint64_t wanted; // bytes to take after those; near UNKNOWN_COUNT if all are
  char *next;
  size_t room;                        // bytes free at `next`
  Status (*make_room)(struct Sink *); // gives a multiple of 8 bytes
} Sink;

// Makes sure of room at sink->next, and gives how many bytes to write there.
Status sink_reserve(Sink *sink, size_t *size);
void sink_advance(Sink *sink, size_t size);
// For decoders, which give all their bytes: copies those that are wanted.
Status sink_put(Sink *sink, const void *bytes, size_t size);

enum { FILE_CHUNK_BYTES = 128 << 20 }; // unless input.chunk is set

struct Part;
typedef Status PartRead(const struct Part *, Cursor *, Sink *);

typedef struct Part {
  Source *source; // NULL for generated data
  PartRead *read;
  bool seeks; // `read` is cheap from any element, so threads can share the part
  Type type;
  uint64_t count;    // of values; UNKNOWN_COUNT: until the data ends
  unsigned channels; // 0 unless the file states them
  bool is_text;      // its type is ours, not the file's
  bool has_keys;     // it numbers them as they come, so no other part is read beside it
  bool stands_alone; // it is never joined with another part of its file
  bool is_last_read; // of its source, so it has to see that the rest of a stream is sound
  // If not 0, `read` holds so many elements at a time. In a part that seeks, the bands are counted
  // from each multiple of the period.
  uint64_t band, period;

  // For elements that are stored as they are.
  uint64_t start;
  bool big_endian;
  bool holds_bools;      // they are read as u8: any byte but 0 is 1
  bool fortran_order;    // and more than one axis is longer than 1
  bool ends_file;        // no byte may follow them
  PartRead *read_stored; // once `read` puts them in C order

  // The list owns these. Each may be NULL.
  char *name;         // FILE:TENSOR
  char *unread;       // why it cannot be read
  void *details;      // the format's own
  struct Part *whole; // that it is picked from
  uint64_t *lengths;  // of its `rank` axes; without them, it has one axis
  unsigned rank;
  unsigned joined; // columns of text beside its own, whose values follow that in each row
} Part;

// For a type that a file's header states.
static inline void part_set_type(Part *part, Type type) {
  part->holds_bools = type == BOOL;
  part->type = type == BOOL ? U8 : type;
}
Status part_set_shape(Part *part, const Shape *shape);
void part_shape(const Part *part, Shape *shape);
const char *part_name(const Part *part);
// NULL for a part that is no tensor.
const char *part_tensor_name(const Part *part);
static inline bool part_is_piped(const Part *part) {
  return part->source && source_is_pipe(part->source);
}
// Names it FILE:TENSOR.
Status part_set_name(Part *part, const char *tensor, size_t length);
// Gives the reason why it cannot be read, unless it has one.
PRINTF_LIKE(2) Status part_leave_unread(Part *part, const char *format, ...);
void part_free(Part *part);

typedef struct {
  Part *items;
  size_t count, capacity;
} PartList;

// Takes over what `part` owns, even if it fails.
Status part_add(PartList *list, Part part);
// A part is read unless the one in its place in `leads` is unread.
void parts_mark_last_read(PartList *parts, const PartList *leads);

// Elements `first` to `first + count` of some parts taken as one. A count of UNKNOWN_COUNT goes
// to the end; any other needs every part's.
typedef struct {
  Part *parts;
  size_t part_count;
  uint64_t first, count;
  uint64_t chunk_bytes; // that the user has chosen, or 0
} Span;

#endif
