#include "tools/tune/contest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Times differ by about this much from one process to the next, which rounds in one do not show.
#define LEAST_NOISE 0.01
#define NOISE_WITHOUT_ROUNDS 0.05

gpuprim_status contest_open(Contest *contest, const Command *command,
                            const gpuprim_device_info *device) {
  *contest = (Contest){.device = *device};
  CHECK(gpuprim_search_create(&contest->search, command->config, command->inputs,
                              command->input_count, device));
  contest->info.size = sizeof contest->info;
  CHECK(gpuprim_search_get_info(contest->search, &contest->info));
  size_t count = gpuprim_search_count(contest->search);
  contest->entrants = calloc(count, sizeof(Entrant));
  contest->ranking = (Entrant **)calloc(count, sizeof(Entrant *));
  if (!contest->entrants || !contest->ranking)
    return CLI_FAIL(GPUPRIM_FAILED, "out of host memory");
  for (; contest->count < count; contest->count++) {
    Entrant *entrant = contest->ranking[contest->count] = &contest->entrants[contest->count];
    *entrant = (Entrant){.info.size = sizeof entrant->info, .verdict = UNTRIED};
    CHECK(gpuprim_search_get(contest->search, contest->count, &entrant->info));
  }
  return GPUPRIM_OK;
}

gpuprim_status contest_close(Contest *contest, gpuprim_status so_far) {
  for (size_t i = 0; i < contest->count; i++)
    free(contest->entrants[i].message);
  free(contest->entrants);
  free((void *)contest->ranking);
  return cli_check(so_far, gpuprim_search_destroy(contest->search));
}

static unsigned distance(const Entrant *a, const Entrant *b) {
  unsigned steps = 0;
  for (size_t i = 0; i < a->info.key_count; i++)
    steps += (unsigned)abs((int)a->info.ranks[i] - (int)b->info.ranks[i]);
  return steps;
}

// The first two are the start and, for a primitive's own candidates, its defaults.
Entrant *contest_next(const Contest *contest, Stage stage) {
  Entrant *next = NULL, *end = contest->entrants + contest->count;
  const Entrant *fastest = contest->entrants;
  for (const Entrant *each = contest->entrants; each < end; each++)
    if (each->verdict == RIGHT &&
        (fastest->verdict != RIGHT || each->trial.kernel_us < fastest->trial.kernel_us))
      fastest = each;
  for (Entrant *each = contest->entrants; each < end && !(next && next < contest->entrants + 2);
       each++)
    if (each->verdict == UNTRIED && each->stage == stage &&
        (!next || distance(each, fastest) < distance(next, fastest)))
      next = each;
  return next;
}

void contest_advance(Contest *contest, size_t candidate, Stage stage) {
  for (size_t i = 0; i < contest->count; i++)
    if (contest->entrants[i].info.same_code_as == contest->entrants[candidate].info.same_code_as)
      contest->entrants[i].stage = stage;
}

void contest_record(Contest *contest, Entrant *entrant, Verdict verdict, const Reply *reply) {
  bool again = entrant->verdict == RIGHT;
  contest->tried += entrant->verdict == UNTRIED;
  entrant->verdict = verdict;
  if (verdict != RIGHT) {
    entrant->message = strdup(reply->message);
    return;
  }
  entrant->trial = reply->trial;
  if (!again)
    return;
  size_t at = entrant->rounds++;
  for (; at && entrant->times[at - 1] > reply->trial.kernel_us; at--)
    entrant->times[at] = entrant->times[at - 1];
  entrant->times[at] = reply->trial.kernel_us;
  entrant->trial.kernel_us = entrant->times[entrant->rounds / 2];
}

static int better_first(const void *left, const void *right) {
  const Entrant *a = *(Entrant *const *)left, *b = *(Entrant *const *)right;
  if (a->verdict != b->verdict)
    return (int)a->verdict - (int)b->verdict;
  if (a->verdict == RIGHT && a->trial.kernel_us != b->trial.kernel_us)
    return a->trial.kernel_us < b->trial.kernel_us ? -1 : 1;
  return a < b ? -1 : 1;
}

void contest_rank(Contest *contest) {
  qsort((void *)contest->ranking, contest->count, sizeof(Entrant *), better_first);
}

// Of its rounds, leaving out the two extremes if there are enough.
static double spread(const Entrant *entrant) {
  size_t skipped = entrant->rounds >= 5;
  return entrant->rounds < 3
             ? NOISE_WITHOUT_ROUNDS * entrant->trial.kernel_us
             : entrant->times[entrant->rounds - 1 - skipped] - entrant->times[skipped];
}

// A time that was measured once may be luck, so any finalist has the better claim.
static const Entrant *fastest_proven(const Contest *contest) {
  for (size_t i = 0; i < contest->count && contest->ranking[i]->verdict == RIGHT; i++)
    if (contest->ranking[i]->rounds && contest->ranking[i] != contest->entrants)
      return contest->ranking[i];
  return contest->ranking[0];
}

Decision contest_decide(Contest *contest) {
  contest_rank(contest);
  const Entrant *start = contest->entrants, *fastest = fastest_proven(contest);
  Decision decision = {fastest->verdict == RIGHT ? fastest : NULL, fastest, 0, 0};
  if (start->verdict != RIGHT)
    return decision;
  decision.gain = fmax(1 - fastest->trial.kernel_us / start->trial.kernel_us, 0);
  decision.noise = fmax(LEAST_NOISE, fmax(spread(start), spread(fastest)) / start->trial.kernel_us);
  decision.winner = decision.gain > decision.noise ? fastest : start;
  return decision;
}
