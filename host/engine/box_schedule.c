// The sizes here were measured on Hopper.
#include "host/engine/box_schedule.h"

#include <stdlib.h>

static unsigned knob(const char *name, unsigned otherwise) {
  static int on = -1;
  if (on < 0)
    on = !!getenv("NOCHECK") && !getenv("NOKNOB");
  const char *text = on ? getenv(name) : NULL;
  return text ? (unsigned)atoi(text) : otherwise;
}

enum {
  WARP = 32,
  WIDEST_LOAD = 16,
  BYTES_IN_FLIGHT = 64, // a thread's
  MOST_LOADS = 16,
  REGISTERS = 1 << 16,   // of a multiprocessor
  COLUMN_REGISTERS = 16, // of a thread, for the states of its columns
  STAGED_LOADS = 8,
  BYTES_READ_A_PARTIAL = 32,   // for each byte of the pieces that folding makes, or it does not pay
  BUSY_THREADS = 2048,         // of a multiprocessor
  USUAL_MULTIPROCESSORS = 128, // where there is no device to ask
  MOST_A_LANE = 1 << 11,       // elements of one piece: the error bounds of var and norm rely on it
};

typedef struct {
  const ScheduleRequest *request;
  Box *box;
  unsigned size, threads; // of an element, and of a block
  Schedule schedule;
} Choice;

static unsigned quotient_up(uint64_t a, uint64_t b) { return (unsigned)((a + b - 1) / b); }
static unsigned power_below(uint64_t value) {
  return 1U << (63 - __builtin_clzll(MIN(MAX(value, 1), 1U << 30)));
}
static unsigned power_above(uint64_t value) { return power_below(2 * MAX(value, 1) - 1); }
static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most) {
  return MAX(MIN(value, most), least);
}

static uint64_t busy_threads(const Choice *choice) {
  int count = choice->request->device->multiprocessors;
  return (uint64_t)(count ? count : USUAL_MULTIPROCESSORS) * BUSY_THREADS;
}

// The widest load that suits the box's address and this many elements, and its strides but that of
// the innermost axis of either kind.
static unsigned aligned_bytes(const Choice *choice, uint64_t elements) {
  const Box *box = choice->box;
  for (unsigned at = 1; at < box->rank; at++)
    elements |=
        (uint64_t)box->axes[at][KEPT].step.offset | (uint64_t)box->axes[at][REDUCED].step.offset;
  uint64_t bits = elements * choice->size | (uintptr_t)box->data | WIDEST_LOAD;
  return (unsigned)(bits & -bits);
}

// That with which every run of the innermost axis of this kind begins and ends.
static unsigned aligned_bytes_of_runs(const Choice *choice, int kind) {
  const BoxAxis *inner = choice->box->axes[0];
  return aligned_bytes(choice, inner[kind].length.value | (uint64_t)inner[!kind].step.offset);
}

// Left to itself, the compiler spends registers on rare branches, and too few threads are resident
// to keep the memory busy.
static int least_blocks(const Choice *choice) {
  const Demands *demands = &choice->request->demands;
  const Schedule *schedule = &choice->schedule;
  unsigned loads = (unsigned)(schedule->loads * schedule->together);
  unsigned loaded = schedule->staged
                        ? 16
                        : loads * (schedule->columns && schedule->ragged
                                       ? 4
                                       : quotient_up((unsigned)schedule->vector * choice->size, 4));
  unsigned state =
      schedule->columns ? 10 + demands->registers * (unsigned)schedule->vector : demands->registers;
  unsigned registers = 24 + MAX(loaded, 16) + state +
                       (schedule->segmented + schedule->ragged + 2 * demands->has_expressions) * 8;
  unsigned resident_threads = choice->request->device->architecture == 75 ? 1024 : 1536;
  return (int)knob("K_BLOCKS",
                   (unsigned)clamp(REGISTERS / choice->threads / ((registers + 7) / 8 * 8), 1,
                                   resident_threads / choice->threads));
}

static unsigned loads_in_flight(const Choice *choice, unsigned bytes) {
  int tuned = choice->request->job->tuning.items_per_thread;
  return tuned != AUTO ? (unsigned)tuned
                       : MIN(knob("K_FLIGHT", BYTES_IN_FLIGHT) / bytes, MOST_LOADS);
}

