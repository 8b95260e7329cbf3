#include "host/io/source.h"

#include "host/base/pool.h"
#include "host/io/decoder.h"
#include "host/io/handles.h"
#include "runtime/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { PIPE_BYTES = 1 << 20, PATIENCE_MS = 100, PSEUDO_FILE_SIZE = 4096, LARGEST_PSEUDO = 1 << 28 };
enum { BYTES_WORTH_A_THREAD = 256 << 10 };
enum { HASHED_BYTES = 2048 }; // at each end of a file

static Status cannot_read(const Source *source, int error) {
  bool machine = error == EIO || error == ENOMEM || error == EMFILE || error == ENFILE;
  return FAIL(machine ? FAILED : INVALID, "%s: cannot read the input: %s", source->name,
              strerror(error));
}

static Status find_size(Source *source, const struct stat *facts, bool is_stdin) {
  bool is_regular = S_ISREG(facts->st_mode);
  // Files under /proc and /sys have no blocks, and sizes that say nothing of their content.
  bool is_pseudo = is_regular && !facts->st_blocks && facts->st_size <= PSEUDO_FILE_SIZE;
  if (is_pseudo && !is_stdin) {
    int error = file_read(source->path, LARGEST_PSEUDO, &source->head);
    source->size = source->head.size;
    return error ? cannot_read(source, error) : OK;
  }
  if (is_pseudo || !(is_regular || S_ISBLK(facts->st_mode))) {
    fcntl(source->descriptor, F_SETPIPE_SZ, PIPE_BYTES); // only for speed, so it may fail
    source->size = UNKNOWN_COUNT;
    return OK;
  }
  off_t at = lseek(source->descriptor, 0, SEEK_CUR), end = lseek(source->descriptor, 0, SEEK_END);
  if (at < 0 || end < 0)
    return cannot_read(source, errno);
  source->origin = (uint64_t)at;
  source->size = (uint64_t)MAX(end - at, 0);
  return OK;
}

// Pipes, devices and the files of /proc have no times that tell of their content.
static bool can_show_change(const Source *source) {
  return S_ISREG(source->facts.st_mode) && !source_is_stream(source) &&
         source->head.size < source->size;
}

static Status hash_ends(Cursor *cursor, uint64_t *hash) {
  char ends[2 * HASHED_BYTES];
  size_t size = MIN(cursor->source->size, HASHED_BYTES);
  TRY(cursor_read_all(cursor, 0, ends, size, "its start"));
  TRY(cursor_read_all(cursor, cursor->source->size - size, ends + size, size, "its end"));
  *hash = XXH3_64bits(ends, 2 * size);
  return OK;
}

Status source_open(Source *source, const char *path) {
  bool is_stdin = strcmp(path, "-") == 0;
  *source = (Source){
      .path = strdup(path), .name = utf8_copy(is_stdin ? "stdin" : path), .descriptor = -1};
  if (!source->path || !source->name)
    return OUT_OF_MEMORY();
  source->descriptor =
      is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
  const struct stat *facts = &source->facts;
  if (source->descriptor < 0 || fstat(source->descriptor, &source->facts) != 0)
    return cannot_read(source, errno);
  if (S_ISDIR(facts->st_mode))
    return cannot_read(source, EISDIR);
  TRY(find_size(source, facts, is_stdin));
  if (!can_show_change(source))
    return OK;
  // A second write within one tick of the clock would leave the file's times as they are.
  if (file_time(facts->st_ctim) == file_clock())
    file_clock_next();
  return hash_ends(&(Cursor){.source = source}, &source->ends_hash);
}

bool source_is_pipe(const Source *source) {
  return source_is_stream(source) && (!source->inner || source_is_pipe(source->inner));
}

uint64_t source_file_size(const Source *source) {
  return source->inner && source_is_stream(source) ? source_file_size(source->inner) : source->size;
}

uint64_t source_most_bytes(const Source *source) {
  uint64_t most;
  if (!source->inner || !source_is_stream(source))
    return source->size;
  return __builtin_mul_overflow(source_most_bytes(source->inner), source->codec->best_ratio, &most)
             ? UNKNOWN_COUNT
             : most;
}

static bool has_codec(const Source *source, const Codec *codec) {
  return source->codec == codec || (source->inner && has_codec(source->inner, codec));
}

Status source_decode(Source *source, const Codec *codec, const char *encoding) {
  if (has_codec(source, codec))
    return OK;
  Source *inner = malloc(sizeof *inner);
  if (!inner)
    return OUT_OF_MEMORY();
  *inner = *source;
  inner->settled = true;
  *source = (Source){inner->next,         strdup(inner->path),
                     strdup(inner->name), -1,
                     inner->facts,        .size = UNKNOWN_COUNT,
                     .codec = codec,      .encoding = strdup(encoding ? encoding : ""),
                     .inner = inner};
  return source->path && source->name && source->encoding ? OK : OUT_OF_MEMORY();
}

