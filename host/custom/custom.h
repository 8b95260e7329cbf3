// [custom]: the user's own kernel.
#ifndef GPUPRIM_HOST_CUSTOM_CUSTOM_H
#define GPUPRIM_HOST_CUSTOM_CUSTOM_H

#include "host/config/source_file.h"
#include "host/custom/argument.h"
#include "host/engine/plan.h"

// What follows from the sizes of a caller's arrays. It is kept until they change.
typedef struct {
  bool is_known;
  uint64_t counts[MOST_ARGUMENTS], scalars[MOST_ARGUMENTS];
  unsigned grid[3];
} SizedLaunch;

typedef struct {
  const Config *config;
  SourceFile source;
  Key name;
  Constants constants; // those known before any file is read
  Argument arguments[MOST_ARGUMENTS];
  size_t argument_count;
  unsigned block[3];
  SizedLaunch sized;
} Custom;

// The data of its one batch.
typedef struct {
  unsigned grid[3];
  void *arguments[MOST_ARGUMENTS];
} CustomLaunch;

// The host's copies of the arguments, which one run can leave for the next. Start from {0}.
typedef struct {
  Values initial[MOST_ARGUMENTS], final[MOST_ARGUMENTS], expected[MOST_ARGUMENTS];
} HostBuffers;

void buffers_free(HostBuffers *host);

// Up to three expressions between commas; what is left out is 1.
Status custom_grid(const Setting *setting, const Constants *constants, unsigned grid[3]);
// That of the plan's launches, within its limits. It adds RESIDENT_BLOCKS to the constants.
Status custom_choose_grid(const Plan *plan, Constants *constants, unsigned grid[3],
                          Warnings *warnings);
bool custom_has_expectations(const Config *config);

// diagnosis.c: what can be told of a kernel without running it.

// By its PTX, and by the driver if it is loaded.
Status custom_check_parameters(const Custom *custom, const Kernel *kernel);
// Warns if an argument is not where the source has a parameter of its name.
Status custom_doubt_order(const Custom *custom, Warnings *warnings);
// Adds to the compiler's error if a name of [define] is its likely cause.
void custom_explain_clash(const Config *config);

// Fills host->final. It neither checks nor saves them.
Status custom_launch(Plan *plan, HostBuffers *host, unsigned repeat, Result **result);
Status custom_run(Plan *plan, const gpuprim_run_options *options, Result **result);

// As gpuprim_plan_launch, once the plan is entered.
Status custom_launch_on(Plan *plan, const gpuprim_inputs *inputs, CUstream stream);

#endif