// The steps that a lane should take at most: few enough to fill the GPU, and enough to pay for a
// merge.
static unsigned steps_a_lane(const Choice *choice, unsigned lanes, unsigned per_step,
                             unsigned most) {
  const ScheduleRequest *request = choice->request;
  uint64_t loads = (unsigned)choice->schedule.loads,
           fair = request->elements / (unsigned)choice->schedule.vector / busy_threads(choice) *
                  knob("K_FAIR", 1);
  uint64_t steps =
      MAX(clamp(fair, 4 * loads, most), request->demands.least_piece / lanes / per_step);
  return (unsigned)(request->demands.partial_bytes ? MIN(steps, MOST_A_LANE / 2 / per_step)
                                                   : steps);
}

// A group that is up to twice as long as a piece should be stays whole.
static void split_evenly(Choice *choice, unsigned steps_each) {
  BoxShare *share = &choice->box->share;
  uint64_t span = (uint64_t)steps_each * share->lanes,
           round = (uint64_t)share->lanes * (unsigned)choice->schedule.loads;
  unsigned splits = share->steps <= 2 * span ? 1 : quotient_up(share->steps, span);
  share->span = (unsigned)(quotient_up(quotient_up(share->steps, splits), round) * round);
  share->splits = divisor_of(quotient_up(share->steps, share->span));
}

// An aligned load that overhangs its run wastes some bytes, so it must be much wider to pay.
static void choose_row_loads(Choice *choice) {
  const BoxAxis *run = &choice->box->axes[0][REDUCED];
  uint64_t run_bytes = (uint64_t)run->length.value * choice->size;
  unsigned bytes = run->step.offset == 1 ? aligned_bytes_of_runs(choice, REDUCED) : choice->size;
  unsigned overhanging =
      run->step.offset == 1 ? MIN(power_below(run_bytes / knob("K_OVER", 4)), WIDEST_LOAD) : 0;
  Schedule *schedule = &choice->schedule;
  schedule->ragged = overhanging >= (run_bytes < knob("K_LONG", 256) ? 4 : 2) * bytes;
  if (choice->request->is_plain) {
    schedule->ragged = overhanging == WIDEST_LOAD;
    bytes = choice->size;
  }
  schedule->vector = (int)((schedule->ragged ? overhanging : bytes) / choice->size);
}

static unsigned choose_row_lanes(const Choice *choice) {
  const Demands *demands = &choice->request->demands;
  const BoxShare *share = &choice->box->share;
  unsigned most = demands->most_teams ? power_below(choice->threads) : WARP;
  // Up to 8 lanes, each takes its loads at once. More must each have enough to pay for their merge.
  unsigned lanes = MIN(power_above(quotient_up(share->steps, knob("K_PER", 4))), knob("K_FEW", 4));
  lanes = MAX(lanes, power_below(share->steps / knob("K_MANY", demands->merges_slowly ? 32 : 16)));
  // Lanes that are spread over short runs would each fetch a sector of their own.
  if (choice->schedule.segmented &&
      share->loads.value * (unsigned)choice->schedule.vector * choice->size < 64)
    lanes = MIN(lanes, power_below(share->loads.value));
  uint64_t groups = choice->request->elements / choice->box->size;
  while (groups * lanes < busy_threads(choice) / 2 && share->steps > 4 * lanes)
    lanes *= 2;
  if (demands->most_teams)
    lanes = MAX(lanes, power_above(quotient_up(choice->threads, demands->most_teams)));
  // A whole block leaves fewer pieces of a long row to be merged.
  bool is_long = share->steps / choice->threads >= knob("K_WIDE", 64) && most == WARP;
  return is_long && choice->threads == power_below(choice->threads) ? choice->threads
                                                                    : MIN(lanes, most);
}

