// [custom]: the user's own kernel.
#ifndef GPUPRIM_HOST_CUSTOM_CUSTOM_H
#define GPUPRIM_HOST_CUSTOM_CUSTOM_H

#include "host/custom/argument.h"
#include "host/custom/source_file.h"
#include "host/plan.h"

typedef struct {
  Config *config; // a copy, since files are read and expressions evaluated for each run
  SourceFile source;
  Key name;
  Constants constants; // those known before any file is read
  Argument arguments[MOST_ARGUMENTS];
  size_t argument_count;
  Text outcomes[MOST_ARGUMENTS]; // the outputs' elements after the last run
} Custom;

// Up to three expressions between commas; what is left out is 1.
Status custom_shape(const Setting *setting, const Constants *constants, const unsigned most[3],
                    unsigned shape[3]);
bool custom_has_expectations(const Custom *custom);

Status custom_run(Plan *plan, const gpuprim_run_options *options, Result **result);
// A run that saves nothing. It is checked by `expect` if there is any, or else by the last run of
// `model`, which may be NULL.
Status custom_rehearse(Plan *plan, const Plan *model, unsigned repeat, Result **result);

#endif
