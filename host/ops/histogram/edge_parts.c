// More listed edges than shared memory holds. To load one guide through L2 for each sample is slow,
// so the samples of a large batch are split by value, and each part has a guide of its own.
#include "host/base/rounding.h"
#include "host/ops/histogram/histogram.h"

enum {
  MOST_PARTS = 256,
  SPLIT_THREADS = 512,
  THREAD_BYTES = 64, // of a tile
  SPLIT_THREADS_A_MULTIPROCESSOR = 1024,
  STATIC_BYTES = 3 << 10, // of the splitting kernel's other shared memory
  LEAST_SAMPLES_A_MULTIPROCESSOR = 4096,
};

static const Dimension *dimension_of(const Job *job) {
  return ((const Histogram *)job->options)->dimensions;
}

static unsigned sample_bytes(const Job *job) {
  return dimension_of(job)->binning->samples == F32_SAMPLES ? sizeof(float) : sizeof(double);
}

// Narrow elements have few values, and so use little of a guide. That of integers depends on
// whether the edges are whole, which a live plan can change.
static unsigned part_count(const Job *job) {
  const Binnings *binnings = &((const Histogram *)job->options)->binnings;
  unsigned parts = quotient_up(binnings->bins, BINS_OF_PART);
  bool suits = job_is_flat(job) && binnings->rank == 1 && binnings->channels == 1 &&
               binnings->of->method == BY_TABLE && binnings->of->samples < SIGNED_SAMPLES &&
               job_element_bytes(job) >= sizeof(float) &&
               binnings->bins > MOST_BINS_OF_NARROW_GUIDE && parts <= MOST_PARTS;
  return suits ? parts : 0;
}

static unsigned part_guide_bytes(void) {
  return guide_bytes(&(Guide){.last = guide_cells(BINS_OF_PART) - 1}, BINS_OF_PART);
}

_Static_assert(sizeof(PartGuide) % 16 == 0, "a table is read in vectors");

size_t edge_parts_table_bytes(const Job *job) {
  return part_count(job) * (sizeof(PartGuide) + part_guide_bytes());
}

void edge_parts_write_table(const Job *job, char *table) {
  const Searched *all = &dimension_of(job)->searched;
  bool is_single = all->binning.samples == F32_SAMPLES;
  Binning binning = all->binning;
  binning.bins = BINS_OF_PART;
  for (unsigned part = 0, parts = part_count(job); part < parts; part++) {
    Rule rule = all->rule;
    rule.table = (const char *)rule.table +
                 (size_t)first_bin_of_part(part, all->binning.bins) * sample_bytes(job);
    if (part + 1 < parts)
      rule.top = is_single ? ((const float *)rule.table)[BINS_OF_PART]
                           : ((const double *)rule.table)[BINS_OF_PART];
    rule.guide = guide_plan(&binning, &rule, !is_single);
    table = mempcpy(table, &(PartGuide){rule.guide, rule.top}, sizeof(PartGuide));
    guide_write(&binning, &rule, (float *)table);
    table += part_guide_bytes();
  }
}

static Tuning split_tuning(const Job *job) {
  return (Tuning){.block_threads = (int)tuned_or(job->tuning.block_threads, SPLIT_THREADS),
                  .items_per_thread = (int)tuned_or(job->tuning.items_per_thread,
                                                    THREAD_BYTES / sample_bytes(job))};
}

static unsigned taking_bytes(void) {
  return part_guide_bytes() + counter_bytes(BINS_OF_PART + EXTRA_SLOTS, 1);
}

SplitShape edge_parts_shape(const Job *job, const Device *device) {
  Tuning tuning = split_tuning(job);
  SplitShape shape = {part_count(job), sample_bytes(job),
                      (unsigned)(tuning.block_threads * tuning.items_per_thread)};
  if (job->tuning.algorithm == ALGORITHM_SORT ||
      MAX(split_shared_bytes(shape) + STATIC_BYTES, taking_bytes()) >
          (unsigned)device->shared_per_block)
    shape.parts = 0;
  return shape;
}

void edge_parts_specialise(const Job *job, Launcher *launcher) {
  SplitShape shape = edge_parts_shape(job, launcher->device);
  if (!shape.parts)
    return;
  Kernel *splitting = launcher_add(launcher, job, "histogram_edge_split", split_tuning(job));
  Kernel *taking =
      launcher_add(launcher, job, "histogram_edge_parts",
                   (Tuning){.block_threads = MOST_BLOCK_THREADS, .items_per_thread = 1});
  split_define(shape, splitting, taking);
  kernel_define(splitting, "LEAST_BLOCKS", "%u",
                job->tuning.items_per_thread == AUTO
                    ? MIN(SPLIT_THREADS_A_MULTIPROCESSOR / splitting->block_threads, 4)
                    : 0);
  taking->shared_bytes = taking_bytes();
  kernel_define(taking, "PART_GUIDE_BYTES", "%u", part_guide_bytes());
}

bool edge_parts_take(const Job *job, const Launcher *launcher, uint64_t count) {
  const Device *device = launcher->device;
  // An even list needs no guide.
  return part_count(job) && edge_parts_shape(job, device).parts &&
         count >= (uint64_t)LEAST_SAMPLES_A_MULTIPROCESSOR * (unsigned)device->multiprocessors &&
         (!dimension_of(job)->searched.rule.is_even_list || job_avoids_f64(job, device));
}