static unsigned schedule_rows(Choice *choice) {
  const ScheduleRequest *request = choice->request;
  Schedule *schedule = &choice->schedule;
  Box *box = choice->box;
  BoxShare *share = &box->share;
  choose_row_loads(choice);
  unsigned vector = (unsigned)schedule->vector, bytes = vector * choice->size,
           run = box->axes[0][REDUCED].length.value;
  share->loads = divisor_of(quotient_up(run + (schedule->ragged ? vector - 1 : 0), vector));
  share->steps = box->size / run * share->loads.value;
  share->lanes = choose_row_lanes(choice);
  share->teams = divisor_of(choice->threads / share->lanes);

  unsigned loads = loads_in_flight(choice, bytes), needed = quotient_up(share->steps, share->lanes);
  bool is_short = 2 * needed <= loads && !request->is_plain && !request->demands.most_teams;
  schedule->together = is_short ? (int)MIN(loads / needed, knob("K_TOGETHER", 4)) : 1;
  schedule->loads = (int)(is_short ? needed : loads);
  split_evenly(choice, steps_a_lane(choice, share->lanes, vector,
                                    knob("K_STEPS", request->demands.registers > 2 ? 64 : 32)));

  uint64_t a_round = (uint64_t)share->teams.value * (unsigned)schedule->together;
  uint64_t rounds = quotient_up((uint64_t)box->groups * share->splits.value, a_round);
  uint64_t worth = knob("K_TASK", 32 << 10) / (a_round * share->span * bytes);
  share->rounds =
      (unsigned)clamp(MIN(worth, rounds * choice->threads / busy_threads(choice) / 4), 1, 16);
  return quotient_up(rounds, share->rounds);
}

// How many rows a stage of so many bytes is sure to hold. It is 0 unless they follow one another in
// memory, with gaps no larger than themselves.
static uint64_t rows_in_stage(const Choice *choice, unsigned bytes) {
  const Box *box = choice->box;
  const BoxAxis *inner = &box->axes[0][KEPT], *outer = &box->axes[MIN(box->rank - 1, 1)][KEPT];
  bool has_outer = box->groups > inner->length.value;
  long long gap = has_outer ? outer->step.offset - inner->step.offset * inner->length.value : 0;
  long long pitch = inner->step.offset + (gap + inner->length.value - 1) / inner->length.value;
  long long room = (long long)((bytes - 2 * WIDEST_LOAD) / choice->size) - gap;
  if ((has_outer && box->groups > (uint64_t)inner->length.value * outer->length.value) || gap < 0 ||
      room < 0 || inner->step.offset < box->size || pitch > 2LL * box->size)
    return 0;
  return (uint64_t)(room / pitch);
}

// Gives 0 if the box does not suit it.
static unsigned schedule_staged(Choice *choice) {
  const ScheduleRequest *request = choice->request;
  Box *box = choice->box;
  Schedule staged = choice->schedule;
  int tuned = request->job->tuning.items_per_thread;
  staged.staged = true;
  staged.vector = (int)(WIDEST_LOAD / choice->size);
  staged.loads = tuned == AUTO ? (int)knob("K_STAGE", STAGED_LOADS) : tuned;
  unsigned bytes = schedule_stage_bytes(&staged, choice->threads);
  if (request->is_plain || request->demands.most_teams || staged.segmented ||
      box->axes[0][REDUCED].step.offset != 1 || box->size <= (choice->size < 4 ? 2 : 4) ||
      aligned_bytes_of_runs(choice, REDUCED) >= knob("K_ALIGNED", WIDEST_LOAD) ||
      bytes + choice->threads * request->demands.partial_bytes >
          (unsigned)request->device->shared_per_block)
    return 0;
  uint64_t rows = rows_in_stage(choice, bytes);
  if (rows < knob("K_LEAST", 3 * WARP / 2))
    return 0;
  BoxShare *share = &box->share;
  share->teams = divisor_of((unsigned)MIN(rows, choice->threads));
  share->lanes = choice->threads / share->teams.value;
  share->rounds = (unsigned)(rows / share->teams.value);
  share->span = quotient_up(box->size, share->lanes);
  share->splits = divisor_of(1);
  choice->schedule = staged;
  return quotient_up(box->groups, (uint64_t)share->rounds * share->teams.value);
}

