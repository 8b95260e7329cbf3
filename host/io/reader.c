// Slots are numbered by tickets in the order of the data. A thread claims a task and the run of
// tickets that it will fill; if it cannot know how many, nobody claims until it is done.
#include "host/io/reader.h"

#include "host/base/pool.h"

#include <pthread.h>
#include <stdlib.h>

enum {
  LEAST_SLOT_BYTES = 1 << 12,
  MOST_SLOT_BYTES = 512 << 10, // a larger ring takes longer to pin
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
  atomic_bool stopping;

  pthread_mutex_t lock; // guards the rest
  pthread_cond_t filled, claimable;
  Span left;
  bool open_ended; // a task of unknown length is running
  uint64_t issued, taken, released;
  Slot slots[MOST_SLOTS];
};

Ring ring_for(Span span) {
  uint64_t largest = 0, pieces = 0;
  for (size_t i = 0; i < span.part_count; i++) {
    uint64_t count = MIN(span.parts[i].count, (uint64_t)MOST_SLOTS * MOST_SLOT_BYTES);
    uint64_t bytes = count * type_size(span.parts[i].type);
    largest = MAX(largest, bytes);
    pieces += bytes / MOST_SLOT_BYTES + 1;
  }
  Ring ring = {.slot_bytes = LEAST_SLOT_BYTES, .slot_count = 2};
  while (ring.slot_bytes < MIN(largest, MOST_SLOT_BYTES))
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
  while (!reader->stopping && worker->ticket >= reader->released + reader->ring.slot_count)
    pthread_cond_wait(&slot_of(reader, worker->ticket)->freed, &reader->lock);
  char *bytes = choose_buffer(worker);
  pthread_mutex_unlock(&reader->lock);
  if (reader->stopping)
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

// Takes the next task off the span and sets the worker's sink to it.
static const Part *claim(Worker *worker, bool *open_ended) {
  Reader *reader = worker->reader;
  Span *left = &reader->left;
  const Part *part = left->parts;
  size_t size = type_size(part->type), slot_bytes = reader->ring.slot_bytes;
  uint64_t count = MIN(part->count - left->first, left->count);
  if (part->seeks)
    count = MIN(count, slot_bytes / size);
  worker->sink = (Sink){left->first * size, count == UNKNOWN_COUNT ? count : count * size,
                        .make_room = turn_slot};
  worker->ticket = reader->issued;
  *open_ended = reader->open_ended = count == UNKNOWN_COUNT || part_is_piped(part);
  if (!*open_ended)
    reader->issued += MAX((count * size + slot_bytes - 1) / slot_bytes, 1);

  left->first += count;
  left->count -= left->count == UNKNOWN_COUNT ? 0 : count;
  if (left->first == part->count) {
    left->first = 0;
    next_part(left);
  }
  if (!left->count)
    left->part_count = 0;
  return part;
}

static void perform(Worker *worker, const Part *part) {
  if (worker->cursor.source != part->source) {
    cursor_close(&worker->cursor);
    worker->cursor.source = part->source;
  }
  Status status = turn_slot(&worker->sink);
  if (status == OK)
    status = part->read(part, &worker->cursor, &worker->sink);
  // A change is also the likelier cause of any damage that the format found.
  Status change = part->source ? cursor_check_unchanged(&worker->cursor) : OK;
  status = change != OK ? change : status;
  if (status == OK && part->count != UNKNOWN_COUNT && worker->sink.wanted)
    status = FAIL(INVALID, "%s: it changed while being read", part_name(part));
  if (worker->has_slot)
    publish(worker, status);
}

static void *work(void *argument) {
  Worker *worker = argument;
  Reader *reader = worker->reader;
  pthread_mutex_lock(&reader->lock);
  while (!reader->stopping && reader->left.part_count) {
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
  int error = 0;
  while (!error && reader->worker_count < threads) {
    Worker *worker = &reader->workers[reader->worker_count];
    *worker = (Worker){.reader = reader, .cursor.cancelled = &reader->stopping};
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

void reader_stop(Reader *reader) {
  if (!reader)
    return;
  pthread_mutex_lock(&reader->lock);
  reader->stopping = true;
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
