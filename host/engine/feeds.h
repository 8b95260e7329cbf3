// The feeds of the built-in primitives.
#ifndef GPUPRIM_ENGINE_FEEDS_H
#define GPUPRIM_ENGINE_FEEDS_H

#include "host/engine/run.h"
#include "host/engine/streams.h"
#include "host/io/input.h"

// The chosen parts of an input, streamed through the plan's staging.
typedef struct {
  Feed feed;
  Input *input;
  bool is_each; // every part is an array of its own, and is skipped if it lacks the job's axes
  uint64_t position;
  Span span;        // the parts, while their results are described
  Streams *streams; // if the job has several inputs
} InputFeed;
InputFeed input_feed(Input *input, bool is_each);
// The shape of the chosen parts, and whether the job's groups fit it. An error says why not.
Status input_feed_shape(const Job *job, const Input *input, Shape *shape);
// Reads what it must of the chosen parts to know their shape, as far as the job needs that.
Status input_feed_measure(const Job *job, Input *input, const gpuprim_run_options *options);

// Items that need no reading: indices, or elements that are in the backend's memory already.
typedef struct {
  Feed feed;
  const void *data; // NULL for indices
  uint64_t count;
  const Shape *shape; // of the elements, if the job has axes
  uint64_t taken;     // in this pass
  bool is_done;
} RangeFeed;
RangeFeed range_feed(const void *data, uint64_t count, const Shape *shape);

#endif
