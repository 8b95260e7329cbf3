// Slots are numbered by tickets in the order of the data. A thread claims a task and the run of
// tickets that it will fill; if it cannot know how many, nobody claims until it is done.
#include "host/io/reader.h"

#include "host/base/pool.h"
#include "host/io/formats/format.h"

#include <pthread.h>
#include <stdlib.h>

enum {
  LEAST_SLOT_BYTES = 1 << 12,
  MOST_SLOT_BYTES = 512 << 10, // a larger ring takes longer to pin
  SMALL_SLOT_BYTES = 32 << 10, // however small the chunk is
  LEAST_THREADS = 4,           // they also wait for the disk
  MOST_THREADS = 14,
  LEAST_PIECES = 8, // in a ring
  SPARES = 2,       // buffers of a thread's own
};

typedef struct {
  pthread_cond_t freed;
  bool is_full;
  bool ends_piece;
  char *bytes;
  size_t size;
  Status status;
  char *message;
} Slot;

typedef struct {
  Sink sink; // first, so that the sink's address is the worker's
  Reader *reader;
  pthread_t thread;
  Cursor cursor;
  uint64_t ticket;
  bool has_slot;
  uint64_t spare_free_from[SPARES]; // once so many slots are released
} Worker;

struct Reader {
  Ring ring;
  char *heap;
  Worker workers[MOST_THREADS];
  size_t worker_count;
  Watch watch;

  pthread_mutex_t lock; // guards the rest
  pthread_cond_t filled, claimable;
  Span left;
  bool open_ended; // a task of unknown length is running
  uint64_t issued, taken, released;
  Slot slots[MOST_SLOTS];
};

// The memory that decoding may take.
static uint64_t room_of(Span span) {
  return MAX(span.chunk_bytes ? span.chunk_bytes : FILE_CHUNK_BYTES,
             (uint64_t)MOST_SLOTS * SMALL_SLOT_BYTES);
}

Ring ring_for(Span span) {
  uint64_t largest = 0, pieces = 0, most = MOST_SLOT_BYTES;
  while (most > SMALL_SLOT_BYTES && (MOST_SLOTS + MOST_THREADS * SPARES) * most > room_of(span))
    most /= 2;
  for (size_t i = 0; i < span.part_count; i++) {
    uint64_t bytes = MIN(span.parts[i].count, MOST_SLOTS * most) * type_size(span.parts[i].type);
    // Small parts may share a slot.
    largest = MAX(largest, bytes) + (span.parts[i].seeks && i ? bytes / MOST_SLOTS : 0);
    pieces += bytes / most + 1;
  }
  Ring ring = {.slot_bytes = LEAST_SLOT_BYTES, .slot_count = 2};
  while (ring.slot_bytes < MIN(largest, most))
    ring.slot_bytes *= 2;
  while (ring.slot_count < MIN(pieces, MOST_SLOTS))
    ring.slot_count *= 2;
  return ring;
}

static bool has_spares(Ring ring) { return ring.slot_count == MOST_SLOTS; }

size_t ring_bytes(Ring ring) {
  return (ring.slot_count + (has_spares(ring) ? MOST_THREADS * SPARES : 0)) * ring.slot_bytes;
}

static Slot *slot_of(Reader *reader, uint64_t ticket) {
  return &reader->slots[ticket % reader->ring.slot_count];
}

// While reading is the slower side, a thread fills its spares, which stay in its core's cache. Once
// it is far ahead it fills the ring, whose neighbouring slots can be copied as one.
static char *choose_buffer(Worker *worker) {
  const Reader *reader = worker->reader;
  const Ring *ring = &reader->ring;
  bool is_ahead = worker->ticket >= reader->released + ring->slot_count / 2;
  for (size_t i = 0; i < SPARES && has_spares(*ring) && !is_ahead; i++)
    if (worker->spare_free_from[i] <= reader->released) {
      worker->spare_free_from[i] = worker->ticket + 1;
      size_t spare = (size_t)(worker - reader->workers) * SPARES + i;
      return ring->bytes + (ring->slot_count + spare) * ring->slot_bytes;
    }
  return ring->bytes + worker->ticket % ring->slot_count * ring->slot_bytes;
}

static void publish(Worker *worker, Status status) {
  Reader *reader = worker->reader;
  Slot *slot = slot_of(reader, worker->ticket);
  slot->size = reader->ring.slot_bytes - worker->sink.room;
  slot->status = status;
  slot->message = status == OK ? NULL : strdup(error_message());
  pthread_mutex_lock(&reader->lock);
  slot->is_full = true;
  bool awaited = worker->ticket++ == reader->taken;
  pthread_mutex_unlock(&reader->lock);
  if (awaited)
    pthread_cond_signal(&reader->filled);
  worker->has_slot = false;
  worker->sink.room = 0;
}

