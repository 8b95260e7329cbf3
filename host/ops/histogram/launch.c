// Chooses the histogram's kernels from the number of keys and the device's shared memory.
#include "host/base/rounding.h"
#include "host/engine/split.h"
#include "host/ops/histogram/histogram.h"

enum {
  WORD = sizeof(uint32_t),
  WARP = 32,
  SCAN_BYTES = WARP * WORD, // the static shared memory of block_scan or block_reduce
  MOST_SLICES = 4,          // each reads all the data; past this, splitting does less work
  // These two leave enough L1 for loads in flight.
  MOST_PART_KEYS = 1 << 15,
  MOST_BYTES_WITH_COPIES = 194 << 10,
  LEAST_SPLIT_ITEMS = 8,
  FEW_PARTS = 64,
  SMALL_SPLIT_BLOCKS = 4, // of a multiprocessor
  DIGIT_BITS = 8,
  MOST_CLEARED_BY_A_BLOCK = 1 << 16, // bytes of state; beyond, a memset is quicker
};

static unsigned key_count(const Job *job) {
  const Histogram *histogram = job->options;
  return histogram->counts_bytes ? 256 * histogram->binnings.channels
                                 : (unsigned)histogram_counters(histogram);
}

static unsigned counters_that_fit(const Device *device) {
  // Halves take two reductions, and a copy for each lane.
  unsigned words =
      ((unsigned)device->shared_per_block - 2 * SCAN_BYTES) / WORD - STAGGERED(WARP + 1);
  return words / STAGGERED(1024) * 1024 - 1;
}

static Kernel *add_kernel(const Job *job, Launcher *launcher, const char *name, int threads,
                          int items) {
  return launcher_add(launcher, job, name,
                      (Tuning){.block_threads = threads, .items_per_thread = items});
}

static unsigned slice_count(const Job *job, const Device *device) {
  return quotient_up(key_count(job), counters_that_fit(device));
}

static unsigned tile_of(const Kernel *kernel) {
  return kernel->block_threads * kernel->items_per_thread;
}

static Status check_fit(const Kernel *kernel, const Config *config, const Device *device,
                        const char *remedy) {
  if (kernel->shared_bytes + SCAN_BYTES > (unsigned)device->shared_per_block)
    return REFUSE_SECTION(config, "kernel", "%s needs %u bytes of shared memory, and %s has %d: %s",
                          kernel->name, kernel->shared_bytes + SCAN_BYTES, device->name,
                          device->shared_per_block, remedy);
  return OK;
}

// What the kernel bins, past any logarithm, is the element or a real element's size.
static bool bins_elements(const Loader *loader) {
  if (loader_is_plain(loader))
    return true;
  const Step *steps = loader->map.steps, *step = &steps[*loader->steps];
  step = *loader->kernels_skip_last ? &steps[*step->operands] : step;
  step = step->op == ABS && type_is_real(step->type) ? &steps[*step->operands] : step;
  return step->op == VARIABLE && loader->inputs.count == 1;
}

// It is in 64 bits, or has a function.
static bool has_costly_condition(const Job *job) {
  const Expression *where = &((const Histogram *)job->options)->loader.where;
  return where->steps && (!type_is_real(job->type) || expression_noise(where, TRANSCENDENTAL) > 0);
}

// See ops/product_bins.cuh.
static bool may_use_product(const Job *job) {
  const Histogram *histogram = job->options;
  return type_size(job->type) == 2 && histogram->binnings.rank == 1 &&
         bins_elements(&histogram->loader) && histogram->binnings.of->method != BY_VALUE &&
         !has_costly_condition(job);
}

