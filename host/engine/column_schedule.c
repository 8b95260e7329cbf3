// The schedule for groups that are neighbours in memory.
#include "host/engine/schedule_choice.h"

enum {
  COLUMN_REGISTERS = 16, // of a thread, for the states of its columns
  SHIFTED_BYTES = 8,     // of a load that is shifted into place
  LEAST_SHIFTED_ROW = 3 * SHIFTED_BYTES,
  BYTES_READ_A_PARTIAL = 32, // for each byte of the pieces that folding makes, or it does not pay
  LEAST_LOADS = 4,
  LONGEST_PIECE = 256, // steps of a lane, or twice as many where merges are slow
};

// One narrow element a load is too few, whatever the registers.
static unsigned widest_column_load(const Choice *choice) {
  const ScheduleRequest *request = choice->request;
  unsigned registers = request->demands.registers;
  if (choice->box->axes[0][KEPT].step.offset != 1 || request->demands.most_teams ||
      request->is_plain || registers > COLUMN_REGISTERS)
    return choice->size;
  return MAX(power_below(COLUMN_REGISTERS / registers) * choice->size,
             (unsigned)clamp(2ULL * choice->size, WORD, 2ULL * WORD));
}

// Words are shifted into place only where whole elements would be narrower than a word.
static void choose_column_loads(Choice *choice) {
  const Demands *demands = &choice->request->demands;
  const BoxAxis *across = &choice->box->axes[0][KEPT];
  unsigned most = widest_column_load(choice);
  Schedule *schedule = &choice->schedule;
  Box *box = choice->box;
  unsigned width = across->length.value, bytes = MIN(choice_aligned_run_bytes(choice, KEPT), most);
  schedule->folded =
      bytes < most && !schedule->segmented && box->axes[0][REDUCED].step.offset == width &&
      (uint64_t)box->size * choice->size >=
          (uint64_t)BYTES_READ_A_PARTIAL * MAX(demands->partial_bytes, 8) * (most / choice->size) &&
      (uint64_t)box->groups * WIDEST_LOAD <= MOST_IN_BOX;
  if (schedule->folded)
    bytes = MIN(choice_aligned_bytes(choice, 0), most);
  schedule->ragged = bytes < WORD && most >= WORD && !job_has_operands(choice->request->job) &&
                     (schedule->folded || (uint64_t)width * choice->size >= LEAST_SHIFTED_ROW);
  unsigned vector = (schedule->ragged ? MIN(most, SHIFTED_BYTES) : bytes) / choice->size;
  schedule->vector = (int)vector;
  box->share.fold = schedule->folded ? vector / MIN(width & -width, vector) : 1;
  schedule->folded = box->share.fold > 1;
}

unsigned choose_columns(Choice *choice) {
  const Demands *demands = &choice->request->demands;
  Schedule *schedule = &choice->schedule;
  Box *box = choice->box;
  BoxShare *share = &box->share;
  choose_column_loads(choice);
  unsigned vector = (unsigned)schedule->vector, width = box->axes[0][KEPT].length.value;
  // Of the widest loads, it has twice the usual bytes in flight.
  unsigned loads = choice_loads(choice, MIN(vector * choice->size, WIDEST_LOAD / 2));
  schedule->loads =
      (int)(choice->request->is_plain ? loads
                                      : MIN(loads, MAX(power_above(box->size), LEAST_LOADS)));
  share->loads = divisor_of(quotient_up((uint64_t)width * share->fold, vector));
  share->steps = quotient_up(box->size, share->fold);

  unsigned vectors = box->groups / width * share->loads.value,
           most_steps = (demands->merges_slowly ? 2 : 1) * LONGEST_PIECE;
  // A warp reads whole lines: of one row if that is wide enough, and else of several.
  unsigned least_teams = share->loads.value < 2 * WARP ? share->loads.value : WARP;
  unsigned wanted =
      share->steps / (least_teams < WARP ? loads : choice_steps_a_lane(choice, 1, 1, most_steps));
  unsigned teams = (unsigned)clamp(choice->threads / power_below(wanted), least_teams, vectors);
  teams = MIN(teams, demands->most_teams ? demands->most_teams : teams);
  share->teams = divisor_of(MIN(teams, choice->threads));
  share->lanes = (unsigned)clamp(choice->threads / share->teams.value, 1,
                                 quotient_up(share->steps, LEAST_LOADS));
  choice_split(choice, choice_steps_a_lane(choice, share->lanes, 1, most_steps));
  unsigned splits = share->splits.value;
  share->splits = divisor_of(splits * share->fold);
  return quotient_up(vectors, share->teams.value) * splits;
}
