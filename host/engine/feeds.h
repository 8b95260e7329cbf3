// The feeds of the built-in primitives.
#ifndef GPUPRIM_ENGINE_FEEDS_H
#define GPUPRIM_ENGINE_FEEDS_H

#include "host/engine/run.h"
#include "host/io/input.h"

// The chosen parts of an input, streamed through the plan's staging.
typedef struct {
  Feed feed;
  Input *input;
  uint64_t position;
} InputFeed;
InputFeed input_feed(Input *input);

// Items that need no reading: indices, or elements that are in the backend's memory already.
typedef struct {
  Feed feed;
  const void *data; // NULL for indices
  uint64_t count;
  uint64_t chunks, done; // in this pass
} RangeFeed;
RangeFeed range_feed(const void *data, uint64_t count);

#endif
