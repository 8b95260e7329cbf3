// Chooses the histogram's kernels from the number of keys and the device's shared memory.
#include "host/ops/histogram/histogram.h"

enum {
  WORD = sizeof(uint32_t),
  WARP = 32,
  SCAN_BYTES = WARP * WORD,  // the static shared memory of block_scan or block_reduce
  MOST_SLICES = 4,           // each reads all the data; past this, splitting does less work
  MOST_PART_KEYS = 40 << 10, // leaves enough L1 for loads in flight
  LEAST_SPLIT_ITEMS = 8,
  MOST_TILES = 1 << 15,
  MOST_SPLIT_ELEMENTS = 1 << 27,
  DIGIT_BITS = 8,
  MOST_CLEARED_BY_A_BLOCK = 1 << 16, // bytes of state; beyond, a memset is quicker
};

static unsigned quotient_up(uint64_t a, uint64_t b) { return (unsigned)((a + b - 1) / b); }

static unsigned key_count(const Job *job) {
  const Histogram *histogram = job->options;
  return type_size(job->type) == 1 ? 256 * histogram->binning.channels
                                   : (unsigned)histogram_counters(histogram);
}

// As ops/counters.cuh lays them out.
static unsigned counter_bytes(unsigned count, unsigned copies) {
  return ((copies < STAGGER_BELOW_COPIES ? STAGGERED(count) : count) + 1) * copies * WORD;
}

static unsigned counters_that_fit(const Device *device) {
  return ((unsigned)device->shared_per_block - SCAN_BYTES) / WORD / STAGGERED(1024) * 1024 - 1;
}

static Kernel *add_binning_kernel(const Job *job, Launcher *launcher, const char *name, int threads,
                                  int items) {
  static const char *const names[] = {"BY_VALUE",       "BY_NEAREST_EDGE", "BY_SEARCH",
                                      "BY_WHOLE_STEPS", "BY_EXTENT",       "BY_TABLE",
                                      "BY_WHOLE_TABLE"};
  const Histogram *histogram = job->options;
  Kernel *kernel = launcher_add(launcher, job, name,
                                (Tuning){.block_threads = threads, .items_per_thread = items});
  kernel_define(kernel, "BINS", "%u", histogram->binning.bins);
  kernel_define(kernel, "CHANNELS", "%u", histogram->binning.channels);
  kernel_define(kernel, "BINNING", "%s", names[histogram->binning.method]);
  kernel_define(kernel, "STEP_DIGITS", "%d", histogram->binning.rounding.steps);
  kernel_define(kernel, "EDGE_DIGITS", "%d", histogram->binning.rounding.edges);
  kernel_define(kernel, "STATED", "%d",
                histogram->binning.is_stated && histogram->binning.method == BY_EXTENT);
  selection_define(&histogram->selection, kernel);
  return kernel;
}

static Status check_fit(const Kernel *kernel, const Config *config, const Device *device,
                        const char *remedy) {
  if (kernel->shared_bytes + SCAN_BYTES > (unsigned)device->shared_per_block)
    return REFUSE_SECTION(config, "kernel", "%s needs %u bytes of shared memory, and %s has %d: %s",
                          kernel->name, kernel->shared_bytes + SCAN_BYTES, device->name,
                          device->shared_per_block, remedy);
  return OK;
}

static void specialise_atomic(const Job *job, Launcher *launcher) {
  const Histogram *histogram = job->options;
  Kernel *kernel = add_binning_kernel(job, launcher, "histogram", 1024, 4);
  // Copies must not crowd out the 1,024 threads that a multiprocessor needs to keep memory busy.
  unsigned budget = (unsigned)launcher->device->shared_per_block / 1024 * kernel->block_threads;
  unsigned keys = quotient_up(key_count(job), histogram->slices), copies = WARP;
  while (copies > 1 && counter_bytes(keys, copies) > budget)
    copies /= 2;
  kernel->shared_bytes = counter_bytes(keys, copies);
  kernel_define(kernel, "SLICES", "%u", histogram->slices);
  kernel_define(kernel, "COPIES", "%u", copies);
}

