// The schedules for groups whose elements are neighbours in memory.
#include "host/engine/schedule_choice.h"

#include <assert.h>

enum {
  LOADS_A_RAGGED_RUN = 4, // at least, so that little of them overhangs
  LONG_RUN_BYTES = 256,   // from here on, overhanging loads pay even if they are only twice as wide
  SHORT_RUN_BYTES = 64,
  FEW = 4,                  // lanes, and loads for each, that a short row gets
  STEPS_WORTH_A_MERGE = 16, // of a lane
  LONGEST_PIECE = 32, // steps of a lane; longer tasks would leave the GPU half idle at the end
  MOST_TOGETHER = 4,
  TASK_BYTES = 32 << 10, // that pay for starting a block
  MOST_ROUNDS = 16,
  STAGED_LOADS = 8,
  LEAST_STAGED_ROWS = 48,
};

// Where merges are slow, a lane takes twice the steps between them.
static unsigned scaled_to_merges(const Choice *choice, unsigned steps) {
  return choice->request->demands.merges_slowly ? 2 * steps : steps;
}

// An aligned load that overhangs its run wastes some bytes, so it must be much wider to pay.
static void choose_row_loads(Choice *choice) {
  const BoxAxis *run = &choice->box->axes[0][REDUCED];
  uint64_t run_bytes = (uint64_t)run->length.value * choice->size;
  unsigned bytes = run->step.offset == 1 ? choice_aligned_run_bytes(choice, REDUCED) : choice->size;
  unsigned overhanging =
      run->step.offset == 1 ? MIN(power_below(run_bytes / LOADS_A_RAGGED_RUN), WIDEST_LOAD) : 0;
  Schedule *schedule = &choice->schedule;
  schedule->ragged = overhanging >= (run_bytes < LONG_RUN_BYTES ? 4 : 2) * bytes;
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
  unsigned worth = scaled_to_merges(choice, STEPS_WORTH_A_MERGE);
  unsigned lanes = MIN(power_above(quotient_up(share->steps, FEW)), FEW);
  lanes = MAX(lanes, power_below(share->steps / worth));
  // Lanes that are spread over short runs would each fetch a sector of their own.
  if (choice->schedule.segmented &&
      share->loads.value * (unsigned)choice->schedule.vector * choice->size < SHORT_RUN_BYTES)
    lanes = MIN(lanes, power_below(share->loads.value));
  uint64_t groups = choice->request->elements / choice->box->size;
  while (groups * lanes < choice_busy_threads(choice) / 2 && share->steps > FEW * lanes)
    lanes *= 2;
  if (demands->most_teams)
    lanes = MAX(lanes, power_above(quotient_up(choice->threads, demands->most_teams)));
  // A whole block leaves fewer pieces of a long row to be merged.
  bool is_long = share->steps / choice->threads >= worth && most == WARP;
  return is_long && choice->threads == power_below(choice->threads) ? choice->threads
                                                                    : MIN(lanes, most);
}

unsigned choose_rows(Choice *choice) {
  const ScheduleRequest *request = choice->request;
  Schedule *schedule = &choice->schedule;
  Box *box = choice->box;
  BoxShare *share = &box->share;
  choose_row_loads(choice);
  unsigned vector = (unsigned)schedule->vector, bytes = vector * choice->size,
           run = box->axes[0][REDUCED].length.value;
  assert(bytes);
  share->loads = divisor_of(quotient_up(run + (schedule->ragged ? vector - 1 : 0), vector));
  share->steps = box->size / run * share->loads.value;
  share->lanes = choose_row_lanes(choice);
  share->teams = divisor_of(choice->threads / share->lanes);

  unsigned loads = choice_loads(choice, bytes), needed = quotient_up(share->steps, share->lanes);
  bool is_short = 2 * needed <= loads && !request->is_plain && !request->demands.most_teams;
  schedule->together = is_short ? (int)MIN(loads / needed, MOST_TOGETHER) : 1;
  schedule->loads = (int)(is_short ? needed : loads);
  choice_split(choice, choice_steps_a_lane(choice, share->lanes, vector,
                                           scaled_to_merges(choice, LONGEST_PIECE)));

  uint64_t a_round = (uint64_t)share->teams.value * (unsigned)schedule->together;
  uint64_t rounds = quotient_up((uint64_t)box->groups * share->splits.value, a_round);
  uint64_t worth = TASK_BYTES / (a_round * share->span * bytes);
  share->rounds = (unsigned)clamp(
      MIN(worth, rounds * choice->threads / choice_busy_threads(choice) / FEW), 1, MOST_ROUNDS);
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

// The very shortest rows are quicker to read an element at a time.
unsigned choose_staged_rows(Choice *choice) {
  const ScheduleRequest *request = choice->request;
  Box *box = choice->box;
  Schedule staged = choice->schedule;
  int tuned = request->job->tuning.items_per_thread;
  staged.staged = true;
  staged.vector = (int)(WIDEST_LOAD / choice->size);
  staged.loads = tuned == AUTO ? STAGED_LOADS : tuned;
  unsigned bytes = schedule_stage_bytes(&staged, choice->threads);
  if (request->is_plain || request->demands.most_teams || job_has_operands(request->job) ||
      staged.segmented || box->axes[0][REDUCED].step.offset != 1 ||
      box->size <= (choice->size < WORD ? 2 : FEW) ||
      choice_aligned_run_bytes(choice, REDUCED) == WIDEST_LOAD ||
      bytes + choice->threads * request->demands.partial_bytes >
          (unsigned)request->device->shared_per_block)
    return 0;
  uint64_t rows = rows_in_stage(choice, bytes);
  if (rows < LEAST_STAGED_ROWS)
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
