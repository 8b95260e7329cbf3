// Several inputs on their way into a run. Those that have the whole shape stream side by side; a
// smaller one is held whole, since its elements are used again and again.
#ifndef GPUPRIM_HOST_ENGINE_STREAMS_H
#define GPUPRIM_HOST_ENGINE_STREAMS_H

#include "host/engine/run.h"
#include "host/io/input.h"

typedef struct Streams Streams;

// With `are_alike`, each part has the shape of its partners. Close them even if this fails.
Status streams_open(Streams **streams, Run *run, const Input *input, bool are_alike);
Status streams_start(Streams *streams);
Status streams_next(Streams *streams, Chunk *chunk, bool *has_chunk);
// `streams` may be NULL.
Status streams_close(Streams *streams, Status so_far);

#endif
