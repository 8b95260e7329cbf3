// Brings a span into a backend's memory, a block at a time. On a GPU, threads read into pinned
// slots, a stream of its own copies those to one block, and kernels work on the other.
#ifndef GPUPRIM_HOST_ENGINE_STAGING_H
#define GPUPRIM_HOST_ENGINE_STAGING_H

#include "host/engine/launcher.h"
#include "host/io/reader.h"

enum { MOST_COPIES = 2 };

typedef struct Block {
  struct Block *next;
  void *elements;
  uint64_t count;
} Block;

typedef struct {
  Span span;
  uint64_t chunk_bytes; // 0: the staging chooses
  uint64_t least_bytes; // of a block, even if that is more than the chunk
  bool keeps_all;       // every block stays, so that the span can be gone over again
  // If not NULL, it is shown the same elements in the host's memory, in pieces of any size.
  Status (*observe)(void *context, const void *elements, uint64_t count);
  // Where a block that begins at `first` should end: at `end`, or before it.
  uint64_t (*choose_end)(void *context, uint64_t first, uint64_t end);
  // If not NULL, it is told after each piece how many bytes of files this pass has read.
  void (*progress)(void *context, uint64_t file_bytes);
  void *context;
  uint64_t capacity; // of a block, for streams that go side by side; 0: the staging chooses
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
  uint64_t block_count;    // so far
  bool ended;              // the last block has been given
  const Block *replayed;   // the next to be given again
  const char *piece;       // what is left of the newest piece
  size_t piece_bytes;
  uint64_t taken, released; // pieces
  size_t most_held;
} Staging;

// The items of so many bytes that a block should hold.
uint64_t staging_capacity(const Staging *staging, const Delivery *delivery, size_t item_bytes);
// Starts a pass. Call staging_stop in the end, even if this fails.
Status staging_start(Staging *staging, Delivery delivery);
// Starts a pass over the blocks of the last one, if they are all still there.
bool staging_replay(Staging *staging);
// The block is ready for work that is queued on the launcher's stream before the next call. It is
// NULL after the last.
Status staging_next(Staging *staging, const Block **filled);
Status staging_stop(Staging *staging, Status so_far);
Status staging_close(Staging *staging, Status so_far);
// The host's part of closing, for when the device cannot be reached.
void staging_abandon(Staging *staging);

#endif