static Status specialise_sort(const Job *job, const Config *config, Launcher *launcher) {
  Histogram *histogram = job->options;
  Kernel *kernel = add_binning_kernel(job, launcher, "histogram_sort", 256, 16);
  histogram->tile = kernel->block_threads * kernel->items_per_thread;
  // Except among bytes, one more key stands for an element that is not taken.
  unsigned keys = key_count(job), bits = 1;
  while (1U << bits < keys + (type_size(job->type) > 1))
    bits++;
  unsigned passes = quotient_up(bits, DIGIT_BITS), digits = 1U << quotient_up(bits, passes);
  unsigned bytes = (histogram->tile + digits * kernel->block_threads / WARP) * WORD;
  bool in_shared =
      bytes + (keys + 1) * WORD + SCAN_BYTES <= (unsigned)launcher->device->shared_per_block;
  kernel->shared_bytes = bytes + (in_shared ? (keys + 1) * WORD : 0);
  kernel_define(kernel, "KEY_BITS", "%u", bits);
  kernel_define(kernel, "PASSES", "%u", passes);
  kernel_define(kernel, "COUNTS_IN_SHARED", "%d", in_shared);
  return check_fit(kernel, config, launcher->device, "lower block_threads or items_per_thread");
}

static size_t in_lines(size_t bytes) { return (bytes + 127) / 128 * 128; }

// Places a Split of so many tiles at `scratch`, and gives its size.
static size_t lay_out(const Histogram *histogram, unsigned tiles, char *scratch, Split *split) {
  size_t offsets = in_lines((size_t)histogram->parts * WORD);
  size_t keys = offsets + in_lines((size_t)tiles * (histogram->parts + 1) * sizeof(uint16_t));
  if (split)
    *split =
        (Split){(void *)scratch, (void *)(scratch + offsets), (void *)(scratch + keys), tiles, 0};
  return keys + (size_t)tiles * histogram->tile * sizeof(uint16_t);
}

static unsigned part_count(const Job *job, const Device *device) {
  return quotient_up(key_count(job), MIN(counters_that_fit(device), MOST_PART_KEYS));
}

static unsigned cursor_copies(unsigned parts, unsigned tile) {
  unsigned copies = WARP;
  while (copies > 1 && parts * copies > tile / 4)
    copies /= 2;
  return copies;
}

static unsigned split_bytes(unsigned parts, unsigned tile) {
  return ((parts + 1) * cursor_copies(parts, tile) + parts) * WORD + counter_bytes(tile / 2, 1);
}

// With many parts, a larger tile keeps each one's piece of it long. Its items are 0 if even a small
// tile leaves no room for the parts' cursors.
static Tuning split_tuning(const Job *job, const Device *device) {
  unsigned parts = part_count(job, device);
  Tuning tuning = {.block_threads = parts > 64 ? 1024 : 512, .items_per_thread = 16};
  while (tuning.items_per_thread &&
         split_bytes(parts, (unsigned)(tuning.block_threads * tuning.items_per_thread)) +
                 SCAN_BYTES >
             (unsigned)device->shared_per_block)
    tuning.items_per_thread =
        tuning.items_per_thread > LEAST_SPLIT_ITEMS ? tuning.items_per_thread / 2 : 0;
  return tuning;
}

static Status specialise_split(const Job *job, const Config *config, Launcher *launcher,
                               Tuning defaults) {
  Histogram *histogram = job->options;
  unsigned parts = histogram->parts = part_count(job, launcher->device);
  unsigned part_keys = quotient_up(key_count(job), parts);
  Kernel *split = add_binning_kernel(job, launcher, "histogram_split", defaults.block_threads,
                                     defaults.items_per_thread);
  unsigned tile = histogram->tile = split->block_threads * split->items_per_thread;
  split->shared_bytes = split_bytes(parts, tile);
  kernel_define(split, "COPIES", "%u", cursor_copies(parts, tile));

  Kernel *count = launcher_add(launcher, job, "histogram_parts",
                               (Tuning){.block_threads = 1024, .items_per_thread = 16});
  count->shared_bytes = counter_bytes(part_keys, 1);
  kernel_define(count, "SPLIT_TILE", "%u", tile);
  for (Kernel *kernel = split; kernel <= count; kernel++) {
    kernel_define(kernel, "PARTS", "%u", parts);
    kernel_define(kernel, "PART_KEYS", "%u", part_keys);
  }
  TRY(check_fit(split, config, launcher->device,
                "use fewer bins, block_threads or items_per_thread"));

  unsigned tiles = MIN(quotient_up(MIN(job->largest_chunk, MOST_SPLIT_ELEMENTS), tile), MOST_TILES);
  launcher->most_per_launch = (uint64_t)tiles * tile;
  launcher->scratch_bytes = lay_out(histogram, tiles, NULL, NULL);
  return OK;
}

