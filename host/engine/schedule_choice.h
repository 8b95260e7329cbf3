// What the choices of a schedule for rows and for columns share. All their sizes were measured on
// Hopper.
#ifndef GPUPRIM_HOST_ENGINE_SCHEDULE_CHOICE_H
#define GPUPRIM_HOST_ENGINE_SCHEDULE_CHOICE_H

#include "host/base/rounding.h"
#include "host/engine/box_schedule.h"

enum { WARP = 32, WIDEST_LOAD = 16, WORD = 4 };

typedef struct {
  const ScheduleRequest *request;
  Box *box;
  unsigned size, threads; // of an element, and of a block
  Schedule schedule;
} Choice;

static inline unsigned power_below(uint64_t value) {
  return 1U << (63 - __builtin_clzll(MIN(MAX(value, 1), 1U << 30)));
}
static inline unsigned power_above(uint64_t value) { return power_below(2 * MAX(value, 1) - 1); }
static inline uint64_t clamp(uint64_t value, uint64_t least, uint64_t most) {
  return MAX(MIN(value, most), least);
}

// So many keep the device's memory busy.
uint64_t choice_busy_threads(const Choice *choice);
// The widest load that suits the box's address and this many elements, and its strides but that of
// the innermost axis of either kind.
unsigned choice_aligned_bytes(const Choice *choice, uint64_t elements);
// That with which every run of the innermost axis of this kind begins and ends.
unsigned choice_aligned_run_bytes(const Choice *choice, int kind);
// How many loads of so many bytes a thread has in flight.
unsigned choice_loads(const Choice *choice, unsigned bytes);
// The steps that a lane should take, up to `most`: few enough to fill the GPU, and enough to pay
// for a merge. A step brings it `per_step` elements of a group.
unsigned choice_steps_a_lane(const Choice *choice, unsigned lanes, unsigned per_step,
                             unsigned most);
// Cuts the groups into even pieces of about so many steps a lane.
void choice_split(Choice *choice, unsigned steps_a_lane);

// Each sets the schedule and the box's share, and gives the number of tasks. The staged one gives 0
// if the box does not suit it.
unsigned choose_rows(Choice *choice);
unsigned choose_staged_rows(Choice *choice);
unsigned choose_columns(Choice *choice);

#endif
