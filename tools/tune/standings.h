// What gpuprim-tune prints: a ranked table, or JSON.
#ifndef GPUPRIM_TOOLS_TUNE_STANDINGS_H
#define GPUPRIM_TOOLS_TUNE_STANDINGS_H

#include "tools/tune/contest.h"

typedef struct {
  const Contest *contest;
  Decision decision;
  const char *written, *record; // paths; each may be NULL
  bool shows_all;
} Standings;

gpuprim_status standings_json(FILE *out, const Standings *standings);
void standings_print(FILE *out, const Standings *standings);

#endif