// Words are shifted into place only where whole elements would be narrower than a word.
static void choose_column_loads(Choice *choice) {
  const Demands *demands = &choice->request->demands;
  const BoxAxis *across = &choice->box->axes[0][KEPT];
  unsigned most = power_below(knob("K_REGS", COLUMN_REGISTERS) / demands->registers) * choice->size;
  // One narrow element a load is too few, whatever the registers.
  if (demands->registers <= COLUMN_REGISTERS)
    most = MAX(most, MAX(MIN(2 * choice->size, 8), 4));
  if (across->step.offset != 1 || demands->most_teams || choice->request->is_plain)
    most = choice->size;
  Schedule *schedule = &choice->schedule;
  Box *box = choice->box;
  unsigned width = across->length.value, bytes = MIN(aligned_bytes_of_runs(choice, KEPT), most);
  schedule->folded =
      bytes < most && !schedule->segmented && box->axes[0][REDUCED].step.offset == width &&
      (uint64_t)box->size * choice->size >=
          (uint64_t)BYTES_READ_A_PARTIAL * MAX(demands->partial_bytes, 8) * (most / choice->size) &&
      (uint64_t)box->groups * WIDEST_LOAD <= MOST_IN_BOX;
  if (schedule->folded)
    bytes = MIN(aligned_bytes(choice, 0), most);
  schedule->ragged =
      bytes < 4 && most >= 4 && (schedule->folded || (uint64_t)width * choice->size >= 24);
  unsigned vector = (schedule->ragged ? MIN(most, 8) : bytes) / choice->size;
  schedule->vector = (int)vector;
  box->share.fold = schedule->folded ? vector / MIN(width & -width, vector) : 1;
  schedule->folded = box->share.fold > 1;
}

static unsigned schedule_columns(Choice *choice) {
  const Demands *demands = &choice->request->demands;
  Schedule *schedule = &choice->schedule;
  Box *box = choice->box;
  BoxShare *share = &box->share;
  choose_column_loads(choice);
  unsigned vector = (unsigned)schedule->vector, width = box->axes[0][KEPT].length.value;
  unsigned loads =
      loads_in_flight(choice, MIN(vector * choice->size, knob("K_DEEP", WIDEST_LOAD / 2)));
  schedule->loads =
      (int)(choice->request->is_plain ? loads : MIN(loads, MAX(power_above(box->size), 4)));
  share->loads = divisor_of(quotient_up((uint64_t)width * share->fold, vector));
  share->steps = quotient_up(box->size, share->fold);

  unsigned vectors = box->groups / width * share->loads.value,
           most_steps = knob("K_ROWS", demands->merges_slowly ? 512 : 256);
  // A warp reads whole lines: of one row if that is wide enough, and else of several.
  unsigned least_teams =
      share->loads.value < 2 * WARP ? share->loads.value : knob("K_ACROSS", WARP);
  unsigned wanted =
      share->steps / (least_teams < WARP ? loads : steps_a_lane(choice, 1, 1, most_steps));
  unsigned teams = (unsigned)clamp(choice->threads / power_below(wanted), least_teams, vectors);
  teams = MIN(teams, demands->most_teams ? demands->most_teams : teams);
  share->teams = divisor_of(MIN(teams, choice->threads));
  share->lanes =
      (unsigned)clamp(choice->threads / share->teams.value, 1, quotient_up(share->steps, 4));
  split_evenly(choice, steps_a_lane(choice, share->lanes, 1, most_steps));
  unsigned splits = share->splits.value;
  share->splits = divisor_of(splits * share->fold);
  return quotient_up(vectors, share->teams.value) * splits;
}

static unsigned schedule_merge(Choice *choice) {
  BoxShare *share = &choice->box->share;
  if (!choice->request->demands.partial_bytes ||
      (share->splits.value == 1 && !choice->request->has_records))
    return 0;
  uint64_t filling = busy_threads(choice) / 2 / choice->box->groups;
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
  counts[TASKS] = (choice.schedule.columns ? schedule_columns : schedule_staged)(&choice);
  if (!counts[TASKS])
    counts[TASKS] = schedule_rows(&choice);
  choice.schedule.least_blocks = least_blocks(&choice);
  counts[MERGE_TASKS] = schedule_merge(&choice);
  counts[GROUPS] = box->groups;
  return choice.schedule;
}
