// Sizes and launches the integral's kernel.
#include "host/ops/integrate/integrate.h"

#include <limits.h>

enum {
  LONGEST_LOG_RUN = 8,
  RUNS_A_THREAD = 4,
  BUSY_THREADS = 512,
  // The driver reserves a kernel's stack for every thread that the GPU can hold.
  MOST_STACK_BYTES = 2 << 10,
  MOST_SCRATCH_BYTES = 512 << 20,
};

static unsigned blocks_to_be_busy(unsigned threads) {
  return (BUSY_THREADS + threads - 1) / threads;
}

// An f64 path of about 32 steps leaves room for BUSY_THREADS on a multiprocessor only if the Sobol
// words stay out of the registers. 0 if they can stay there, or if several integrands would spill
// anyway.
static unsigned shared_word_bytes(const Integral *integral, unsigned threads,
                                  const Device *device) {
  const Sequence *sequence = &integral->sequence;
  unsigned each = (sequence->dimensions + 3) / 4 * 4 * sizeof(uint32_t),
           blocks = blocks_to_be_busy(threads);
  bool is_tight = integral->count == 1 && sequence->type == F64 &&
                  sequence->distribution == BROWNIAN_POINTS && sequence->dimensions > 20 &&
                  sequence->dimensions <= 32;
  unsigned bytes = each * threads;
  return is_tight && blocks * (bytes + DIGIT_BYTES_PER_BLOCK) <= (unsigned)device->shared_per_block
             ? bytes
             : 0;
}

// The scratch that a point takes; 0 if it is small enough for the stack.
static size_t point_scratch_bytes(const Job *job) {
  size_t dimensions = ((const Integral *)job->options)->sequence.dimensions,
         size = type_size(job->type);
  return dimensions * (size + sizeof(uint32_t)) > MOST_STACK_BYTES ? dimensions * size : 0;
}

size_t integral_scratch_bytes(const Job *job, const Launcher *launcher, uint64_t count) {
  (void)count;
  const Kernel *kernel = launcher->kernels;
  return point_scratch_bytes(job) * kernel->block_threads *
         (kernel->grid_limit ? kernel->grid_limit : kernel->max_blocks);
}

Status integral_specialise(const Job *job, Launcher *launcher) {
  const Integral *integral = job->options;
  int threads = shared_word_bytes(integral, 256, launcher->device) ? 256 : 128;
  Kernel *kernel = launcher_add(launcher, job, "integrate",
                                (Tuning){.block_threads = threads, .items_per_thread = 1});
  unsigned word_bytes = shared_word_bytes(integral, kernel->block_threads, launcher->device);
  kernel->shared_bytes = DIGIT_BYTES_PER_BLOCK + word_bytes;
  kernel_define(kernel, "WORDS_IN_SHARED", "%d", word_bytes > 0);
  kernel_define(kernel, "POINT_IN_SCRATCH", "%d", point_scratch_bytes(job) > 0);
  // In f64, the compiler would spill to fit more blocks unless told how many are enough.
  // For sm_120 it is the other way round.
  bool needs_bound =
      (job->type == F64 || integral->count > 1) && launcher->device->architecture < 120;
  kernel_define(kernel, "ENOUGH_BLOCKS", "%u",
                word_bytes ? blocks_to_be_busy(kernel->block_threads) : needs_bound);
  if (!integral->f.steps) {
    text_printf(&kernel->macros, "%s", integral->source.text.data);
    kernel->user = (UserSource){integral->source.path, .options = "--fmad=false"};
  }
  size_t block_bytes = point_scratch_bytes(job) * kernel->block_threads;
  if (block_bytes)
    kernel->max_blocks = (unsigned)MIN(kernel->max_blocks ? kernel->max_blocks : UINT_MAX,
                                       MOST_SCRATCH_BYTES / block_bytes);
  return launcher_build(launcher, job);
}

// Starting a run costs as much as a few uniform points; several runs a thread even out the load.
// Beside normal points a start is cheap, and worth paying if the last round is far from full.
static unsigned choose_log_run(const Sequence *sequence, const Kernel *kernel, uint64_t points) {
  uint64_t total = points * sequence->replicates,
           threads = (uint64_t)kernel->grid_limit * kernel->block_threads;
  unsigned log = 0;
  while (log < LONGEST_LOG_RUN && total >> (log + 1) >= RUNS_A_THREAD * threads)
    log++;
  double rounds = (double)(total >> log) / (double)threads;
  return log - (log && sequence->distribution != UNIFORM_POINTS && ceil(rounds) > 1.1 * rounds);
}

Status integral_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream) {
  const Sequence *sequence = &((const Integral *)job->options)->sequence;
  unsigned replicates = sequence->replicates;
  Kernel *kernel = launcher->kernels;
  Points points = {launcher->table, batch.first, batch.count,
                   choose_log_run(sequence, kernel, batch.count)};
  TRY(launcher_clear_state(job, &batch, stream));
  return kernel_launch(kernel,
                       ((batch.count >> points.log_stride) / kernel->block_threads + 1) *
                           (uint64_t)replicates,
                       stream, (void *[]){&batch, &points, &replicates, (void *)job->code.numbers});
}
