// A checked config: what to compute, whatever the backend.
#ifndef GPUPRIM_HOST_ENGINE_JOB_H
#define GPUPRIM_HOST_ENGINE_JOB_H

#include "host/array/array_fields.h"
#include "host/array/result.h"
#include "host/expression/loader.h"
#include "kernels/common/cells.h"
#include "kernels/common/quantiles.h"

typedef struct Op Op;

extern const Section kernel_section;

enum { AUTO = -1, LAST_STAGE = MOST_STAGES };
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

// What is known of the input when a plan is made.
typedef struct {
  bool is_given, is_generated;
  Variables variables;
  Type offset_type;
  unsigned channels; // 0 unless a file states them
  uint64_t count;
  char groups[40]; // their kind and rough size, if the job has any and the shape is known
} InputFacts;

// The totals of a job whose elements go to cells, as in kernels/common/cells.h.
typedef struct {
  const Loader *loader; // any key is its last value
  unsigned group_cells;
  bool omits_nan;
  int outside_slot;         // of the field that counts the elements of no group, if there is one
  unsigned count;           // 0 if the job has no cells
  Total items[MOST_TOTALS]; // with all the limbs that they can need
} CellTotals;

// The quantiles that are wanted of one of the loader's values.
typedef struct {
  unsigned value;
  Quantiles wanted;
} OrderedValue;

// The algorithms of a reduction. For quantiles, the first lets a sample guide the search.
enum { SINGLE_PASS, MULTI_PASS };

typedef struct {
  const Loader *loader; // any key is its last value
  Quantile *table;      // the job's, into which each `wanted` points
  bool are_alone;       // they give every field, so the op need not read the groups as well
  bool need_sizes;      // but on the CPU it must, for their tolerances
  unsigned count;       // 0 if the job has none
  OrderedValue items[MOST_VALUES];
} JobQuantiles;

// Fields that are lists of some of a group's elements, and so no longer than the largest group.
typedef struct {
  uint64_t most, length; // `most` is 0 if the job has none
  size_t item_bytes;     // in a record
} Lists;

typedef struct {
  const Op *op;
  const Config *config; // it outlives the job
  InputFacts input;
  Tuning tuning;
  const char *origins[TUNING_KEYS]; // "config", "set", "tuned" or "default"

  Grouping grouping;
  bool has_replays; // the host cannot count the elements, since a graph may add them many times
  // An aggregate inside another takes a job of its own, which hands its fields on to the next.
  unsigned stage, stages;    // `configure` raises the latter
  GroupValues *group_values; // its loader's, if there are several stages
  int group_value_slots[MOST_GROUP_VALUES];

  // The op's `configure` sets those of the rest that it needs.
  Type type; // of the elements; that of the widest input, if it reads any
  Code code;
  Field fields[MOST_FIELDS]; // by their slots in Outputs; without a name where a slot is unused
  size_t slot_count;         // of those, no more are used
  bool has_only_boxes;       // even a whole array is taken as a group
  CellTotals totals;
  JobQuantiles quantiles;
  Lists lists;
  ArrayFields arrays;
  size_t state_bytes, table_bytes;
  uint64_t table_hash;         // of whatever in the table depends on [define]
  size_t record_bytes;         // of a group's state on its way; 0 if the job can have no groups
  unsigned passes;             // over all the items
  const char *passes_reason;   // why there is more than one
  unsigned channels;           // that it tells apart; 0 if it does not
  bool needs_order;            // the result depends on where each element stands
  uint64_t index_count;        // that a run takes, or takes first
  uint64_t most_items;         // that there are
  bool is_adaptive;            // a run goes on while Op.extend asks for more
  uint64_t elements_per_item;  // as a point has coordinates
  uint64_t item_cost;          // on the CPU, in elements of a plain histogram
  uint64_t work_bytes;         // read or made in one run, as far as is known
  const char *gpu_only_reason; // NULL if the CPU can run it
  Warnings warnings;           // about the config
  void *options;               // the op's own
} Job;

// Without an input, the type is the config's. What was tuned for the device of that name, if any,
// fills in the tuning. The config's formulas get their numbers. Free the job even if this fails.
Status job_create(Job *job, Config *config, const gpuprim_input *input, const char *device,
                  unsigned stage);
// A job like `old` for a config with other numbers. An error unless the same kernels serve it. Free
// it even if this fails.
Status job_renew(Job *job, const Job *old, Config *config);
// Once `stages` is known: makes a number of LAST_STAGE.
static inline void job_settle_stage(Job *job) { job->stage = MIN(job->stage, job->stages - 1); }
// The field in that slot, for these groups, or for any if that is NULL.
Field job_field_for(const Job *job, size_t slot, const Groups *groups);
// Gives its lists that length, in the fields and in a record.
void job_set_list_length(Job *job, uint64_t length);
// As a config would have it.
Numeral job_tuning_text(const Job *job, size_t index, int value);
static inline bool job_has_groups(const Job *job) { return job->grouping.setting; }
static inline bool job_has_axes(const Job *job) {
  return job_has_groups(job) && job->grouping.kind <= BY_BLOCK;
}
static inline bool job_has_cells(const Job *job) { return job->totals.count; }
static inline bool job_has_quantiles(const Job *job) { return job->quantiles.count; }
// Whether its state or its fields depend on the array, so that several cannot share a launch.
// That holds for all its stages alike.
static inline bool job_takes_arrays_singly(const Job *job) {
  return job_has_cells(job) || job->quantiles.table || job->lists.most;
}
// Whether the greatest key tells how many groups there are.
static inline bool job_finds_groups(const Job *job) {
  return job->grouping.kind == BY_KEYS && !job->grouping.count;
}
// Whether `by` is a column of text or of times, whose cells name the groups.
static inline bool job_names_groups(const Job *job) {
  return variables_key(&job->input.variables) >= 0;
}
// Whether its accumulator must be told the shape of what comes.
static inline bool job_needs_shape(const Job *job) {
  return job_has_axes(job) || job->has_only_boxes;
}
// Whether the kernels for a whole array serve it.
static inline bool job_is_flat(const Job *job) {
  return !job_needs_shape(job) && !job_has_cells(job);
}
// Whether a batch can be added again and again by the same launch: nothing depends on its position.
static inline bool job_adds_up_replays(const Job *job) {
  return job->has_replays && job->passes == 1 && job->stages == 1 && !job->index_count &&
         (job->state_bytes || job_has_cells(job)) && !job_needs_shape(job) &&
         !job_finds_groups(job) && !job_has_quantiles(job) && job->grouping.kind != BY_OFFSETS &&
         (!job->needs_order || job->channels > 1);
}
// Whether kernel.algorithm has any effect.
static inline bool job_has_algorithms(const Job *job) {
  return job_is_flat(job) || (job_has_quantiles(job) && !job_has_groups(job));
}
static inline bool job_has_operands(const Job *job) { return job->input.variables.count > 1; }
// Of an element of each input.
static inline size_t job_element_bytes(const Job *job) {
  return job_has_operands(job) ? variables_bytes(&job->input.variables) : type_size(job->type);
}
// As many bytes in flight as so many loads of one input have.
static inline int job_loads(const Job *job, int of_one) {
  return MAX((int)(((size_t)of_one * type_size(job->type) + job_element_bytes(job) / 2) /
                   job_element_bytes(job)),
             1);
}
static inline bool job_has_arrays(const Job *job) { return job->arrays.count; }
// Whether it works along an axis, by groups or not.
static inline bool job_reads_axes(const Job *job) {
  return job_has_axes(job) || job->arrays.along.setting;
}
void job_free(Job *job);

#endif
