// What is known about each candidate of a search, and which wins.
#ifndef GPUPRIM_TOOLS_TUNE_CONTEST_H
#define GPUPRIM_TOOLS_TUNE_CONTEST_H

#include "tools/tune/child.h"

enum { FINALISTS = 6, ROUNDS = 7 };

typedef enum { RIGHT, WRONG, REFUSED, FAULTED, HUNG, UNTRIED } Verdict;
typedef enum { UNCOMPILED, COMPILING, COMPILED } Stage;

typedef struct {
  gpuprim_candidate_info info;
  Stage stage;
  Verdict verdict;
  char *message; // why it is not right
  gpuprim_trial trial;
  // A finalist is timed again in rounds. Their median replaces its first time, which was lucky.
  double times[ROUNDS];
  size_t rounds;
} Entrant;

typedef struct {
  gpuprim_search *search;
  gpuprim_search_info info;
  gpuprim_device_info device;
  Entrant *entrants;
  Entrant **ranking;
  size_t count, tried;
} Contest;

typedef struct {
  const Entrant *winner; // the config as it stands, unless it is beaten; NULL if none is right
  const Entrant *fastest;
  double gain, noise; // as shares of the start's time; 0 if the start is not right
} Decision;

// Close the contest even if this fails.
gpuprim_status contest_open(Contest *contest, const Command *command,
                            const gpuprim_device_info *device);
gpuprim_status contest_close(Contest *contest, gpuprim_status so_far);

// The untried candidate at this stage that is most like the fastest so far; NULL if there is none.
Entrant *contest_next(const Contest *contest, Stage stage);
// Sets the stage of all that compile as this one does.
void contest_advance(Contest *contest, size_t candidate, Stage stage);
void contest_record(Contest *contest, Entrant *entrant, Verdict verdict, const Reply *reply);
// Sorts contest->ranking: the right ones first, by their time.
void contest_rank(Contest *contest);
Decision contest_decide(Contest *contest);

#endif
