// The summary of a search for slow jobs.
#include "tools/bench/bench.h"

#include <stdio.h>

enum { SHOWN = 15 };
#define GOOD_SHARE 0.7

typedef struct {
  const Row *row;
  double share; // of the ceiling
} Outcome;

static Outcome worst[SHOWN + 1]; // in rising order
static unsigned jobs, good, with_peers, behind;

void worst_note(const Row *row, double own, double ceiling, double peer) {
  Outcome outcome = {row, ceiling / own};
  unsigned at = jobs < SHOWN ? jobs : SHOWN;
  for (; at && worst[at - 1].share > outcome.share; at--)
    worst[at] = worst[at - 1];
  worst[at] = outcome;
  jobs++;
  good += outcome.share >= GOOD_SHARE;
  with_peers += row->peer != NULL;
  behind += peer < own;
}

bool worst_print(void) {
  bool met = 10 * good >= 9 * jobs && !behind;
  printf("\n%u of %u jobs reach %.0f%% of the ceiling, and %u of the %u with a peer are behind it: "
         "%s\n\n| the slowest | data | of ceiling |\n|---|---|--:|\n",
         good, jobs, 100 * GOOD_SHARE, behind, with_peers, met ? "met" : "MISSED");
  for (unsigned i = 0; i < SHOWN && i < jobs; i++)
    printf("| %s | %s | %.1f%% |\n", worst[i].row->name, shape_names[worst[i].row->data.shape],
           100 * worst[i].share);
  return met;
}
