// What is printed about one run: a line of JSON, or a summary.
#ifndef GPUPRIM_TOOLS_CLI_REPORT_H
#define GPUPRIM_TOOLS_CLI_REPORT_H

#include "tools/cli/cli.h"

// How results are shown, and what they are of.
typedef struct {
  const char *sort, *print; // each a field, or NULL
  uint64_t top;             // 0: all, or as many as is usual
  bool is_json;
  const gpuprim_config *config;
  const gpuprim_input *input;
} View;

typedef struct {
  const char *input; // NULL unless parts run one by one
  const gpuprim_device *device;
  const gpuprim_plan *plan;
  const gpuprim_run_options *options;
  const gpuprim_result *result;
  gpuprim_result_info info;
  bool agrees, reuses_plan;
  double driver_ms, compile_ms, total_ms;
  double previous_us; // of the run before, if this one follows a save
  const View *view;
  gpuprim_part_info part; // the one that was read, or the first
} Report;

// What was last said of a plan's kernels and settings. Start from {0}.
typedef struct {
  Passage passage;
  uint64_t state; // a hash of what in them can change
} PlanText;

gpuprim_status report_json(HeldOutput *held, const Report *report, PlanText *last);
gpuprim_status report_json_unread(FILE *out, const gpuprim_part_info *part);
gpuprim_status report_summary(FILE *out, const Report *report);
// For --print.
gpuprim_status report_field(FILE *out, const Report *report);
// As "NVIDIA H200" or "the CPU, as rank 0 of 3".
void report_place(FILE *out, const gpuprim_device *device, const gpuprim_team *team);

#endif
