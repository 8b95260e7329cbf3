#include "host/io/feed.h"

#include <stdlib.h>

enum {
  CPU_CHUNK_BYTES = 16 << 20,
  FILE_CHUNK_BYTES = 128 << 20,
  GENERATED_CHUNK_BYTES = 1 << 30,
};

static const Device *device_of(const Feed *feed) {
  return feed->launcher ? feed->launcher->device : NULL;
}

static size_t element_bytes(const Feed *feed) {
  return type_size(feed->delivery.span.segments->type);
}

// Two blocks share the chunk while one is copied to and the other worked on.
static uint64_t block_capacity(const Feed *feed) {
  const Delivery *delivery = &feed->delivery;
  uint64_t count = delivery->span.count, bytes = !feed->launcher  ? CPU_CHUNK_BYTES
                                                 : feed->generate ? GENERATED_CHUNK_BYTES
                                                                  : FILE_CHUNK_BYTES;
  if (delivery->keeps_all && count != UNKNOWN_COUNT)
    bytes = UINT64_MAX;
  uint64_t capacity = (delivery->chunk_bytes ? delivery->chunk_bytes : bytes) / element_bytes(feed);
  if (feed->launcher && !feed->generate && !delivery->keeps_all && count > capacity)
    capacity /= 2;
  return MAX(MIN(capacity, count), 1);
}

static Status free_blocks(Feed *feed, Block **link, Status so_far) {
  for (Block *block; (block = *link); free(block)) {
    *link = block->next;
    so_far = memory_free(device_of(feed), block->elements, so_far);
  }
  return so_far;
}

static Status free_pinned(Feed *feed, Status so_far) {
  char *bytes = feed->pinned.bytes;
  feed->pinned = (Ring){0};
  return bytes ? CUDA_FINALLY(so_far, MemFreeHost, bytes) : so_far;
}

static Status need_event(CUevent *event) {
  return *event ? OK : CUDA(EventCreate, event, CU_EVENT_DISABLE_TIMING);
}

static Status prepare_copies(Feed *feed, Ring *ring) {
  ring->slot_bytes = MAX(ring->slot_bytes, feed->pinned.slot_bytes);
  ring->slot_count = MAX(ring->slot_count, feed->pinned.slot_count);
  size_t bytes = ring_bytes(*ring);
  if (bytes > ring_bytes(feed->pinned)) {
    void *memory;
    TRY(free_pinned(feed, OK));
    TRY(CUDA(MemHostAlloc, &memory, bytes, 0));
    feed->pinned = (Ring){memory, ring->slot_bytes, ring->slot_count};
  }
  *ring = feed->pinned;
  feed->most_held = MIN(ring->slot_count / 2, MOST_COPIES);
  for (size_t i = 0; i < feed->most_held; i++)
    TRY(need_event(&feed->copied[i]));
  TRY(need_event(&feed->handover));
  if (!feed->copy_stream)
    TRY(CUDA(StreamCreate, &feed->copy_stream, CU_STREAM_NON_BLOCKING));
  return OK;
}

// Waits until nothing uses the slots or the blocks.
static Status end_pass(Feed *feed, Status so_far) {
  if (feed->copy_stream)
    so_far = CUDA_FINALLY(so_far, StreamSynchronize, feed->copy_stream);
  if (feed->launcher && feed->blocks)
    so_far = CUDA_FINALLY(so_far, StreamSynchronize, feed->launcher->stream);
  reader_stop(feed->reader);
  feed->reader = NULL;
  return so_far;
}

Status feed_start(Feed *feed, Delivery delivery) {
  if (feed->delivery.step)
    TRY(end_pass(feed, OK));
  const Segment *first = delivery.span.segments;
  feed->delivery = delivery;
  feed->generate = NULL;
  feed->link = &feed->blocks;
  feed->done = feed->taken = feed->released = feed->piece_bytes = 0;
  feed->ended = false;
  feed->most_held = 1;
  if (feed->launcher && !first->source)
    TRY(launcher_helper(feed->launcher, "generate", first->type, &feed->generate));
  feed->capacity = block_capacity(feed);
  if (feed->capacity * element_bytes(feed) > feed->block_bytes) {
    feed->block_bytes = feed->capacity * element_bytes(feed);
    TRY(free_blocks(feed, &feed->blocks, OK));
  }
  if (feed->generate && !delivery.judge)
    return OK;
  Ring ring = ring_for(delivery.span);
  if (feed->launcher && !feed->generate)
    TRY(prepare_copies(feed, &ring));
  return reader_start(&feed->reader, delivery.span, ring);
}

static bool copies(const Feed *feed) { return feed->launcher && !feed->generate; }

// The judge gets the elements in two uneven parts, so that on the CPU backend too it works
// differently from what it checks.
static Status judge_piece(const Feed *feed) {
  const Delivery *delivery = &feed->delivery;
  uint64_t count = feed->piece_bytes / element_bytes(feed), head = count / 3;
  TRY(delivery->step(delivery->judge, feed->piece, head, NULL));
  return delivery->step(delivery->judge, feed->piece + head * element_bytes(feed), count - head,
                        NULL);
}

