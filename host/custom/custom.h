// [custom]: the user's own kernel.
#ifndef GPUPRIM_HOST_CUSTOM_CUSTOM_H
#define GPUPRIM_HOST_CUSTOM_CUSTOM_H

#include "host/config/source_file.h"
#include "host/custom/argument.h"
#include "host/engine/plan.h"

typedef struct {
  const Config *config;
  SourceFile source;
  Key name;
  Constants constants; // those known before any file is read
  Argument arguments[MOST_ARGUMENTS];
  size_t argument_count;
  unsigned block[3];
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
bool custom_has_expectations(const Config *config);

// Fills host->final. It neither checks nor saves them.
Status custom_launch(Plan *plan, HostBuffers *host, unsigned repeat, Result **result);
Status custom_run(Plan *plan, const gpuprim_run_options *options, Result **result);

#endif
