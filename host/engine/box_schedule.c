#include "host/engine/schedule_choice.h"

enum {
  BYTES_IN_FLIGHT = 64, // a thread's
  MOST_LOADS = 16,
  BUSY_THREADS = 2048,         // of a multiprocessor
  USUAL_MULTIPROCESSORS = 128, // where there is no device to ask
  MOST_A_LANE = 1 << 11,       // elements of one piece: the error bounds of var and norm rely on it

  // Registers: those of a multiprocessor, and about what a thread needs for each purpose.
  REGISTERS = 1 << 16,
  FOR_INDICES = 24,
  LEAST_FOR_LOADS = 16,
  FOR_COLUMNS = 10,
  FOR_A_COMPLICATION = 8,
};

uint64_t choice_busy_threads(const Choice *choice) {
  int count = choice->request->device->multiprocessors;
  return (uint64_t)(count ? count : USUAL_MULTIPROCESSORS) * BUSY_THREADS;
}

unsigned choice_aligned_bytes(const Choice *choice, uint64_t elements) {
  const Box *box = choice->box;
  for (unsigned at = 1; at < box->rank; at++)
    elements |=
        (uint64_t)box->axes[at][KEPT].step.offset | (uint64_t)box->axes[at][REDUCED].step.offset;
  uint64_t bits = elements * choice->size | (uintptr_t)box->data | WIDEST_LOAD;
  return (unsigned)(bits & -bits);
}

unsigned choice_aligned_run_bytes(const Choice *choice, int kind) {
  const BoxAxis *inner = choice->box->axes[0];
  return choice_aligned_bytes(choice,
                              inner[kind].length.value | (uint64_t)inner[!kind].step.offset);
}

// Left to itself, the compiler spends registers on rare branches, and too few threads are resident
// to keep the memory busy.
static int least_blocks(const Choice *choice) {
  const Demands *demands = &choice->request->demands;
  const Schedule *schedule = &choice->schedule;
  unsigned a_load =
      schedule->columns && schedule->ragged
          ? WIDEST_LOAD / WORD
          : quotient_up((uint64_t)schedule->vector * job_element_bytes(choice->request->job), WORD);
  unsigned loaded =
      schedule->staged ? 0 : (unsigned)(schedule->loads * schedule->together) * a_load;
  unsigned state = schedule->columns ? FOR_COLUMNS + demands->registers * (unsigned)schedule->vector
                                     : demands->registers;
  unsigned complications =
      (unsigned)(schedule->segmented + schedule->ragged + 2 * demands->has_expressions +
                 (schedule->together > 1 && demands->merges_slowly));
  unsigned registers =
      FOR_INDICES + MAX(loaded, LEAST_FOR_LOADS) + state + complications * FOR_A_COMPLICATION;
  // Turing holds fewer threads than any later GPU. Registers are dealt out in eights.
  unsigned resident_threads = choice->request->device->architecture == 75 ? 1024 : 1536;
  return (int)clamp(REGISTERS / choice->threads / (quotient_up(registers, 8) * 8), 1,
                    resident_threads / choice->threads);
}

unsigned choice_loads(const Choice *choice, unsigned bytes) {
  int tuned = choice->request->job->tuning.items_per_thread;
  return (unsigned)(tuned != AUTO ? tuned
                                  : job_loads(choice->request->job,
                                              (int)MIN(BYTES_IN_FLIGHT / bytes, MOST_LOADS)));
}

unsigned choice_steps_a_lane(const Choice *choice, unsigned lanes, unsigned per_step,
                             unsigned most) {
  const ScheduleRequest *request = choice->request;
  uint64_t loads = (unsigned)choice->schedule.loads,
           fair =
               request->elements / (unsigned)choice->schedule.vector / choice_busy_threads(choice);
  uint64_t steps =
      MAX(clamp(fair, 4 * loads, most), request->demands.least_piece / lanes / per_step);
  return (unsigned)(request->demands.partial_bytes ? MIN(steps, MOST_A_LANE / 2 / per_step)
                                                   : steps);
}

// A group that is up to twice as long as a piece should be stays whole.
void choice_split(Choice *choice, unsigned steps_a_lane) {
  BoxShare *share = &choice->box->share;
  uint64_t span = (uint64_t)steps_a_lane * share->lanes,
           round = (uint64_t)share->lanes * (unsigned)choice->schedule.loads;
  unsigned splits = share->steps <= 2 * span ? 1 : quotient_up(share->steps, span);
  share->span = (unsigned)(quotient_up(quotient_up(share->steps, splits), round) * round);
  share->splits = divisor_of(quotient_up(share->steps, share->span));
}

static unsigned schedule_merge(Choice *choice) {
  BoxShare *share = &choice->box->share;
  if (!choice->request->demands.partial_bytes ||
      (share->splits.value == 1 && !choice->request->has_records))
    return 0;
  uint64_t filling = choice_busy_threads(choice) / 2 / choice->box->groups;
  share->merge_lanes = power_below(clamp(MIN(share->splits.value / 2, filling), 1, MERGE_THREADS));
  return quotient_up(choice->box->groups, MERGE_THREADS / share->merge_lanes);
}

Schedule box_schedule(const ScheduleRequest *request, Box *box, unsigned counts[NUMBERINGS]) {
  int tuned = request->job->tuning.block_threads;
  Choice choice = {request,
                   box,
                   (unsigned)type_size(request->job->type),
                   tuned == AUTO ? request->demands.block_threads : (unsigned)tuned,
                   {.columns = box_is_of_columns(box),
                    .together = 1,
                    .segmented = box->size > box->axes[0][REDUCED].length.value,
                    .variant = request->demands.variant}};
  box->share = (BoxShare){0};
  counts[TASKS] = (choice.schedule.columns ? choose_columns : choose_staged_rows)(&choice);
  if (!counts[TASKS])
    counts[TASKS] = choose_rows(&choice);
  choice.schedule.least_blocks = least_blocks(&choice);
  counts[MERGE_TASKS] = schedule_merge(&choice);
  counts[GROUPS] = box->groups;
  return choice.schedule;
}
