#include "host/engine/feeds.h"

static Status open_range(Run *run) {
  const RangeFeed *feed = (RangeFeed *)run->feed;
  run->items = (Share){0, feed->count};
  return job_needs_shape(&run->plan->job) ? plan_expect(run->plan, feed->shape) : OK;
}

// Ranks gather their chunks in rounds, so all give as many as the first, whose share is the
// longest.
static Status start(Run *run) {
  RangeFeed *feed = (RangeFeed *)run->feed;
  uint64_t longest = team_share_of(run->options.team, 0, run->items.count).count;
  feed->chunks = longest ? (longest - 1) / run->array.most_rows + 1 : 1;
  feed->done = 0;
  return OK;
}

static Status next(Run *run, Chunk *chunk, bool *has_chunk) {
  RangeFeed *feed = (RangeFeed *)run->feed;
  if (!(*has_chunk = feed->done < feed->chunks))
    return OK;
  Share share = run_share(run);
  uint64_t before = feed->done++ * run->array.most_rows;
  before = MIN(before, share.count);
  const char *data = feed->data ? (const char *)feed->data +
                                      (share.first + before) * type_size(run->plan->job.type)
                                : NULL;
  *chunk =
      (Chunk){data, share.first + before, .count = MIN(share.count - before, run->array.most_rows)};
  return OK;
}

RangeFeed range_feed(const void *data, uint64_t count, const Shape *shape) {
  return (RangeFeed){{open_range, start, next, NULL, NULL}, data, count, shape, 0, 0};
}
