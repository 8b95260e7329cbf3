// Sizes and launches kernels/select.cu.
#include "host/base/rounding.h"
#include "host/engine/chain.h"
#include "host/ops/select/select.h"
#include "kernels/common/select.h"

enum {
  USUAL_THREADS = 256,
  USUAL_LOADS = 4,
  LOADS_A_TILE = 16,   // of a thread
  ROOM_BYTES = 4608,   // of a warp: a little over half of its f32 span
  STATIC_BYTES = 1024, // of the kernel's other shared memory
};

static unsigned vector_of(const Job *job) { return 16 / (unsigned)type_size(job->type); }

static unsigned match_bytes(const Select *select) {
  return select->keeps_values * (unsigned)type_size(select->type) +
         select->keeps_positions * (unsigned)sizeof(uint16_t);
}

static unsigned round_elements(const Job *job, unsigned loads) {
  return loads * WARP_THREADS * vector_of(job);
}

static unsigned most_rounds(const Kernel *kernel) {
  return MAX(LOADS_A_TILE / kernel->items_per_thread, 1);
}

// The usual loads of one input leave registers for so many threads a multiprocessor.
static unsigned least_blocks(const Job *job, const Device *device, const Kernel *kernel) {
  bool is_usual = !job_has_operands(job) && kernel->items_per_thread <= USUAL_LOADS;
  unsigned threads = !is_usual || vector_of(job) > 8 ? 768 : vector_of(job) > 4 ? 1024 : 1280;
  unsigned by_shared = (unsigned)device->shared_per_block / (kernel->shared_bytes + STATIC_BYTES);
  return MAX(MIN(MIN(threads / kernel->block_threads, by_shared), 16), 1);
}

Status select_specialise(const Job *job, Launcher *launcher) {
  unsigned each = match_bytes(job->options);
  int loads =
      MIN(job_loads(job, USUAL_LOADS), (int)MAX(ROOM_BYTES / each / round_elements(job, 1), 1));
  Kernel *kernel = launcher_add(
      launcher, job, "select", (Tuning){.block_threads = USUAL_THREADS, .items_per_thread = loads});
  kernel_define(kernel, "VECTOR", "%u", vector_of(job));
  unsigned round = round_elements(job, kernel->items_per_thread),
           warps = kernel->block_threads / WARP_THREADS;
  unsigned most = (unsigned)(launcher->device->shared_per_block - STATIC_BYTES) / warps;
  unsigned room =
      MIN(MIN(ROOM_BYTES, most) / each / WARP_THREADS * WARP_THREADS, round * most_rounds(kernel));
  kernel->shared_bytes = MAX(room, round) * each * warps;
  TRY(chain_check_fit(launcher, kernel, STATIC_BYTES));
  kernel_define(kernel, "LEAST_BLOCKS", "%u", least_blocks(job, launcher->device, kernel));
  launcher->most_per_launch = MOST_CHAINED_ITEMS;
  launcher->finishes = true;
  return launcher_build(launcher, job);
}

Status select_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream) {
  const Select *select = job->options;
  Kernel *kernel;
  TRY(launcher_reader(launcher, job, 0, &kernel));
  unsigned warps = kernel->block_threads / WARP_THREADS,
           round = warps * round_elements(job, kernel->items_per_thread);
  SelectPass pass = {
      .positions = select_positions(select, &batch),
      select_values(select, &batch),
      select_limit(job, &batch),
      (unsigned)((uintptr_t)batch.data / type_size(job->type) % vector_of(job)),
      // A small input is spread over all blocks.
      MIN(MAX(batch.count / MAX(round * kernel->grid_limit, 1), 1), most_rounds(kernel)),
      kernel->shared_bytes / MAX(warps * match_bytes(select), 1)};
  ChainShape shape = {
      MAX(quotient_up(batch.count + pass.overhang, (uint64_t)round * pass.rounds), 1),
      .strips = 1,
      .columns = 1,
      WARP_RADIX_BITS,
      sizeof(unsigned),
      batch.fresh ? NULL : batch.state,
      job->state_bytes};
  return chain_launch(launcher, kernel, shape, &pass.chain, stream,
                      (void *[]){&batch, &pass, launcher_numbers(launcher, job)});
}