// A table of every 16-bit value's key is quicker than a search, a transcendental function, or
// arithmetic in 64 bits.
static bool gains_by_looking_up(const Job *job) {
  const Histogram *histogram = job->options;
  const Loader *loader = &histogram->loader;
  bool has_slow_map =
      type_is_real(job->type) ? loader_noise(loader, 0) > 0 : !loader_is_plain(loader);
  return type_size(job->type) == 2 && !job_has_operands(job) && histogram->binnings.rank == 1 &&
         histogram->binnings.channels == 1 && key_count(job) < UINT16_MAX &&
         (histogram_guide_bytes(histogram->dimensions) || has_costly_condition(job) ||
          has_slow_map);
}

// Its guide; or where f64 is slow, its even edges as f32.
static size_t shared_bytes_of(const Dimension *dimension, bool avoids_f64) {
  const Binning *binning = &dimension->searched.binning;
  return avoids_f64 && binning->samples == F32_SAMPLES && binning->method != BY_TABLE
             ? (binning->bins + 3) / 4 * 4 * sizeof(float)
             : histogram_guide_bytes(dimension);
}

// The table of keys, or else those of the dimensions, stand before the counters if there is room.
static unsigned add_shared_table(const Job *job, const Launcher *launcher, Kernel *kernel,
                                 unsigned budget) {
  const Histogram *histogram = job->options;
  size_t wanted = 0, room = budget - MIN(budget, counter_bytes(key_count(job), 1) + SCAN_BYTES);
  for (unsigned i = 0; i < histogram->binnings.rank && !histogram->counts_bytes; i++)
    wanted += shared_bytes_of(&histogram->dimensions[i], job_avoids_f64(job, launcher->device));
  bool looks_up = gains_by_looking_up(job) && KEY_TABLE_BYTES <= room;
  unsigned bytes = looks_up ? KEY_TABLE_BYTES : wanted <= room ? (unsigned)wanted : 0;
  kernel_define(kernel, "LOOKS_UP", "%d", looks_up);
  kernel_define(kernel, "TABLE_BYTES", "%u", bytes);
  return bytes;
}

static void specialise_atomic(const Job *job, Launcher *launcher) {
  unsigned slices = slice_count(job, launcher->device);
  // Before Hopper, four loads of 16-bit elements would spill.
  int loads = type_size(job->type) == 2 && launcher->device->architecture < 90 ? 3 : 4;
  Kernel *kernel = add_kernel(job, launcher, "histogram", 1024, job_loads(job, loads));
  // Copies must not crowd out the 1,024 threads that a multiprocessor needs to keep memory busy.
  unsigned budget = (unsigned)launcher->device->shared_per_block / 1024 * kernel->block_threads;
  unsigned keys = quotient_up(key_count(job), slices), copies = WARP;
  unsigned table = add_shared_table(job, launcher, kernel, budget);
  while (copies > 1 && table + counter_bytes(keys, copies) > MIN(budget, MOST_BYTES_WITH_COPIES))
    copies /= 2;
  // As halves, each lane has one more.
  kernel->shared_bytes = table + counter_bytes(keys + (slices == 2 ? WARP : 0), copies);
  kernel_define(kernel, "SLICES", "%u", slices);
  kernel_define(kernel, "MAY_USE_PRODUCT", "%d", slices == 1 && may_use_product(job));
  kernel_define(kernel, "COPIES", "%u", copies);
  kernel_define(kernel, "SPLITS_EDGES", "%d", edge_parts_shape(job, launcher->device).parts != 0);
}

static Status specialise_sort(const Job *job, Launcher *launcher) {
  Kernel *kernel = add_kernel(job, launcher, "histogram_sort", 256, 16);
  // Except among bytes, one more key stands for an element that is not taken.
  unsigned keys = key_count(job), bits = 1;
  while (1U << bits < keys + !((const Histogram *)job->options)->counts_bytes)
    bits++;
  unsigned passes = quotient_up(bits, DIGIT_BITS), digits = 1U << quotient_up(bits, passes);
  unsigned bytes = (tile_of(kernel) + digits * kernel->block_threads / WARP) * WORD;
  bool in_shared =
      bytes + (keys + 1) * WORD + SCAN_BYTES <= (unsigned)launcher->device->shared_per_block;
  kernel->shared_bytes = bytes + (in_shared ? (keys + 1) * WORD : 0);
  kernel_define(kernel, "KEY_BITS", "%u", bits);
  kernel_define(kernel, "PASSES", "%u", passes);
  kernel_define(kernel, "COUNTS_IN_SHARED", "%d", in_shared);
  return check_fit(kernel, job->config, launcher->device,
                   "lower block_threads or items_per_thread");
}