static void start_again(Source *source) {
  decoder_close(source);
  text_free(&source->head);
  source->drawn = 0;
  source->drained = false;
}

void source_settle(Source *source) {
  source->settled = true;
  if (source_is_pipe(source))
    return;
  if (source_is_stream(source))
    start_again(source);
  if (source->inner) {
    source_settle(source->inner);
  } else if (strcmp(source->path, "-") != 0) {
    close(source->descriptor);
    source->descriptor = -1;
  }
}

bool source_is_file(const Source *source, const struct stat *facts) {
  return source->facts.st_dev == facts->st_dev && source->facts.st_ino == facts->st_ino;
}

void source_pass_warnings(const Source *source, Warnings *warnings) {
  warnings_add_all(warnings, &source->warnings);
  if (source->inner)
    source_pass_warnings(source->inner, warnings);
  if (source->has_grown)
    warn(warnings, "%s: it grew while being read, and only its first %" PRIu64 " bytes count",
         source->name, source->size);
}

void source_close(Source *source) {
  handles_close(source);
  decoder_close(source);
  if (source->inner)
    source_close(source->inner);
  free(source->inner);
  free(source->encoding);
  if (source->descriptor >= 0)
    close(source->descriptor);
  text_free(&source->head);
  warnings_free(&source->warnings);
  free(source->path);
  free(source->name);
}

static Status check_wanted(const Cursor *cursor) {
  return cursor->watch && cursor->watch->is_cancelled ? FAIL(FAILED, "the reading was cancelled")
                                                      : OK;
}

static Status reopen(Cursor *cursor) {
  struct stat facts;
  cursor->descriptor = open(cursor->source->path, O_RDONLY | O_CLOEXEC);
  cursor->is_open = cursor->descriptor >= 0;
  if (!cursor->is_open || fstat(cursor->descriptor, &facts) != 0)
    return cannot_read(cursor->source, errno);
  if (!source_is_file(cursor->source, &facts))
    return FAIL(INVALID, "%s: it was replaced while being read", cursor->source->name);
  return OK;
}

static Status read_file(Cursor *cursor, uint64_t at, char *bytes, size_t size, size_t *got) {
  const Source *source = cursor->source;
  if (source->descriptor < 0 && !cursor->is_open)
    TRY(reopen(cursor));
  TRY(check_wanted(cursor));
  while (*got < size) {
    ssize_t step = pread(cursor->is_open ? cursor->descriptor : source->descriptor, bytes + *got,
                         size - *got, (off_t)(source->origin + at + *got));
    if (step == 0)
      return FAIL(INVALID, "%s: it was cut short while being read: byte %" PRIu64 " is gone",
                  source->name, at + *got);
    if (step < 0 && errno != EINTR)
      return cannot_read(source, errno);
    *got += (size_t)MAX(step, 0);
  }
  if (cursor->watch)
    cursor->watch->file_bytes += size;
  return OK;
}

// Waits in steps, so that a silent writer cannot hold up a run that has failed.
static Status read_pipe(Cursor *cursor, char *bytes, size_t size, size_t *got) {
  const Source *source = cursor->source;
  for (;;) {
    int ready = poll(&(struct pollfd){source->descriptor, POLLIN, 0}, 1, PATIENCE_MS);
    ssize_t step = ready > 0 ? read(source->descriptor, bytes, size) : -1;
    if (step >= 0) {
      *got = (size_t)step;
      return OK;
    }
    if (ready != 0 && errno != EINTR && errno != EAGAIN)
      return cannot_read(source, errno);
    TRY(check_wanted(cursor));
  }
}

static Status draw(Cursor *cursor, char *bytes, size_t size, bool keeps, size_t *got) {
  Source *source = cursor->source;
  *got = 0;
  if (source->drained)
    return OK;
  TRY(check_wanted(cursor));
  TRY((source->codec ? decoder_draw : read_pipe)(cursor, bytes, size, got));
  source->drawn += *got;
  source->drained = !*got;
  if (keeps)
    text_append(&source->head, bytes, *got);
  return text_check(&source->head);
}

Status source_hold(Source *source, uint64_t *room) {
  if (!source_is_pipe(source))
    start_again(source);
  if (source->drawn != source->head.size)
    return OK;
  char bytes[1 << 16];
  while (!source->drained && source->drawn <= *room)
    TRY(draw(&(Cursor){.source = source}, bytes, sizeof bytes, true, &(size_t){0}));
  if (source->drawn <= *room)
    *room -= source->size = source->drawn;
  return OK;
}

