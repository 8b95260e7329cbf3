// Slots are numbered by tickets in the order of the data. A thread claims a task and the run of
// tickets that it will fill; if it cannot know how many, nobody claims until it is done.
#include "host/io/reader.h"

#include "host/parallel.h"

#include <pthread.h>
#include <stdlib.h>

enum {
  LEAST_SLOT_BYTES = 1 << 12,
  MOST_SLOT_BYTES = 512 << 10, // a larger ring takes longer to pin
  LEAST_THREADS = 4,           // they also wait for the disk
  MOST_THREADS = 14,
};

typedef struct {
  pthread_cond_t freed;
  bool is_full;
  size_t size;
  Status status;
  char *message;
} Slot;

typedef struct {
  Sink sink; // first, so that the sink's address is the worker's
  Reader *reader;
  pthread_t thread;
  Tap tap;
  uint64_t ticket;
  bool has_slot;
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
  for (size_t i = 0; i < span.segment_count; i++) {
    uint64_t count = MIN(span.segments[i].count, (uint64_t)MOST_SLOTS * MOST_SLOT_BYTES);
    uint64_t bytes = count * type_size(span.segments[i].type);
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

static Slot *slot_of(Reader *reader, uint64_t ticket) {
  return &reader->slots[ticket % reader->ring.slot_count];
}

static char *bytes_of(const Reader *reader, uint64_t ticket) {
  return reader->ring.bytes + ticket % reader->ring.slot_count * reader->ring.slot_bytes;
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
  pthread_mutex_unlock(&reader->lock);
  if (reader->stopping)
    return FAIL(FAILED, "the reading was cancelled");
  worker->has_slot = true;
  sink->next = bytes_of(reader, worker->ticket);
  sink->room = reader->ring.slot_bytes;
  return OK;
}

static void next_segment(Span *left) {
  left->segments++;
  left->segment_count--;
}

// Takes the next task off the span and sets the worker's sink to it.
static const Segment *claim(Worker *worker, bool *open_ended) {
  Reader *reader = worker->reader;
  Span *left = &reader->left;
  const Segment *segment = left->segments;
  size_t size = type_size(segment->type), slot_bytes = reader->ring.slot_bytes;
  uint64_t count = MIN(segment->count - left->first, left->count);
  if (segment->seeks)
    count = MIN(count, slot_bytes / size);
  worker->sink = (Sink){left->first * size, count == UNKNOWN_COUNT ? count : count * size,
                        .make_room = turn_slot};
  worker->ticket = reader->issued;
  *open_ended = reader->open_ended = count == UNKNOWN_COUNT || segment_is_piped(segment);
  if (!*open_ended)
    reader->issued += MAX((count * size + slot_bytes - 1) / slot_bytes, 1);

  left->first += count;
  left->count -= left->count == UNKNOWN_COUNT ? 0 : count;
  if (left->first == segment->count) {
    left->first = 0;
    next_segment(left);
  }
  if (!left->count)
    left->segment_count = 0;
  return segment;
}

static void perform(Worker *worker, const Segment *segment) {
  if (worker->tap.source != segment->source) {
    tap_close(&worker->tap);
    worker->tap.source = segment->source;
  }
  Status status = turn_slot(&worker->sink);
  if (status == OK)
    status = segment->read(segment, &worker->tap, &worker->sink);
  if (status == OK && segment->count != UNKNOWN_COUNT && worker->sink.wanted)
    status = FAIL(INVALID, "%s: it changed while being read", segment_name(segment));
  if (worker->has_slot)
    publish(worker, status);
}

static void *work(void *argument) {
  Worker *worker = argument;
  Reader *reader = worker->reader;
  pthread_mutex_lock(&reader->lock);
  while (!reader->stopping && reader->left.segment_count) {
    if (reader->open_ended) {
      pthread_cond_wait(&reader->claimable, &reader->lock);
      continue;
    }
    bool open_ended;
    const Segment *segment = claim(worker, &open_ended);
    pthread_mutex_unlock(&reader->lock);
    perform(worker, segment);
    pthread_mutex_lock(&reader->lock);
    if (open_ended) {
      reader->issued = worker->ticket;
      reader->open_ended = false;
      pthread_cond_broadcast(&reader->claimable);
      pthread_cond_signal(&reader->filled);
    }
  }
  pthread_mutex_unlock(&reader->lock);
  tap_close(&worker->tap);
  return NULL;
}

Status reader_start(Reader **started, Span span, Ring ring) {
  Reader *reader = *started = calloc(1, sizeof *reader);
  if (!reader)
    return OUT_OF_MEMORY();
  // Two cores are left for the thread that takes the slots, and for the driver.
  size_t threads = MAX(parallel_parts(MOST_THREADS + 2, 1), LEAST_THREADS + 2) - 2;
  threads = MIN(threads, ring_for(span).slot_count - 1);
  for (; span.segment_count && span.first && span.first >= span.segments->count;
       next_segment(&span))
    span.first -= span.segments->count;
  reader->left = span;
  reader->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  reader->filled = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  reader->claimable = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  for (size_t i = 0; i < MOST_SLOTS; i++)
    reader->slots[i].freed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  if (!ring.bytes && !(ring.bytes = reader->heap = malloc(ring.slot_count * ring.slot_bytes)))
    return OUT_OF_MEMORY();
  reader->ring = ring;
  int error = 0;
  while (!error && reader->worker_count < threads) {
    Worker *worker = &reader->workers[reader->worker_count];
    *worker = (Worker){.reader = reader, .tap.cancelled = &reader->stopping};
    error = pthread_create(&worker->thread, NULL, work, worker);
    reader->worker_count += !error;
  }
  return reader->worker_count ? OK : FAIL(FAILED, "cannot start a thread: %s", strerror(error));
}

Status reader_take(Reader *reader, const char **bytes, size_t *size) {
  Slot *slot = slot_of(reader, reader->taken);
  pthread_mutex_lock(&reader->lock);
  while (!slot->is_full &&
         (reader->left.segment_count || reader->open_ended || reader->taken < reader->issued))
    pthread_cond_wait(&reader->filled, &reader->lock);
  *bytes = slot->is_full ? bytes_of(reader, reader->taken++) : NULL;
  slot->is_full = false;
  pthread_mutex_unlock(&reader->lock);
  *size = *bytes ? slot->size : 0;
  if (!*bytes || slot->status == OK)
    return OK;
  return slot->message ? FAIL(slot->status, "%s", slot->message) : OUT_OF_MEMORY();
}

void reader_release(Reader *reader) {
  pthread_mutex_lock(&reader->lock);
  Slot *slot = slot_of(reader, reader->released++);
  pthread_mutex_unlock(&reader->lock);
  pthread_cond_broadcast(&slot->freed);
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
