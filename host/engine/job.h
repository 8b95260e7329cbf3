// A checked config: what to compute, whatever the backend.
#ifndef GPUPRIM_HOST_ENGINE_JOB_H
#define GPUPRIM_HOST_ENGINE_JOB_H

#include "host/config/config.h"

typedef struct Op Op;

extern const Section kernel_section;

enum { AUTO = -1 };
enum { USERS_BLOCK_THREADS = 256 }; // what BLOCK_THREADS is in a config that leaves it open

// The [kernel] section. Each is AUTO unless the config or a tuning record chose.
typedef struct {
  int algorithm, block_threads, items_per_thread, max_blocks, cooperative;
} Tuning;

enum { TUNING_KEYS = sizeof(Tuning) / sizeof(int) };

// The members stand in the order of the section's options.
static inline int tuning_at(const Tuning *tuning, size_t index) {
  return ((const int *)tuning)[index];
}

typedef struct {
  const Op *primitive;
  Type type, emitted_type;
  Tuning tuning;
  const char *origins[TUNING_KEYS]; // "config", "set", "tuned" or "default"
  uint64_t work_bytes;              // read or made in one run, as far as is known
  size_t state_bytes;
  unsigned stated_channels; // by the input; 0 if it does not
  bool has_input, input_is_generated;
  unsigned absent_fields;      // a bit for each of the primitive's fields that this result lacks
  unsigned channels;           // that the primitive tells apart; 0 if it does not
  bool needs_order;            // the result depends on where each element stands
  const char *pre_pass_reason; // why it needs a first pass over all the data; NULL if it does not
  uint64_t largest_chunk; // elements in one update, as far as is known; scratch need hold no more
  const char *gpu_only_reason;
  uint64_t most_elements; // 0: no limit
  uint64_t element_cost;  // on the CPU, in elements of a plain histogram; 0 is 1
  Warnings warnings;      // about the config
  void *options;          // the primitive's own
} Job;

// Without an input, the type is the config's. What was tuned for the device of that name, if any,
// fills in the tuning. Free the job even if this fails.
Status job_create(Job *job, const Config *config, const gpuprim_input *input, const char *device);
// As a config would have it.
Numeral job_tuning_text(const Job *job, size_t index, int value);
void job_free(Job *job);

#endif
