// The one run loop: for each pass, for each chunk of a feed, add; then merge and finish. It also
// times, repeats, checks against the CPU, and shares the work among ranks.
#ifndef GPUPRIM_ENGINE_RUN_H
#define GPUPRIM_ENGINE_RUN_H

#include "host/engine/array_output.h"
#include "host/engine/stopwatch.h"

typedef struct {
  const void *data; // in the backend's memory
  uint64_t first, count;
  bool is_observed; // run_observe has seen these items
  // Of several inputs: where they are in the backend's memory and, if the run is checked, in the
  // host's.
  const Operands *operands, *host_operands;
} Chunk;

typedef struct Run Run;
typedef struct Handover Handover;

// Where a run's items come from. It is the first member of a struct of its own kind.
typedef struct Feed {
  // Checks that it suits the plan, sets run->items and their shape, and tells the plan's groups
  // which arrays to expect.
  Status (*open)(Run *run);
  // Begins a pass over this rank's share of run->items.
  Status (*start)(Run *run);
  // Leaves `*has_chunk` false after the last.
  Status (*next)(Run *run, Chunk *chunk, bool *has_chunk);
  // Optional: says in a result what was read.
  Status (*describe)(Run *run, size_t index, Result *result);
  // Optional. It is called even if `open` failed.
  Status (*close)(Run *run, Status so_far);
  // Optional: puts the groups of a result in the order of their names, once it is verified.
  Status (*name_groups)(Run *run, Result *result);
} Feed;

struct Run {
  Plan *plan;
  Feed *feed;
  gpuprim_run_options options;
  CUstream stream;
  Share items;          // that the whole team takes; their count may be UNKNOWN_COUNT
  Shape shape;          // of the items, for a job with arrays
  const Input *input;   // NULL if the feed has none
  bool finds_carry;     // this is the pass of carry.h
  void *carry;          // the states that it has found
  unsigned pass;        // any past the job's own are for its quantiles
  uint64_t chunk_bytes; // that the user has chosen, or 0
  const char *pipe;     // the name of an input that can be read only once
  uint64_t file_bytes; // if not 0, progress is told by these, since the items are not counted ahead
  bool is_repeat;      // the same items again, only to be timed
  bool is_checked;     // `reference` gets the items too
  Accumulator reference;
  ArrayOutput array;
  Stopwatch stopwatch;
  uint64_t bytes_done;
  Handover *handover; // from one stage to the next
};

// As gpuprim_plan_run, with sound options. There is a result for each array that the feed gives by
// itself, or NULL if it was skipped. One that fails its check has its `mismatch`.
Status run_plan(Plan *plan, Feed *feed, gpuprim_run_options options, Result **result);

// For feeds. This rank's share of run->items.
Share run_share(const Run *run);
// Tells the progress of a run that has `file_bytes`. `context` is the Run.
void run_report_reading(void *context, uint64_t file_bytes);
// Gives the reference the next items, in the host's memory. `context` is the Run.
Status run_observe(void *context, const void *data, uint64_t count);

#endif
