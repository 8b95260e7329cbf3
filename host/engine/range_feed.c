#include "host/engine/feeds.h"

#include "host/base/interrupt.h"

// Under a second of a fast GPU's work.
#define MOST_COST_A_CHUNK ((uint64_t)1 << 36)

static Status open_range(Run *run) {
  const RangeFeed *feed = (RangeFeed *)run->feed;
  run->items = (Share){0, feed->count};
  const Job *job = &run->plan->job;
  if (job->arrays.along.setting)
    run->shape = *feed->shape;
  else
    shape_set(&run->shape, 1, &feed->count);
  return job_needs_shape(job) ? plan_expect(run->plan, feed->shape) : OK;
}

static Status start(Run *run) {
  RangeFeed *feed = (RangeFeed *)run->feed;
  feed->taken = 0;
  feed->is_done = false;
  return OK;
}

static Status next(Run *run, Chunk *chunk, bool *has_chunk) {
  RangeFeed *feed = (RangeFeed *)run->feed;
  const Job *job = &run->plan->job;
  Share share = run_share(run);
  // A kernel cannot be interrupted, so a long integral is queued a piece at a time.
  uint64_t most = interrupt_current() && !feed->data && !job_has_arrays(job)
                      ? MOST_COST_A_CHUNK / job->item_cost
                      : UINT64_MAX;
  if (feed->taken && !feed->is_done && run->plan->device)
    TRY(CUDA(StreamSynchronize, run->stream));
  const char *data =
      feed->data ? (const char *)feed->data + share.first * type_size(job->type) : NULL;
  *chunk = (Chunk){data, share.first + feed->taken, .count = MIN(share.count - feed->taken, most)};
  *has_chunk = !feed->is_done;
  feed->taken += chunk->count;
  feed->is_done = feed->taken == share.count;
  return OK;
}

RangeFeed range_feed(const void *data, uint64_t count, const Shape *shape) {
  return (RangeFeed){{open_range, start, .next = next}, data, count, .shape = shape};
}
