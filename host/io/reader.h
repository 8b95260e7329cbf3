// Threads that read a span into a ring of buffers, which come out in order.
#ifndef GPUPRIM_HOST_IO_READER_H
#define GPUPRIM_HOST_IO_READER_H

#include "host/io/part.h"

enum { MOST_SLOTS = 64 };

typedef struct {
  char *bytes;
  size_t slot_bytes, slot_count;
} Ring;

// The sizes that suit a span: powers of two, and at least two slots.
Ring ring_for(Span span);
// The memory that it needs.
size_t ring_bytes(Ring ring);

typedef struct Reader Reader;

// A ring without bytes gets them from the heap. Stop the reader even if this fails.
Status reader_start(Reader **started, Span span, Ring ring);
// Waits for the next piece: whole elements, perhaps none. It has as many slots as are ready, up to
// an eighth of the ring, since a few large copies are faster than many small ones. `*bytes` is NULL
// at the end. The first error in the order of the data is the one reported.
Status reader_take(Reader *reader, const char **bytes, size_t *size);
// Hands back the oldest piece taken. While all slots are held, no more can come.
void reader_release(Reader *reader);
// How many bytes of files have been read so far.
uint64_t reader_file_bytes(const Reader *reader);
void reader_stop(Reader *reader);

#endif
