#include "host/engine/feeds.h"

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
  ((RangeFeed *)run->feed)->is_done = false;
  return OK;
}

static Status next(Run *run, Chunk *chunk, bool *has_chunk) {
  RangeFeed *feed = (RangeFeed *)run->feed;
  Share share = run_share(run);
  const char *data =
      feed->data ? (const char *)feed->data + share.first * type_size(run->plan->job.type) : NULL;
  *chunk = (Chunk){data, share.first, .count = share.count};
  *has_chunk = !feed->is_done;
  feed->is_done = true;
  return OK;
}

RangeFeed range_feed(const void *data, uint64_t count, const Shape *shape) {
  return (RangeFeed){{open_range, start, next, NULL, NULL}, data, count, shape, false};
}
