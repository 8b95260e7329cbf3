#include "host/io/feed.h"

enum { STAGE_BYTES = 2 << 20 };

Status feed_open(Feed *feed, Input *input, Launcher *launcher, Tally *judge) {
  *feed = (Feed){.input = input, .launcher = launcher, .judge = judge};
  if (!launcher)
    return OK;
  if (!input->segments)
    TRY(launcher_helper(launcher, "generate", input->type, &feed->generate));
  if (feed->generate && !judge)
    return OK;
  size_t size = type_size(input->type);
  feed->stage_capacity = MIN(STAGE_BYTES / size, MAX(input->count, 1));
  for (Stage *stage = feed->stages; stage < feed->stages + STAGE_COUNT; stage++) {
    TRY(CUDA(MemHostAlloc, &stage->elements, feed->stage_capacity * size, 0));
    TRY(CUDA(EventCreate, &stage->copied, CU_EVENT_DISABLE_TIMING));
  }
  return OK;
}

Status feed_start(Feed *feed, TallyStep *step) {
  feed->step = step;
  feed->done = 0;
  return input_rewind(feed->input);
}

// The judge gets the elements in two uneven parts, so that on the CPU backend too it works
// differently from what it checks.
static Status read_and_judge(Feed *feed, void *elements, uint64_t capacity, uint64_t *got) {
  TRY(input_read(feed->input, elements, capacity, got));
  if (!feed->judge)
    return OK;
  uint64_t head = *got / 3;
  TRY(feed->step(feed->judge, elements, head, NULL));
  return feed->step(feed->judge, (char *)elements + head * type_size(feed->input->type),
                    *got - head, NULL);
}

// With a NULL `chunk`, the elements only reach the judge.
static Status read_through_stages(Feed *feed, char *chunk, uint64_t capacity, uint64_t *got) {
  size_t size = type_size(feed->input->type);
  CUstream stream = feed->launcher->stream;
  uint64_t step = 1;
  for (*got = 0; *got < capacity && step; *got += step) {
    Stage *stage = &feed->stages[feed->next_stage++ % STAGE_COUNT];
    TRY(CUDA(EventSynchronize, stage->copied));
    TRY(read_and_judge(feed, stage->elements, MIN(capacity - *got, feed->stage_capacity), &step));
    if (chunk && step) {
      TRY(CUDA(MemcpyHtoDAsync, device_address(chunk + *got * size), stage->elements, step * size,
               stream));
      TRY(CUDA(EventRecord, stage->copied, stream));
    }
  }
  return OK;
}

static Status generate_on_device(Feed *feed, void *chunk, uint64_t capacity, uint64_t *got) {
  *got = MIN(capacity, feed->input->count - feed->done);
  if (feed->judge)
    TRY(read_through_stages(feed, NULL, *got, got));
  void *arguments[] = {&feed->input->recipe, &chunk, &feed->done, got};
  TRY(kernel_launch(feed->generate, *got / feed->generate->block_threads, feed->launcher->stream,
                    arguments));
  feed->done += *got;
  return OK;
}

Status feed_fill(Feed *feed, void *chunk, uint64_t capacity, uint64_t *got) {
  if (!feed->launcher)
    return read_and_judge(feed, chunk, capacity, got);
  return feed->generate ? generate_on_device(feed, chunk, capacity, got)
                        : read_through_stages(feed, chunk, capacity, got);
}

Status feed_close(Feed *feed, Status so_far) {
  // After a failure, work may still be queued that uses the stages or the caller's chunk.
  if (feed->launcher)
    so_far = CUDA_FINALLY(so_far, StreamSynchronize, feed->launcher->stream);
  for (Stage *stage = feed->stages; stage < feed->stages + STAGE_COUNT; stage++) {
    if (stage->elements)
      so_far = CUDA_FINALLY(so_far, MemFreeHost, stage->elements);
    if (stage->copied)
      so_far = CUDA_FINALLY(so_far, EventDestroy, stage->copied);
  }
  return so_far;
}
