#include "host/engine/staging.h"

#include <stdlib.h>

enum {
  CPU_CHUNK_BYTES = 16 << 20,
  GENERATED_CHUNK_BYTES = 1 << 30,
};

static const Device *device_of(const Staging *staging) {
  return staging->launcher ? staging->launcher->device : NULL;
}

static size_t element_bytes(const Staging *staging) {
  return type_size(staging->delivery.span.parts->type);
}

// Two blocks share the chunk while one is copied to and the other worked on.
uint64_t staging_capacity(const Staging *staging, const Delivery *delivery, size_t item_bytes) {
  bool generates = staging->launcher && !delivery->span.parts->source;
  uint64_t count = delivery->span.count, bytes = !staging->launcher ? CPU_CHUNK_BYTES
                                                 : generates        ? GENERATED_CHUNK_BYTES
                                                                    : FILE_CHUNK_BYTES;
  if (delivery->keeps_all && count != UNKNOWN_COUNT)
    bytes = UINT64_MAX;
  uint64_t capacity = (delivery->chunk_bytes ? delivery->chunk_bytes : bytes) / item_bytes;
  if (staging->launcher && !generates && !delivery->keeps_all && count > capacity)
    capacity /= 2;
  return MAX(
      MIN(MAX(capacity, delivery->least_bytes / type_size(delivery->span.parts->type)), count), 1);
}

static uint64_t next_block_length(const Staging *staging) {
  const Delivery *delivery = &staging->delivery;
  uint64_t first = delivery->span.first + staging->done,
           left = delivery->span.count - staging->done;
  return left <= staging->capacity
             ? staging->capacity
             : delivery->choose_end(delivery->context, first, first + staging->capacity) - first;
}

static Status free_blocks(Staging *staging, Block **link, Status so_far) {
  for (Block *block; (block = *link); free(block)) {
    *link = block->next;
    so_far = memory_free(device_of(staging), block->elements, so_far);
  }
  return so_far;
}

static Status free_pinned(Staging *staging, Status so_far) {
  char *bytes = staging->pinned.bytes;
  staging->pinned = (Ring){0};
  return bytes ? CUDA_FINALLY(so_far, MemFreeHost, bytes) : so_far;
}

static Status need_event(CUevent *event) {
  return *event ? OK : CUDA(EventCreate, event, CU_EVENT_DISABLE_TIMING);
}

static Status prepare_copies(Staging *staging, Ring *ring) {
  ring->slot_bytes = MAX(ring->slot_bytes, staging->pinned.slot_bytes);
  ring->slot_count = MAX(ring->slot_count, staging->pinned.slot_count);
  size_t bytes = ring_bytes(*ring);
  if (bytes > ring_bytes(staging->pinned)) {
    void *memory;
    TRY(free_pinned(staging, OK));
    TRY(CUDA(MemHostAlloc, &memory, bytes, 0));
    staging->pinned = (Ring){memory, ring->slot_bytes, ring->slot_count};
  }
  *ring = staging->pinned;
  staging->most_held = MIN(ring->slot_count / 2, MOST_COPIES);
  for (size_t i = 0; i < staging->most_held; i++)
    TRY(need_event(&staging->copied[i]));
  TRY(need_event(&staging->handover));
  if (!staging->copy_stream)
    TRY(CUDA(StreamCreate, &staging->copy_stream, CU_STREAM_NON_BLOCKING));
  return OK;
}

// Waits until nothing uses the slots or the blocks.
static Status end_pass(Staging *staging, Status so_far) {
  if (staging->copy_stream)
    so_far = CUDA_FINALLY(so_far, StreamSynchronize, staging->copy_stream);
  if (staging->launcher && staging->blocks)
    so_far = CUDA_FINALLY(so_far, StreamSynchronize, staging->launcher->stream);
  reader_stop(staging->reader);
  staging->reader = NULL;
  return so_far;
}

Status staging_start(Staging *staging, Delivery delivery) {
  if (staging->delivery.span.parts)
    TRY(end_pass(staging, OK));
  const Part *first = delivery.span.parts;
  staging->delivery = delivery;
  staging->generate = NULL;
  staging->link = &staging->blocks;
  staging->done = staging->block_count = staging->taken = staging->released = staging->piece_bytes =
      0;
  staging->ended = false;
  staging->replayed = NULL;
  staging->most_held = 1;
  if (staging->launcher && !first->source)
    TRY(launcher_helper(staging->launcher, "generate", first->type, &staging->generate));
  staging->capacity = delivery.capacity
                          ? delivery.capacity
                          : staging_capacity(staging, &delivery, element_bytes(staging));
  if (staging->capacity * element_bytes(staging) > staging->block_bytes) {
    staging->block_bytes = staging->capacity * element_bytes(staging);
    TRY(free_blocks(staging, &staging->blocks, OK));
  }
  if (staging->generate && !delivery.observe)
    return OK;
  Ring ring = ring_for(delivery.span);
  if (staging->launcher && !staging->generate)
    TRY(prepare_copies(staging, &ring));
  return reader_start(&staging->reader, delivery.span, ring);
}

static bool copies(const Staging *staging) { return staging->launcher && !staging->generate; }