// Where there is room it is a power of two, so that a key's part takes no division.
static unsigned part_keys(const Device *device) {
  return MIN(counters_that_fit(device), MOST_PART_KEYS);
}

static unsigned part_count(const Job *job, const Device *device) {
  return quotient_up(key_count(job), part_keys(device));
}

static SplitShape split_shape(const Job *job, const Device *device, unsigned tile) {
  return (SplitShape){part_count(job, device), sizeof(uint16_t), tile};
}

// They hide each other's barriers, but have registers only for the simplest work, and after Hopper
// not for that.
static bool splits_in_small_blocks(const Job *job, const Device *device) {
  const Histogram *histogram = job->options;
  return device->architecture <= 90 && job->tuning.block_threads == AUTO &&
         job->tuning.items_per_thread == AUTO && part_count(job, device) <= FEW_PARTS &&
         job_element_bytes(job) <= WORD && loader_is_plain(&histogram->loader) &&
         histogram->binnings.of->method != BY_TABLE;
}

// With many parts, a larger tile keeps each one's piece of it long. Its items are 0 if even a small
// tile leaves no room for the parts' cursors.
static Tuning split_tuning(const Job *job, const Device *device) {
  unsigned parts = part_count(job, device);
  Tuning tuning = {.block_threads = parts > FEW_PARTS ? 1024 : 512, .items_per_thread = 16};
  if (splits_in_small_blocks(job, device))
    tuning = (Tuning){.block_threads = 1024 / SMALL_SPLIT_BLOCKS, .items_per_thread = 32};
  while (tuning.items_per_thread &&
         split_shared_bytes(
             split_shape(job, device, (unsigned)(tuning.block_threads * tuning.items_per_thread))) +
                 SCAN_BYTES >
             (unsigned)device->shared_per_block)
    tuning.items_per_thread =
        tuning.items_per_thread > LEAST_SPLIT_ITEMS ? tuning.items_per_thread / 2 : 0;
  return tuning;
}

static Status specialise_split(const Job *job, Launcher *launcher) {
  const Device *device = launcher->device;
  Kernel *split = launcher_add(launcher, job, "histogram_split", split_tuning(job, device));
  Kernel *count = add_kernel(job, launcher, "histogram_parts", 1024, 16);
  split_define(split_shape(job, device, tile_of(split)), split, count);
  kernel_define(split, "LEAST_BLOCKS", "%d",
                splits_in_small_blocks(job, device) ? SMALL_SPLIT_BLOCKS : 0);
  count->shared_bytes = counter_bytes(part_keys(device), 1);
  for (Kernel *kernel = split; kernel <= count; kernel++)
    kernel_define(kernel, "PART_KEYS", "%u", part_keys(device));
  return check_fit(split, job->config, device, "use fewer bins, block_threads or items_per_thread");
}

typedef enum { IN_SLICES, BY_SPLITTING, BY_SORTING } Strategy;

static Strategy strategy_of(const Job *job, const Device *device) {
  if (job->tuning.algorithm != ALGORITHM_SORT && slice_count(job, device) <= MOST_SLICES)
    return IN_SLICES;
  // Sorting is slow, but works for any number of keys.
  return job->tuning.algorithm != ALGORITHM_SORT && split_tuning(job, device).items_per_thread
             ? BY_SPLITTING
             : BY_SORTING;
}

