// A histogram for each group. Counts add up, so every piece of a group goes straight to the fields.
#include "host/engine/box_work.h"
#include "host/ops/histogram/histogram.h"

enum {
  THREADS = 512,
  WARP = 32,
  BINNING_REGISTERS = 12,
  USUAL_SHARED_BYTES = 48 << 10, // of a block, so that several share a multiprocessor
  ELEMENTS_A_WORD = 8,           // that pay for clearing and reading a word of shared memory
};

_Static_assert(sizeof(Boxes) + sizeof(Targets) + sizeof(Rules) + sizeof(Operands) +
                       MOST_NUMBERS_BESIDE_INPUTS * sizeof(uint64_t) -
                       (MOST_FIELDS - USUAL_FIELDS) * sizeof(void *) <=
                   4096,
               "the parameters of a kernel have 4 KiB");

static unsigned key_count(const Job *job) {
  return ((const Histogram *)job->options)->counts_bytes
             ? 256
             : (unsigned)histogram_counters(job->options);
}

static unsigned team_bytes(const Job *job, unsigned copies) {
  return (unsigned)(TEAM_COUNTERS(key_count(job), copies) * sizeof(uint32_t));
}

// With a copy of the counters for each lane of a warp, no data can make lanes meet in a bank. The
// variant is the number of copies, and 0 for counting straight into the fields.
static Demands demands(const Job *job, const Device *device, const Box *box) {
  uint64_t keys = key_count(job);
  unsigned copies = WARP;
  while (copies > 1 && (box_is_of_columns(box) || keys * copies * ELEMENTS_A_WORD > box->size ||
                        keys * copies * sizeof(uint32_t) >= USUAL_SHARED_BYTES))
    copies = copies > WARP / 4 ? WARP / 4 : 1;
  if (keys > 4 * (uint64_t)box->size ||
      keys * sizeof(uint32_t) >= (unsigned)device->shared_per_block)
    return (Demands){THREADS, .registers = BINNING_REGISTERS, .most_teams = 1024};
  return (Demands){THREADS, .registers = BINNING_REGISTERS,
                   .most_teams = MAX(USUAL_SHARED_BYTES / team_bytes(job, copies), 1),
                   .least_piece = keys * copies * ELEMENTS_A_WORD, .variant = (int)copies};
}

static Status launch(const Job *job, Launcher *launcher, BoxLaunch *launch, CUstream stream) {
  unsigned copies = (unsigned)launch->schedule.variant, each = copies ? team_bytes(job, copies) : 0;
  Variant wanted = box_launch_variant(job, launch, "histogram_groups", THREADS);
  wanted.shared_bytes = copies ? MAX(each, USUAL_SHARED_BYTES) : 0;
  Kernel *kernel;
  TRY(launcher_variants(launcher, job, &wanted, 1, &kernel));
  if (launch->only_builds)
    return OK;
  Rules rules = histogram_rules_to_search(job, launcher);
  kernel->shared_bytes = launch->most_teams * each;
  return box_launch_tasks(
      kernel, launch, TASKS, 1, stream,
      (void *[]){&launch->boxes, &launch->targets, &rules, launcher_numbers(launcher, job)});
}

static void add_counts(uint64_t *to, const uint64_t *counts, size_t count) {
  for (size_t i = 0; i < count; i++)
    to[i] += counts[i];
}

static void merge(const Job *job, void *record, const void *other) {
  add_counts(record, other, histogram_counters(job->options));
}

// Where each field's counters stand in a record.
typedef struct {
  int field;
  size_t first, count;
} Slots;

static Slots slots_of(const Job *job, size_t index) {
  size_t bins = ((const Histogram *)job->options)->binnings.bins;
  return (Slots[]){{FIELD_BELOW, 0, 1},
                   {FIELD_COUNTS, 1, bins},
                   {FIELD_ABOVE, bins + 1, 1},
                   {FIELD_NAN, bins + 2, 1}}[index];
}

static void finish(const Job *job, const Outputs *outputs, const void *record, uint64_t group) {
  for (size_t i = 0; i <= EXTRA_SLOTS; i++) {
    Slots slots = slots_of(job, i);
    if (outputs->fields[slots.field])
      add_counts((uint64_t *)outputs->fields[slots.field] + group * slots.count,
                 (const uint64_t *)record + slots.first, slots.count);
  }
}

static Status annotate(const Job *job, const Outputs *outputs, uint64_t groups, Result *result) {
  histogram_tolerate_edges(job, outputs->state, result);
  TRY(histogram_tolerate_sums(job, outputs, result));
  if (!((const Histogram *)job->options)->loader.where.steps)
    return OK;
  result->info.left_out = result->info.elements;
  for (size_t i = 0; i <= EXTRA_SLOTS; i++) {
    Slots slots = slots_of(job, i);
    for (uint64_t at = 0;
         outputs->fields[slots.field] && at < groups * slots.count * MAX(job->channels, 1); at++)
      result->info.left_out -= ((const uint64_t *)outputs->fields[slots.field])[at];
  }
  return OK;
}

const GroupOp histogram_group_op = {
    .is_additive = true,
    .prepare = histogram_prepare,
    .add = histogram_add_stretch,
    .merge = merge,
    .finish = finish,
    .demands = demands,
    .launch = launch,
    .annotate = annotate,
};