static Status turn_slot(Sink *sink) {
  Worker *worker = (Worker *)sink;
  Reader *reader = worker->reader;
  if (worker->has_slot)
    publish(worker, OK);
  pthread_mutex_lock(&reader->lock);
  while (!reader->watch.is_cancelled &&
         worker->ticket >= reader->released + reader->ring.slot_count)
    pthread_cond_wait(&slot_of(reader, worker->ticket)->freed, &reader->lock);
  char *bytes = choose_buffer(worker);
  pthread_mutex_unlock(&reader->lock);
  if (reader->watch.is_cancelled)
    return FAIL(FAILED, "the reading was cancelled");
  worker->has_slot = true;
  sink->next = slot_of(reader, worker->ticket)->bytes = bytes;
  sink->room = reader->ring.slot_bytes;
  return OK;
}

static void next_part(Span *left) {
  left->parts++;
  left->part_count--;
}

// Takes so many elements of the first part off the span.
static void advance(Span *left, uint64_t count) {
  left->first += count;
  left->count -= left->count == UNKNOWN_COUNT ? 0 : count;
  if (left->first == left->parts->count) {
    left->first = 0;
    next_part(left);
  }
  if (!left->count)
    left->part_count = 0;
}

// The last end of a band that is at most `count` elements after `first`, or else the next one.
static uint64_t end_of_bands(const Part *part, uint64_t first, uint64_t count) {
  uint64_t end = first + count, start = end - end % part->period % part->band;
  return start > first ? start : MIN(start + part->band, end - end % part->period + part->period);
}

// Whether one read of the file gives both.
static bool is_followed_by(const Part *part, const Part *next) {
  return part->seeks && part->read == stored_read && next->read == stored_read &&
         next->source == part->source && next->type == part->type &&
         next->start == part->start + part->count * type_size(part->type) &&
         next->big_endian == part->big_endian && next->holds_bools == part->holds_bools;
}

// Takes the next task off the span and sets the worker's sink to it.
static const Part *claim(Worker *worker, bool *open_ended) {
  Reader *reader = worker->reader;
  Span *left = &reader->left;
  const Part *part = left->parts;
  size_t size = type_size(part->type), slot_bytes = reader->ring.slot_bytes,
         room = slot_bytes / size;
  uint64_t first = left->first, count = MIN(part->count - first, left->count);
  if (part->seeks)
    count = MIN(count, part->band ? end_of_bands(part, first, room) - first : room);
  advance(left, count);
  while (left->part_count && left->parts > part && is_followed_by(left->parts - 1, left->parts) &&
         left->parts->count <= MIN(room - count, left->count)) {
    count += left->parts->count;
    advance(left, left->parts->count);
  }
  worker->sink =
      (Sink){first * size, count == UNKNOWN_COUNT ? count : count * size, .make_room = turn_slot};
  worker->ticket = reader->issued;
  bool shares_stream = part->name && source_is_stream(part->source);
  *open_ended = reader->open_ended =
      count == UNKNOWN_COUNT || part_is_piped(part) || shares_stream || part->has_keys;
  if (!*open_ended)
    reader->issued += MAX((count * size + slot_bytes - 1) / slot_bytes, 1);
  return part;
}

// The first slot is taken only when there is something for it, so that a band is decoded meanwhile.
static void perform(Worker *worker, const Part *part) {
  if (worker->cursor.source != part->source) {
    cursor_close(&worker->cursor);
    worker->cursor.source = part->source;
  }
  bool is_last = part->is_last_read &&
                 (worker->sink.skip + worker->sink.wanted) / type_size(part->type) >= part->count;
  Status status = part->read(part, &worker->cursor, &worker->sink);
  if (status == OK && is_last)
    status = cursor_finish(&worker->cursor);
  // A change is also the likelier cause of any damage that the format found.
  Status change = part->source ? cursor_check_unchanged(&worker->cursor) : OK;
  status = change != OK ? change : status;
  if (status == OK && part->count != UNKNOWN_COUNT && worker->sink.wanted)
    status = FAIL(INVALID, "%s: it changed while being read", part_name(part));
  if (worker->has_slot || turn_slot(&worker->sink) == OK)
    publish(worker, status);
}

static void *work(void *argument) {
  Worker *worker = argument;
  Reader *reader = worker->reader;
  pthread_mutex_lock(&reader->lock);
  while (!reader->watch.is_cancelled && reader->left.part_count) {
    if (reader->open_ended) {
      pthread_cond_wait(&reader->claimable, &reader->lock);
      continue;
    }
    bool open_ended;
    const Part *part = claim(worker, &open_ended);
    pthread_mutex_unlock(&reader->lock);
    perform(worker, part);
    pthread_mutex_lock(&reader->lock);
    if (open_ended) {
      reader->issued = worker->ticket;
      reader->open_ended = false;
      pthread_cond_broadcast(&reader->claimable);
      pthread_cond_signal(&reader->filled);
    }
  }
  pthread_mutex_unlock(&reader->lock);
  cursor_close(&worker->cursor);
  return NULL;
}

