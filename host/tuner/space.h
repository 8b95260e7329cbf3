// The candidates of a search: every combination of its keys' values that meets `require`.
#ifndef GPUPRIM_HOST_TUNER_SPACE_H
#define GPUPRIM_HOST_TUNER_SPACE_H

#include "host/engine/job.h"
#include "runtime/text.h"

enum { MOST_AXES = 16, MOST_COMBINATIONS = 100000 };

extern const Section search_section;

typedef struct {
  const char *values[MOST_AXES];
  unsigned ranks[MOST_AXES];
  size_t same_code_as;
} Candidate;

// It points into the config that it was made from.
typedef struct {
  Strings keys, values[MOST_AXES];
  Candidate *candidates; // the first is the config as it stands
  size_t count;
} Space;

// Free the space even if this fails.
Status space_create(Space *space, const Job *job, int multiprocessors);
// The config with a candidate's values. Destroy it even if this fails.
Status space_apply(const Space *space, const Config *config, size_t candidate, Config **changed);
void space_free(Space *space);

#endif
