// Brings a span into a backend's memory, a block at a time. On a GPU, threads read into pinned
// slots, a stream of its own copies those to one block, and kernels work on the other.
#ifndef GPUPRIM_HOST_IO_FEED_H
#define GPUPRIM_HOST_IO_FEED_H

#include "host/io/reader.h"
#include "host/tally.h"

enum { MOST_COPIES = 2 };

typedef struct Block {
  struct Block *next;
  void *elements;
  uint64_t count;
} Block;

typedef struct {
  Span span;
  uint64_t chunk_bytes; // 0: the feed chooses
  bool keeps_all;       // every block stays, so that the span can be gone over again
  Tally *judge;         // if not NULL, a CPU tally that is given the same elements
  TallyStep *step;      // by this
} Delivery;

// Start from {launcher}. The buffers serve one run after another.
typedef struct {
  Launcher *launcher; // NULL on the CPU
  Block *blocks;
  uint64_t block_bytes;
  Ring pinned;
  CUstream copy_stream;
  CUevent handover, copied[MOST_COPIES];

  Delivery delivery;
  Reader *reader;
  Kernel *generate;
  Block **link;            // to the block that is filled next
  uint64_t capacity, done; // elements in a block, and so far
  bool ended;              // the last block has been given
  const char *piece;       // what is left of the newest piece
  size_t piece_bytes;
  uint64_t taken, released; // pieces
  size_t most_held;
} Feed;

// Starts a pass. Call feed_stop in the end, even if this fails.
Status feed_start(Feed *feed, Delivery delivery);
// The block is ready for work that is queued on the launcher's stream before the next call.
Status feed_next(Feed *feed, const Block **filled);
Status feed_stop(Feed *feed, Status so_far);
Status feed_close(Feed *feed, Status so_far);
// The host's part of closing, for when the device cannot be reached.
void feed_abandon(Feed *feed);

#endif
