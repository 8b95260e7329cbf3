// Sizes and launches the reduction's kernel.
#include "host/ops/reduce/reduce.h"

enum { BUSY_THREADS = 1024 }; // of a multiprocessor

// The most threads whose buckets fit beside the kernel's static shared memory.
static int threads_with_buckets(const Device *device) {
  enum { STATIC_BYTES = 32 * sizeof(Summary) + sizeof(ExactSum) };
  return (device->shared_per_block - STATIC_BYTES) / BUCKET_BYTES_PER_THREAD / 32 * 32;
}

// A byte that becomes an f64 takes far longer to add than to count. Other statistics than these
// depend on the order of the elements.
static bool counts_bytes(const Job *job) {
  const Reduce *reduce = job->options;
  const unsigned in_any_order =
      1 << EXACT_SUM | 1 << COUNTS | 1 << MAGNITUDE | 1 << LARGEST | 1 << SHORT_VALUES;
  return type_size(job->type) == 1 && !job_has_operands(job) && reduce->values->type == F64 &&
         reduce_has(reduce, EXACT_SUM) && !(reduce->values->reduction.members & ~in_any_order);
}
_Static_assert((int)BYTE_COUNTER_BYTES <= DIGIT_BYTES_PER_BLOCK, "they share their memory");

// Measured on Hopper.
static Tuning default_tuning(const Job *job, bool is_bucketed, const Device *device) {
  const Reduce *reduce = job->options;
  bool is_exact = reduce_has(reduce, EXACT_SUM);
  bool only_sum = !(reduce->values->ops & ~NEEDS_SUM) && !reduce->loader.map.steps;
  // A load of narrow elements that become f64s is much work, and long code.
  bool widens = reduce->values->type == F64 && type_size(job->type) <= 2 && !counts_bytes(job);
  int threads = only_sum && !is_exact ? 512 : widens ? 768 : 1024;
  if (is_bucketed)
    threads = MIN(threads, threads_with_buckets(device));
  // Beside the moments and an expression, four loads of narrow elements would spill; before Hopper,
  // so would three.
  bool is_tight = reduce_has(reduce, MOMENTS) && type_size(job->type) == 2 &&
                  (reduce->loader.map.steps || reduce->loader.where.steps);
  int loads = widens || (only_sum && reduce_has(reduce, FAST_SUM)) ? 2
              : is_tight ? 2 + (device->architecture >= 90)
                         : 4;
  Tuning tuning = {.block_threads = threads, .items_per_thread = job_loads(job, loads)};
  // More blocks than keep the memory busy would only be more to drain.
  if (only_sum && is_exact && job->tuning.block_threads == AUTO)
    tuning.max_blocks = device->multiprocessors * (BUSY_THREADS / threads);
  return tuning;
}

static unsigned blocks_for(unsigned summaries, const Kernel *kernel) {
  return (summaries + kernel->block_threads - 1) / kernel->block_threads;
}

Status reduce_specialise(const Job *job, Launcher *launcher) {
  const Reduce *reduce = job->options;
  if (!job_is_flat(job))
    return launcher_build(launcher, job);
  bool is_exact = reduce_has(reduce, EXACT_SUM), multi_pass = job->tuning.algorithm == MULTI_PASS;
  bool is_bucketed = is_exact && reduce->values->type == F32 &&
                     job->tuning.block_threads <= threads_with_buckets(launcher->device);
  Kernel *kernel =
      launcher_add(launcher, job, "reduce", default_tuning(job, is_bucketed, launcher->device));
  size_t adder_bytes = is_bucketed ? kernel->block_threads * BUCKET_BYTES_PER_THREAD
                       : is_exact  ? DIGIT_BYTES_PER_BLOCK
                                   : 0;
  size_t tree_bytes = multi_pass ? kernel->block_threads * sizeof(Moments) : 0;
  kernel->shared_bytes = (unsigned)MAX(adder_bytes, tree_bytes);
  launcher->finishes = is_exact && !job->input.is_given && reduce->values->ops == OP_SUM;
  kernel_define(kernel, "MULTI_PASS", "%d", multi_pass);
  kernel_define(kernel, "BUCKETED", "%d", is_bucketed);
  kernel_define(kernel, "COUNTS_BYTES", "%d", counts_bytes(job));
  kernel_define(kernel, "FINISHES", "%d", launcher->finishes);
  TRY(launcher_build(launcher, job));

  size_t summaries = kernel->grid_limit;
  for (unsigned blocks = kernel->grid_limit; multi_pass && blocks > 1;)
    summaries += blocks = blocks_for(blocks, kernel);
  launcher->mailbox_bytes =
      RACKS_OFFSET + (summaries + RACK_SUMMARIES - 1) / RACK_SUMMARIES * sizeof(SummaryRack);
  bool has_origins =
      reduce_has(reduce, MOMENTS) && (type_size(job->type) > 2 || reduce->loader.map.steps);
  launcher->most_per_launch = (uint64_t)kernel->grid_limit * kernel->block_threads *
                              (has_origins ? MOST_PER_THREAD_FOR_MOMENTS : MOST_PER_THREAD);
  return OK;
}

Status reduce_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream) {
  Kernel *kernel;
  TRY(launcher_reader(launcher, job, 0, &kernel));
  unsigned blocks = launcher_meeting_blocks(kernel, job, batch.count);
  for (MergeLevel level = {0};; blocks = blocks_for(blocks, kernel)) {
    TRY(kernel_launch(kernel, blocks, stream,
                      (void *[]){&batch, &level, launcher_numbers(launcher, job)}));
    if (job->tuning.algorithm != MULTI_PASS || blocks == 1)
      return OK;
    level = (MergeLevel){.inputs = blocks, .output = level.output + blocks};
  }
}

Status reduce_launch_finish(const Job *job, Launcher *launcher, Outputs outputs, CUstream stream) {
  return launcher_finish(launcher, job, 1, stream,
                         (void *[]){&outputs, &((Reduce *)job->options)->values->reduction});
}
