#include "host/io/segment.h"

#include "host/io/npy.h"
#include "runtime/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static Status cannot_read(const Segment *segment, int error) {
  bool machine = error == EIO || error == ENOMEM || error == EMFILE || error == ENFILE;
  return FAIL(machine ? FAILED : INVALID, "%s: cannot read the input: %s", segment->name,
              strerror(error));
}

static void release_descriptor(Segment *segment) {
  if (segment->descriptor >= 0)
    close(segment->descriptor);
  segment->descriptor = -1;
}

Status segment_open(Segment *segment, const char *path) {
  bool is_stdin = strcmp(path, "-") == 0;
  *segment = (Segment){.name = strdup(is_stdin ? "stdin" : path), .descriptor = -1};
  if (!segment->name)
    return OUT_OF_MEMORY();
  segment->descriptor =
      is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
  struct stat facts;
  if (segment->descriptor < 0 || fstat(segment->descriptor, &facts) != 0)
    return cannot_read(segment, errno);
  if (S_ISDIR(facts.st_mode))
    return cannot_read(segment, EISDIR);
  // Files under /proc and /sys have no blocks, and sizes that say nothing of their content.
  bool sized = S_ISREG(facts.st_mode) && (facts.st_blocks || facts.st_size > 4096);
  off_t at = lseek(segment->descriptor, 0, SEEK_CUR);
  segment->is_stream = !sized || at < 0 || at > facts.st_size;
  segment->reopens = S_ISREG(facts.st_mode) && !is_stdin;
  segment->start = at > 0 ? (uint64_t)at : 0;
  segment->size = segment->is_stream ? 0 : (uint64_t)(facts.st_size - at);
  return OK;
}

static Status read_bytes(const Segment *segment, void *bytes, size_t size, size_t *got) {
  int error = read_fully(segment->descriptor, bytes, size, got);
  return error ? cannot_read(segment, error) : OK;
}

Status segment_take_header(Segment *segment, void *bytes, uint64_t size, const char *what) {
  bool whole = segment->is_stream || size <= segment->size;
  char skipped[1 << 14];
  for (uint64_t left = bytes || segment->is_stream ? size : 0; whole && left;) {
    size_t wanted = bytes ? left : MIN(left, sizeof skipped), got;
    TRY(read_bytes(segment, bytes ? bytes : skipped, wanted, &got));
    whole = got == wanted;
    left -= got;
  }
  if (!whole)
    return FAIL(INVALID, "%s: the file ends inside %s", segment->name, what);
  segment->start += size;
  segment->size -= segment->is_stream ? 0 : size;
  return OK;
}

static Status check_length(const Segment *segment, uint64_t bytes) {
  size_t size = type_size(segment->type);
  if (segment->count == UNKNOWN_COUNT && bytes % size)
    return FAIL(INVALID,
                "%s: %" PRIu64 " bytes are left over after %" PRIu64
                " elements of %s: check input.type and input.offset",
                segment->name, bytes % size, bytes / size, type_name(segment->type));
  if (segment->count != UNKNOWN_COUNT && bytes < segment->count * size)
    return FAIL(INVALID,
                "%s: cut short: it should hold %" PRIu64 " bytes of data, but has %" PRIu64,
                segment->name, segment->count * size, bytes);
  if (segment->count != UNKNOWN_COUNT && bytes > segment->count * size)
    return FAIL(INVALID, "%s: bytes are left over after the %" PRIu64 " elements it should hold",
                segment->name, segment->count);
  return OK;
}

Status segment_settle(Segment *segment) {
  if (!segment->is_stream) {
    TRY(check_length(segment, segment->size));
    segment->count = segment->size / type_size(segment->type);
  }
  // A data set may have more files than a process may hold open.
  if (segment->reopens)
    release_descriptor(segment);
  return OK;
}

static Status seek_start(Segment *segment) {
  if (segment->descriptor < 0)
    segment->descriptor = open(segment->name, O_RDONLY | O_CLOEXEC);
  if (segment->descriptor < 0 || lseek(segment->descriptor, (off_t)segment->start, SEEK_SET) < 0)
    return cannot_read(segment, errno);
  return OK;
}

static void swap_bytes(Type type, void *elements, uint64_t count) {
  for (uint64_t i = 0; i < count; i++)
    set_bits_at(type, elements, i,
                __builtin_bswap64(bits_at(type, elements, i)) >> (64 - 8 * type_size(type)));
}

// `bytes` have come in all. A stream's header may have promised fewer than follow.
static Status end_reading(Segment *segment, uint64_t bytes) {
  char more;
  size_t got = 0;
  if (segment->is_stream && segment->count != UNKNOWN_COUNT)
    TRY(read_bytes(segment, &more, 1, &got));
  segment->ended = true;
  if (segment->reopens)
    release_descriptor(segment);
  return check_length(segment, bytes + got);
}

Status segment_read(Segment *segment, void *elements, uint64_t capacity, uint64_t *got) {
  *got = 0;
  if (segment->done == 0 && (segment->reopens || !segment->is_stream))
    TRY(seek_start(segment));
  size_t size = type_size(segment->type), bytes;
  size_t wanted = MIN(capacity, segment->count - segment->done) * size;
  TRY(read_bytes(segment, elements, wanted, &bytes));
  if (segment->guessed_raw && segment->done == 0 && npy_begins(elements, bytes))
    return FAIL(INVALID,
                "%s: it begins like a NumPy file: set input.format to npy, or to raw to "
                "take its header as data",
                segment->name);
  *got = bytes / size;
  segment->done += *got;
  if (segment->big_endian)
    swap_bytes(segment->type, elements, *got);
  if (bytes < wanted || segment->done == segment->count)
    return end_reading(segment, segment->done * size + bytes % size);
  return OK;
}

Status segment_check_rereadable(const Segment *segment) {
  if (segment->is_stream && !segment->reopens)
    return FAIL(INVALID, "%s: a pipe cannot be read twice", segment->name);
  return OK;
}

Status segment_rewind(Segment *segment) {
  if (segment->done || segment->ended)
    TRY(segment_check_rereadable(segment));
  segment->done = 0;
  segment->ended = false;
  return OK;
}

void segment_close(Segment *segment) {
  release_descriptor(segment);
  free(segment->name);
}