// A piece goes back to the reader once its copy has run.
static Status take_piece(Feed *feed) {
  if (feed->taken && copies(feed))
    TRY(CUDA(EventRecord, feed->copied[(feed->taken - 1) % feed->most_held], feed->copy_stream));
  if (feed->taken - feed->released == feed->most_held) {
    if (copies(feed))
      TRY(CUDA(EventSynchronize, feed->copied[feed->released % feed->most_held]));
    reader_release(feed->reader);
    feed->released++;
  }
  TRY(reader_take(feed->reader, &feed->piece, &feed->piece_bytes));
  feed->taken++;
  feed->ended = !feed->piece;
  return feed->piece && feed->delivery.judge ? judge_piece(feed) : OK;
}

// Looks one piece ahead, so that the last block is known to be the last.
static Status read_block(Feed *feed, Block *block) {
  for (size_t bytes = feed->capacity * element_bytes(feed), filled = 0;;) {
    while (!feed->piece_bytes && !feed->ended)
      TRY(take_piece(feed));
    block->count = filled / element_bytes(feed);
    size_t step = MIN(feed->piece_bytes, bytes - filled);
    if (!step)
      return OK;
    char *to = (char *)block->elements + filled;
    if (copies(feed))
      TRY(CUDA(MemcpyHtoDAsync, device_address(to), feed->piece, step, feed->copy_stream));
    else if (!feed->launcher)
      memcpy(to, feed->piece, step);
    filled += step;
    feed->piece += step;
    feed->piece_bytes -= step;
  }
}

// `handover` goes both ways. When a block is full, the kernels' stream waits for the copies. The
// copies to come then wait for the kernels queued so far, the last to use the other block.
static Status copy_block(Feed *feed, Block *block) {
  TRY(read_block(feed, block));
  TRY(CUDA(EventRecord, feed->handover, feed->copy_stream));
  TRY(CUDA(StreamWaitEvent, feed->launcher->stream, feed->handover, 0));
  if (feed->ended)
    return OK;
  TRY(CUDA(EventRecord, feed->handover, feed->launcher->stream));
  return CUDA(StreamWaitEvent, feed->copy_stream, feed->handover, 0);
}

static Status generate_block(Feed *feed, Block *block) {
  const Span *span = &feed->delivery.span;
  uint64_t first = span->first + feed->done;
  if (feed->reader)
    TRY(read_block(feed, block));
  block->count = MIN(feed->capacity, span->count - feed->done);
  feed->ended = feed->done + block->count == span->count;
  return kernel_launch(
      feed->generate, block->count / feed->generate->block_threads, feed->launcher->stream,
      (void *[]){span->segments->details, &block->elements, &first, &block->count});
}

static Status add_block(Feed *feed) {
  Block *block = calloc(1, sizeof *block);
  if (!block)
    return OUT_OF_MEMORY();
  if (memory_allocate(device_of(feed), feed->block_bytes, &block->elements) == OK) {
    *feed->link = block;
    return OK;
  }
  free(block);
  return FAIL(FAILED, "%s; %s", error_message(),
              feed->delivery.keeps_all ? "repeating holds the whole input at once"
                                       : "lower input.chunk");
}

Status feed_next(Feed *feed, const Block **filled) {
  if (!*feed->link)
    TRY(add_block(feed));
  Block *block = *feed->link;
  *filled = block;
  TRY(feed->generate   ? generate_block(feed, block)
      : feed->launcher ? copy_block(feed, block)
                       : read_block(feed, block));
  feed->done += block->count;
  bool goes_on = feed->delivery.keeps_all || (copies(feed) && block == feed->blocks);
  feed->link = goes_on ? &block->next : &feed->blocks;
  return feed->delivery.keeps_all && feed->ended ? free_blocks(feed, &block->next, OK) : OK;
}

Status feed_stop(Feed *feed, Status so_far) {
  so_far = end_pass(feed, so_far);
  // Blocks larger than those of a streamed file are too dear to keep for the next run.
  if (feed->delivery.keeps_all || feed->block_bytes > FILE_CHUNK_BYTES) {
    so_far = free_blocks(feed, &feed->blocks, so_far);
    feed->block_bytes = 0;
  }
  feed->delivery = (Delivery){0};
  return so_far;
}

Status feed_close(Feed *feed, Status so_far) {
  so_far = free_pinned(feed, free_blocks(feed, &feed->blocks, so_far));
  for (size_t i = 0; i < MOST_COPIES && feed->copied[i]; i++)
    so_far = CUDA_FINALLY(so_far, EventDestroy, feed->copied[i]);
  if (feed->handover)
    so_far = CUDA_FINALLY(so_far, EventDestroy, feed->handover);
  return feed->copy_stream ? CUDA_FINALLY(so_far, StreamDestroy, feed->copy_stream) : so_far;
}

void feed_abandon(Feed *feed) {
  for (Block *block; (block = feed->blocks); free(block))
    feed->blocks = block->next;
}
