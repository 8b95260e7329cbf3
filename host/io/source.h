// The bytes of one input file or pipe, read by position, or what a codec makes of them.
#ifndef GPUPRIM_HOST_IO_SOURCE_H
#define GPUPRIM_HOST_IO_SOURCE_H

#include "host/base/warnings.h"
#include "host/io/codecs.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/stat.h>

#define UNKNOWN_COUNT UINT64_MAX

typedef struct Source {
  struct Source *next;
  char *path;
  char *name;         // the path as valid UTF-8, or "stdin"
  int descriptor;     // -1 for a file that is opened again when it is read
  struct stat facts;  // when it was opened
  uint64_t ends_hash; // of its first and last bytes then
  atomic_bool has_grown;
  uint64_t origin; // where stdin stood
  uint64_t size;   // UNKNOWN_COUNT for a stream

  Text head;      // a pipe's first bytes, so that its format can look at them twice
  bool settled;   // the head grows no more
  uint64_t drawn; // bytes taken from a stream
  bool drained;   // its end was seen; a terminal would wait for another

  // With a codec, the bytes are made from those of `inner`, which it owns.
  const Codec *codec;
  char *encoding;
  struct Source *inner;
  struct Decoder *decoder; // while it is being read

  Warnings warnings; // from its format, which decodes on one thread at a time
} Source;

// A stream is read in order, by one thread at a time. It can start again unless it is a pipe.
static inline bool source_is_stream(const Source *source) { return source->size == UNKNOWN_COUNT; }
bool source_is_pipe(const Source *source);
// The size of the file itself; UNKNOWN_COUNT for a pipe.
uint64_t source_file_size(const Source *source);
// The most bytes that it can have.
uint64_t source_most_bytes(const Source *source);

// "-" is stdin. Close the source even if this fails.
Status source_open(Source *source, const char *path);
// From now on its bytes are those that the codec gives. A codec that it has is not added again.
// `encoding` may be NULL.
Status source_decode(Source *source, const Codec *codec, const char *encoding);
// Ends the reading of headers. A data set may have more files than a process may hold open.
void source_settle(Source *source);
// Reads the rest of a stream into its head, if that has all so far. If the whole fits in `*room`,
// it takes from that, and can be read again and again like a file.
Status source_hold(Source *source, uint64_t *room);
bool source_is_file(const Source *source, const struct stat *facts);
// Those so far, once nothing reads it.
void source_pass_warnings(const Source *source, Warnings *warnings);
void source_close(Source *source);

// What the threads that read for one reader share.
typedef struct {
  atomic_bool is_cancelled;    // reading fails once it is set
  _Atomic uint64_t file_bytes; // so far
} Watch;

// One thread's hold on a source. Start from {source}.
typedef struct Cursor {
  Source *source;
  Watch *watch; // may be NULL
  bool is_open;
  int descriptor;
  // For a member of an archive: it takes the place of cursor_read.
  Status (*read)(struct Cursor *, uint64_t at, void *bytes, size_t size, size_t *got);
} Cursor;

// Gives fewer than `size` bytes only at the end.
Status cursor_read(Cursor *cursor, uint64_t at, void *bytes, size_t size, size_t *got);
// The same, with the pool's help if that is faster.
Status cursor_read_on_threads(Cursor *cursor, uint64_t at, void *bytes, size_t size, size_t *got);
// An error that names `what` unless all the bytes are there.
Status cursor_read_all(Cursor *cursor, uint64_t at, void *bytes, size_t size, const char *what);
// Reads what is left of a compressed stream, whose checksum comes last.
Status cursor_finish(Cursor *cursor);
// An error if the file was written to since it was opened, other than at its end: what was read
// before this call is then of one version.
Status cursor_check_unchanged(Cursor *cursor);
void cursor_close(Cursor *cursor);

#endif