// A piece goes back to the reader once its copy has run.
static Status take_piece(Staging *staging) {
  if (staging->taken && copies(staging))
    TRY(CUDA(EventRecord, staging->copied[(staging->taken - 1) % staging->most_held],
             staging->copy_stream));
  if (staging->taken - staging->released == staging->most_held) {
    if (copies(staging))
      TRY(CUDA(EventSynchronize, staging->copied[staging->released % staging->most_held]));
    reader_release(staging->reader);
    staging->released++;
  }
  TRY(reader_take(staging->reader, &staging->piece, &staging->piece_bytes));
  staging->taken++;
  staging->ended = !staging->piece;
  const Delivery *delivery = &staging->delivery;
  if (delivery->progress)
    delivery->progress(delivery->context, reader_file_bytes(staging->reader));
  return staging->piece && delivery->observe
             ? delivery->observe(delivery->context, staging->piece,
                                 staging->piece_bytes / element_bytes(staging))
             : OK;
}

// Looks one piece ahead, so that the last block is known to be the last.
static Status read_block(Staging *staging, Block *block) {
  for (size_t bytes = next_block_length(staging) * element_bytes(staging), filled = 0;;) {
    while (!staging->piece_bytes && !staging->ended)
      TRY(take_piece(staging));
    block->count = filled / element_bytes(staging);
    size_t step = MIN(staging->piece_bytes, bytes - filled);
    if (!step)
      return OK;
    char *to = (char *)block->elements + filled;
    if (copies(staging))
      TRY(CUDA(MemcpyHtoDAsync, device_address(to), staging->piece, step, staging->copy_stream));
    else if (!staging->launcher)
      memcpy(to, staging->piece, step);
    filled += step;
    staging->piece += step;
    staging->piece_bytes -= step;
  }
}

// `handover` goes both ways. When a block is full, the kernels' stream waits for the copies. The
// copies to come then wait for the kernels queued so far, the last to use the other block.
static Status copy_block(Staging *staging, Block *block) {
  TRY(read_block(staging, block));
  TRY(CUDA(EventRecord, staging->handover, staging->copy_stream));
  TRY(CUDA(StreamWaitEvent, staging->launcher->stream, staging->handover, 0));
  if (staging->ended)
    return OK;
  TRY(CUDA(EventRecord, staging->handover, staging->launcher->stream));
  return CUDA(StreamWaitEvent, staging->copy_stream, staging->handover, 0);
}

static Status generate_block(Staging *staging, Block *block) {
  const Span *span = &staging->delivery.span;
  uint64_t first = span->first + staging->done;
  if (staging->reader)
    TRY(read_block(staging, block));
  block->count = MIN(next_block_length(staging), span->count - staging->done);
  staging->ended = staging->done + block->count == span->count;
  return kernel_launch(staging->generate, block->count / staging->generate->block_threads,
                       staging->launcher->stream,
                       (void *[]){span->parts->details, &block->elements, &first, &block->count});
}

static Status add_block(Staging *staging) {
  Block *block = calloc(1, sizeof *block);
  if (!block)
    return OUT_OF_MEMORY();
  if (memory_allocate(device_of(staging), staging->block_bytes, &block->elements) == OK) {
    *staging->link = block;
    return OK;
  }
  free(block);
  return FAIL(FAILED, "%s; %s", error_message(),
              staging->delivery.keeps_all ? "repeating holds the whole input at once"
                                          : "lower input.chunk");
}

bool staging_replay(Staging *staging) {
  bool are_all_there = staging->delivery.keeps_all || staging->block_count <= 1;
  staging->replayed = are_all_there ? staging->blocks : NULL;
  return are_all_there;
}

Status staging_next(Staging *staging, const Block **filled) {
  if (staging->ended) {
    *filled = staging->replayed;
    staging->replayed = *filled && staging->delivery.keeps_all ? (*filled)->next : NULL;
    return OK;
  }
  if (!*staging->link)
    TRY(add_block(staging));
  Block *block = *staging->link;
  *filled = block;
  TRY(staging->generate   ? generate_block(staging, block)
      : staging->launcher ? copy_block(staging, block)
                          : read_block(staging, block));
  staging->done += block->count;
  staging->block_count++;
  bool goes_on = staging->delivery.keeps_all || (copies(staging) && block == staging->blocks);
  staging->link = goes_on ? &block->next : &staging->blocks;
  return staging->delivery.keeps_all && staging->ended ? free_blocks(staging, &block->next, OK)
                                                       : OK;
}

Status staging_stop(Staging *staging, Status so_far) {
  so_far = end_pass(staging, so_far);
  // Blocks larger than those of a streamed file are too dear to keep for the next run.
  if (staging->delivery.keeps_all || staging->block_bytes > FILE_CHUNK_BYTES) {
    so_far = free_blocks(staging, &staging->blocks, so_far);
    staging->block_bytes = 0;
  }
  staging->delivery = (Delivery){0};
  return so_far;
}

Status staging_close(Staging *staging, Status so_far) {
  so_far = free_pinned(staging, free_blocks(staging, &staging->blocks, so_far));
  for (size_t i = 0; i < MOST_COPIES && staging->copied[i]; i++)
    so_far = CUDA_FINALLY(so_far, EventDestroy, staging->copied[i]);
  if (staging->handover)
    so_far = CUDA_FINALLY(so_far, EventDestroy, staging->handover);
  return staging->copy_stream ? CUDA_FINALLY(so_far, StreamDestroy, staging->copy_stream) : so_far;
}

void staging_abandon(Staging *staging) {
  for (Block *block; (block = staging->blocks); free(block))
    staging->blocks = block->next;
}