static Status read_stream(Cursor *cursor, uint64_t at, char *bytes, size_t size, size_t *got) {
  Source *source = cursor->source;
  bool is_pipe = source_is_pipe(source), keeps = is_pipe && !source->settled;
  if (*got < size && at + *got < source->drawn) {
    if (is_pipe)
      return FAIL(INVALID, "%s: a pipe cannot be read twice", source->name);
    start_again(source);
  }
  size_t step = 1;
  for (char skipped[1 << 16]; step && source->drawn < at;)
    TRY(draw(cursor, skipped, MIN(at - source->drawn, sizeof skipped), keeps, &step));
  for (; step && *got < size; *got += step)
    TRY(draw(cursor, bytes + *got, size - *got, keeps, &step));
  return OK;
}

Status cursor_finish(Cursor *cursor) {
  return cursor->source->codec && source_is_stream(cursor->source)
             ? read_stream(cursor, UNKNOWN_COUNT, NULL, 0, &(size_t){0})
             : OK;
}

Status cursor_read(Cursor *cursor, uint64_t at, void *bytes, size_t size, size_t *got) {
  const Source *source = cursor->source;
  if (cursor->read)
    return cursor->read(cursor, at, bytes, size, got);
  size = at < source->size ? MIN(size, source->size - at) : 0;
  *got = at < source->head.size ? MIN(size, source->head.size - at) : 0;
  if (*got)
    memcpy(bytes, source->head.data + at, *got);
  if (source_is_stream(source))
    return read_stream(cursor, at, bytes, size, got);
  return *got < size ? read_file(cursor, at, bytes, size, got) : OK;
}

typedef struct {
  Cursor *cursor; // it is open, so reading does not change it
  uint64_t at;
  char *bytes;
} SharedRead;

static Status read_share(void *context, size_t share, uint64_t begin, uint64_t end) {
  (void)share;
  const SharedRead *read = context;
  return cursor_read(read->cursor, read->at + begin, read->bytes + begin, end - begin,
                     &(size_t){0});
}

Status cursor_read_on_threads(Cursor *cursor, uint64_t at, void *bytes, size_t size, size_t *got) {
  const Source *source = cursor->source;
  if (source_is_stream(source) || at >= source->size ||
      (source->descriptor < 0 && !cursor->is_open))
    return cursor_read(cursor, at, bytes, size, got);
  *got = MIN(size, source->size - at);
  return pool_run(pool_shares(*got, BYTES_WORTH_A_THREAD), *got, read_share,
                  &(SharedRead){cursor, at, bytes});
}

Status cursor_read_all(Cursor *cursor, uint64_t at, void *bytes, size_t size, const char *what) {
  size_t got;
  TRY(cursor_read(cursor, at, bytes, size, &got));
  if (got < size)
    return FAIL(INVALID, "%s: cut short at byte %" PRIu64 ", inside %s", cursor->source->name,
                at + got, what);
  return OK;
}

// A writer can set the time of modification back, but not the time of change. That also moves
// with a new mode, owner or link.
static bool was_written(const struct stat *then, const struct stat *now) {
  return then->st_size != now->st_size || file_time(then->st_mtim) != file_time(now->st_mtim) ||
         (file_time(then->st_ctim) != file_time(now->st_ctim) && then->st_mode == now->st_mode &&
          then->st_nlink == now->st_nlink && then->st_uid == now->st_uid &&
          then->st_gid == now->st_gid);
}

Status cursor_check_unchanged(Cursor *cursor) {
  Source *source = cursor->source;
  int descriptor = cursor->is_open ? cursor->descriptor : source->descriptor;
  struct stat now;
  if (source->codec)
    return decoder_check_unchanged(source);
  if (descriptor < 0 || !can_show_change(source))
    return OK;
  if (fstat(descriptor, &now) != 0)
    return cannot_read(source, errno);
  if (!was_written(&source->facts, &now))
    return OK;
  // A log or a capture that is still being recorded keeps the bytes that it had.
  uint64_t hash = ~source->ends_hash;
  if (now.st_size > source->facts.st_size)
    TRY(hash_ends(cursor, &hash));
  if (hash != source->ends_hash)
    return FAIL(INVALID, "%s: it was %s while being read: run again once its writer is done",
                source->name, now.st_size < source->facts.st_size ? "cut short" : "changed");
  source->has_grown = true;
  return OK;
}

void cursor_close(Cursor *cursor) {
  if (cursor->is_open)
    close(cursor->descriptor);
  cursor->is_open = false;
}
