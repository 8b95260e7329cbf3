// The conditions of [check] over all results of a command. Failures go to stderr as they come.
#ifndef GPUPRIM_TOOLS_CLI_VERDICTS_H
#define GPUPRIM_TOOLS_CLI_VERDICTS_H

#include "tools/cli/report.h"

typedef struct {
  char *name; // NULL until a result has come
  size_t failures;
} Verdict;

// Start from {0}.
typedef struct {
  size_t count, parts, unread;
  Verdict *items;
} Verdicts;

gpuprim_status verdicts_open(Verdicts *verdicts, size_t count);
gpuprim_status verdicts_add(Verdicts *verdicts, const Report *report);
// No check can hold in such a part.
void verdicts_add_unread(Verdicts *verdicts, const gpuprim_part_info *part);
// A line for each.
void verdicts_print(const Verdicts *verdicts, FILE *out);
// Says how many failures were not named. Gives whether there was any.
bool verdicts_conclude(const Verdicts *verdicts);
void verdicts_free(Verdicts *verdicts);

#endif
