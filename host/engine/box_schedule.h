// Chooses how the GPU's threads share a box, from its shape and strides.
#ifndef GPUPRIM_HOST_ENGINE_BOX_SCHEDULE_H
#define GPUPRIM_HOST_ENGINE_BOX_SCHEDULE_H

#include "host/array/boxes.h"
#include "host/engine/job.h"
#include "runtime/device.h"

// What an operator asks of a schedule.
typedef struct {
  unsigned block_threads; // unless the job's tuning has others
  unsigned registers;     // that its state for one group takes
  bool merges_slowly;     // so a team should have few lanes
  bool has_expressions;   // which need registers of their own
  // If it is not 0, a team works in shared memory, may span the block, and takes one group at a
  // time.
  unsigned most_teams;
  uint64_t least_piece;   // elements that pay for starting and finishing a piece
  unsigned partial_bytes; // of a piece that waits to be merged; 0 if pieces need no merging
  unsigned redo_lists;    // that it needs in Targets
  int variant;            // a choice of its own between kernels
} Demands;

// The macros of kernels/schedule/groups.cuh, and the operator's own choice.
typedef struct {
  int columns, staged, vector, loads, together, segmented, ragged, folded, least_blocks, variant;
} Schedule;

enum { MERGE_THREADS = 256 };

// The shared memory that the schedule itself takes.
static inline unsigned schedule_stage_bytes(const Schedule *schedule, unsigned threads) {
  return schedule->staged ? threads * (unsigned)schedule->loads * 16 : 0;
}

typedef struct {
  const Job *job;
  const Device *device;
  Demands demands;
  uint64_t elements; // of all boxes that are launched together
  bool is_plain;     // use a schedule that serves any box, so that odd ones cost no compile each
  bool has_records;
} ScheduleRequest;

// Sets box->share, and gives how many tasks of each numbering the box has.
Schedule box_schedule(const ScheduleRequest *request, Box *box, unsigned counts[NUMBERINGS]);

#endif