static Status specialise_whole(const Job *job, Launcher *launcher) {
  Strategy strategy = strategy_of(job, launcher->device);
  if (strategy != IN_SLICES)
    return strategy == BY_SORTING ? specialise_sort(job, launcher)
                                  : specialise_split(job, launcher);
  specialise_atomic(job, launcher);
  return OK;
}

Status histogram_specialise(const Job *job, Launcher *launcher) {
  if (job_is_flat(job))
    TRY(specialise_whole(job, launcher));
  edge_parts_specialise(job, launcher);
  if (job->passes > 1)
    add_kernel(job, launcher, "histogram_extent", 512, job_loads(job, 4));
  return launcher_build(launcher, job);
}

// Whether a batch is split; if so, by which kernel of the op and the next.
static bool finds_split(const Job *job, const Launcher *launcher, uint64_t count,
                        size_t *first_kernel, SplitShape *shape) {
  if (edge_parts_take(job, launcher, count)) {
    *first_kernel = launcher->own_count - 2;
    *shape = edge_parts_shape(job, launcher->device);
    return true;
  }
  if (!job_is_flat(job) || strategy_of(job, launcher->device) != BY_SPLITTING)
    return false;
  *first_kernel = 0;
  *shape = split_shape(job, launcher->device, tile_of(launcher->kernels));
  return true;
}

size_t histogram_scratch_bytes(const Job *job, const Launcher *launcher, uint64_t count) {
  SplitShape shape;
  return finds_split(job, launcher, count, &(size_t){0}, &shape) ? split_scratch_bytes(shape, count)
                                                                 : 0;
}

static Status launch_split(const Job *job, Launcher *launcher, size_t first_kernel,
                           SplitShape shape, Batch batch, CUstream stream) {
  Kernel *kernels[] = {NULL, &launcher->kernels[first_kernel + 1]};
  Rules rules = histogram_rules_to_search(job, launcher);
  TRY(launcher_clear_state(job, &batch, stream));
  TRY(launcher_reader(launcher, job, first_kernel, kernels));
  return split_launch(job, shape, kernels, batch, stream,
                      (void *[]){NULL, NULL, &rules, launcher_numbers(launcher, job)});
}

Status histogram_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream) {
  bool is_small = job->state_bytes <= MOST_CLEARED_BY_A_BLOCK;
  void *numbers = launcher_numbers(launcher, job);
  if (batch.pass + 1 < job->passes) {
    Kernel *extent;
    TRY(launcher_reader(launcher, job, launcher->own_count - 1, &extent));
    if (!is_small)
      TRY(launcher_clear_state(job, &batch, stream));
    return kernel_launch(extent, launcher_blocks(extent, job, batch.count, 1), stream,
                         (void *[]){&batch, numbers});
  }
  size_t first_kernel;
  SplitShape shape;
  if (finds_split(job, launcher, batch.count, &first_kernel, &shape))
    return launch_split(job, launcher, first_kernel, shape, batch, stream);
  Strategy strategy = strategy_of(job, launcher->device);
  Kernel *kernel;
  TRY(launcher_reader(launcher, job, 0, &kernel));
  Rules rules = histogram_rules_to_search(job, launcher);
  uint64_t blocks = strategy == BY_SORTING
                        ? quotient_up(batch.count, tile_of(kernel))
                        : (uint64_t)launcher_meeting_blocks(kernel, job, batch.count) *
                              slice_count(job, launcher->device);
  if (!kernel->cooperative && !(is_small && blocks <= 1))
    TRY(launcher_clear_state(job, &batch, stream));
  return kernel_launch(kernel, blocks, stream, (void *[]){&batch, &rules, numbers});
}

Status histogram_launch_finish(const Job *job, Launcher *launcher, Outputs outputs,
                               CUstream stream) {
  Binnings binnings = ((const Histogram *)job->options)->binnings;
  Rules rules = histogram_rules_to_report(job, launcher);
  return launcher_finish(launcher, job, binnings.bins + EXTRA_SLOTS, stream,
                         (void *[]){&outputs, &binnings, &rules});
}
