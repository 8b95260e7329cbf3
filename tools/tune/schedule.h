// Runs a contest within a time: many processes compile while one checks and times.
#ifndef GPUPRIM_TOOLS_TUNE_SCHEDULE_H
#define GPUPRIM_TOOLS_TUNE_SCHEDULE_H

#include "tools/tune/contest.h"

// Opens the contest, which is to be closed even if this fails.
gpuprim_status schedule_run(Contest *contest, const Command *command, double budget_ms);

#endif