Status histogram_specialise(const Job *job, const Config *config, Launcher *launcher) {
  Histogram *histogram = job->options;
  histogram->slices = quotient_up(key_count(job), counters_that_fit(launcher->device));
  Tuning split = split_tuning(job, launcher->device);
  // Sorting is slow, but works for any number of keys.
  if (job->tuning.algorithm == ALGORITHM_SORT || !split.items_per_thread)
    TRY(specialise_sort(job, config, launcher));
  else if (histogram->slices > MOST_SLICES)
    TRY(specialise_split(job, config, launcher, split));
  else
    specialise_atomic(job, launcher);
  launcher->host_table = histogram->table;
  launcher->table_bytes = histogram->table_bytes;
  if (histogram->binning.method == BY_EXTENT)
    add_binning_kernel(job, launcher, "histogram_extent", 512, 4);
  return launcher_build(launcher, job);
}

static unsigned common_divisor(unsigned a, unsigned b) { return b ? common_divisor(b, a % b) : a; }

static Status launch_split(const Job *job, Launcher *launcher, Batch chunk, Rule rule,
                           CUstream stream) {
  const Histogram *histogram = job->options;
  if (!chunk.count)
    return OK;
  Split split;
  lay_out(histogram, quotient_up(chunk.count, histogram->tile), chunk.scratch, &split);
  // Near the golden section, whose multiples are spread most evenly.
  for (split.scatter = split.tiles * 618 / 1000; common_divisor(split.scatter, split.tiles) != 1;)
    split.scatter++;
  TRY(CUDA(MemsetD8Async, device_address(split.part_sizes), 0, (size_t)histogram->parts * WORD,
           stream));
  TRY(kernel_launch(&launcher->kernels[0], split.tiles, stream, (void *[]){&chunk, &rule, &split}));
  return kernel_launch(&launcher->kernels[1], (uint64_t)split.tiles + histogram->parts, stream,
                       (void *[]){&chunk, &split});
}

static uint64_t blocks_to_count(const Job *job, const Kernel *kernel, unsigned count) {
  const Histogram *histogram = job->options;
  return histogram->tile
             ? quotient_up(count, histogram->tile)
             : (uint64_t)launcher_meeting_blocks(kernel, job, count) * histogram->slices;
}

Status histogram_launch(const Job *job, Launcher *launcher, Batch chunk, CUstream stream) {
  const Histogram *histogram = job->options;
  Kernel *kernel = &launcher->kernels[chunk.is_pre_pass ? launcher->own_count - 1 : 0];
  Rule rule = histogram->rule;
  rule.table = launcher->table;
  uint64_t blocks = chunk.is_pre_pass ? launcher_blocks(kernel, job, chunk.count, 1)
                                      : blocks_to_count(job, kernel, chunk.count);
  bool is_small = job->state_bytes <= MOST_CLEARED_BY_A_BLOCK;
  bool clears_itself =
      chunk.is_pre_pass ? is_small : kernel->cooperative || (is_small && blocks <= 1);
  if (!clears_itself || histogram->parts)
    TRY(launcher_clear_state(job, &chunk, stream));
  if (histogram->parts && !chunk.is_pre_pass)
    return launch_split(job, launcher, chunk, rule, stream);
  return kernel_launch(kernel, blocks, stream, (void *[]){&chunk, &rule});
}

Status histogram_answer(const Job *job, Launcher *launcher, Answer answer, CUstream stream) {
  const Histogram *histogram = job->options;
  TRY(histogram_check_count(histogram, answer.count));
  Binning binning = histogram->binning;
  Rule rule = histogram->rule;
  rule.table = launcher->table;
  return launcher_answer(launcher, job, histogram->binning.bins + 1, stream,
                         (void *[]){&answer, &binning, &rule});
}
