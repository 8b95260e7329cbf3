// The last line of --each: what the counts of all parts add up to, and which part is worst.
#ifndef GPUPRIM_TOOLS_CLI_TOTALS_H
#define GPUPRIM_TOOLS_CLI_TOTALS_H

#include "tools/cli/report.h"

enum { MOST_TOTALS = 16, LONGEST_NAME = 80 };

// Start from {0}.
typedef struct {
  uint64_t elements;
  size_t count;
  struct {
    char name[LONGEST_NAME];
    uint64_t total;
  } counts[MOST_TOTALS];

  struct {
    int gravity; // of the field that makes it worst; 0 if no part is
    long double rank;
    char field[LONGEST_NAME];
    CliText value;
    gpuprim_part_info part;
  } worst;
  bool shows_members; // names are without their files
} Totals;

gpuprim_status totals_add(Totals *totals, const Report *report);
void totals_print(const Totals *totals, FILE *out);

#endif