Status reader_start(Reader **started, Span span, Ring ring) {
  Reader *reader = *started = calloc(1, sizeof *reader);
  if (!reader)
    return OUT_OF_MEMORY();
  // Two cores are left for the thread that takes the slots, and for the driver.
  size_t threads = MAX(pool_shares(MOST_THREADS + 2, 1), LEAST_THREADS + 2) - 2;
  threads = MIN(threads, ring_for(span).slot_count - 1);
  for (const Part *part = span.parts; part < span.parts + span.part_count; part++)
    threads = MIN(threads, room_of(span) / (part->band * type_size(part->type) + 1) + 1);
  for (; span.part_count && span.first && span.first >= span.parts->count; next_part(&span))
    span.first -= span.parts->count;
  reader->left = span;
  reader->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  reader->filled = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  reader->claimable = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  for (size_t i = 0; i < MOST_SLOTS; i++)
    reader->slots[i].freed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  if (!ring.bytes && !(ring.bytes = reader->heap = malloc(ring_bytes(ring))))
    return OUT_OF_MEMORY();
  reader->ring = ring;
  // Starting a thread takes longer than reading one slot.
  if (span.part_count == 1 && span.parts->seeks && !span.parts->band &&
      span.parts->count <= ring.slot_bytes / type_size(span.parts->type)) {
    *reader->workers = (Worker){.reader = reader, .cursor.watch = &reader->watch};
    work(reader->workers);
    return OK;
  }
  int error = 0;
  while (!error && reader->worker_count < threads) {
    Worker *worker = &reader->workers[reader->worker_count];
    *worker = (Worker){.reader = reader, .cursor.watch = &reader->watch};
    error = pthread_create(&worker->thread, NULL, work, worker);
    reader->worker_count += !error;
  }
  return reader->worker_count ? OK : FAIL(FAILED, "cannot start a thread: %s", strerror(error));
}

// A piece goes on into the next slot if that is ready, and its bytes follow without a gap.
static bool goes_on(Reader *reader, const Slot *slot, size_t size) {
  const Ring *ring = &reader->ring;
  return slot->status == OK && size < ring->slot_bytes * ring->slot_count / LEAST_PIECES &&
         reader->taken % ring->slot_count && slot[1].is_full && slot[1].status == OK &&
         slot[1].bytes == slot->bytes + slot->size;
}

Status reader_take(Reader *reader, const char **bytes, size_t *size) {
  Slot *slot = slot_of(reader, reader->taken);
  pthread_mutex_lock(&reader->lock);
  while (!slot->is_full &&
         (reader->left.part_count || reader->open_ended || reader->taken < reader->issued))
    pthread_cond_wait(&reader->filled, &reader->lock);
  *bytes = slot->is_full ? slot->bytes : NULL;
  for (*size = 0; *bytes; slot++) {
    reader->taken++;
    *size += slot->size;
    slot->is_full = false;
    if ((slot->ends_piece = !goes_on(reader, slot, *size)))
      break;
  }
  pthread_mutex_unlock(&reader->lock);
  if (!*bytes || slot->status == OK)
    return OK;
  return slot->message ? FAIL(slot->status, "%s", slot->message) : OUT_OF_MEMORY();
}

void reader_release(Reader *reader) {
  pthread_mutex_lock(&reader->lock);
  uint64_t ticket = reader->released;
  while (reader->released < reader->taken && !slot_of(reader, reader->released++)->ends_piece)
    continue;
  uint64_t end = reader->released;
  pthread_mutex_unlock(&reader->lock);
  for (; ticket < end; ticket++)
    pthread_cond_broadcast(&slot_of(reader, ticket)->freed);
}

uint64_t reader_file_bytes(const Reader *reader) { return reader->watch.file_bytes; }

void reader_stop(Reader *reader) {
  if (!reader)
    return;
  pthread_mutex_lock(&reader->lock);
  reader->watch.is_cancelled = true;
  pthread_mutex_unlock(&reader->lock);
  pthread_cond_broadcast(&reader->claimable);
  for (size_t i = 0; i < MOST_SLOTS; i++)
    pthread_cond_broadcast(&reader->slots[i].freed);
  for (size_t i = 0; i < reader->worker_count; i++)
    pthread_join(reader->workers[i].thread, NULL);
  for (size_t i = 0; i < MOST_SLOTS; i++)
    free(reader->slots[i].message);
  free(reader->heap);
  free(reader);
}
