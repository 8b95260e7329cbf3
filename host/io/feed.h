// Brings an input into a backend's memory, a chunk at a time.
#ifndef GPUPRIM_HOST_IO_FEED_H
#define GPUPRIM_HOST_IO_FEED_H

#include "host/io/input.h"
#include "host/tally.h"

enum { STAGE_COUNT = 2 };

// Host memory on the way to the GPU. While one stage is copied, the other is read into.
typedef struct {
  void *elements;
  CUevent copied;
} Stage;

typedef struct {
  Input *input;
  Launcher *launcher; // NULL on the CPU
  Tally *judge;       // if not NULL, a CPU tally that is given the same elements
  TallyStep *step;    // by this
  uint64_t done;

  Kernel *generate;
  Stage stages[STAGE_COUNT];
  uint64_t stage_capacity;
  size_t next_stage;
} Feed;

// Close the feed even if this fails.
Status feed_open(Feed *feed, Input *input, Launcher *launcher, Tally *judge);
// Starts a pass from the input's first element.
Status feed_start(Feed *feed, TallyStep *step);
// Fills `chunk`, in the order of the launcher's stream. Fewer than `capacity` come only at the end.
Status feed_fill(Feed *feed, void *chunk, uint64_t capacity, uint64_t *got);
Status feed_close(Feed *feed, Status so_far);

#endif
