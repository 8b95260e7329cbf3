#include "host/engine/launcher.h"

#include "host/base/pool.h"
#include "host/engine/op.h"
#include "host/engine/sources.h"
#include "host/engine/workspace.h"
#include "runtime/cache_folder.h"
#include "runtime/files.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { HELPER_THREADS = 512, HELPER_LOADS = 4, VECTOR_BYTES = 16, DEFAULT_CACHE_LIMIT = 512 << 20 };

static Kernel *add_kernel(Launcher *launcher, const char *name, unsigned threads) {
  assert(launcher->kernel_count < MOST_KERNELS);
  Kernel *kernel = &launcher->kernels[launcher->kernel_count++];
  *kernel = (Kernel){.name = name, .block_threads = threads};
  kernel_define(kernel, "BLOCK_THREADS", "%u", threads);
  return kernel;
}

static Kernel *with_built_in_source(Kernel *kernel, Type type) {
  const KernelSource *source = kernel_sources;
  while (source->name && strcmp(source->name, kernel->name) != 0)
    source++;
  assert(source->name);
  kernel->source = (const char *)source->text;
  kernel_define(kernel, "TYPE", "%s", type == BOOL ? "bool8" : type_name(type));
  return kernel;
}

static Kernel *add_helper(Launcher *launcher, const char *name, Type type) {
  Kernel *kernel = add_kernel(launcher, name, HELPER_THREADS);
  kernel->items_per_thread = HELPER_LOADS;
  kernel_define(kernel, "ITEMS_PER_THREAD", "%d", HELPER_LOADS);
  return with_built_in_source(kernel, type);
}

static unsigned choose(int chosen, int otherwise) {
  return (unsigned)(chosen == AUTO ? otherwise : chosen);
}

Kernel *launcher_add(Launcher *launcher, const Job *job, const char *name, Tuning defaults) {
  const Tuning *tuning = &job->tuning;
  Kernel *kernel =
      add_kernel(launcher, name, choose(tuning->block_threads, defaults.block_threads));
  kernel->items_per_thread = choose(tuning->items_per_thread, defaults.items_per_thread);
  kernel->max_blocks = choose(tuning->max_blocks, defaults.max_blocks);
  kernel->cooperative =
      choose(tuning->cooperative, defaults.cooperative && launcher->device->can_cooperate);
  kernel_define(kernel, "ITEMS_PER_THREAD", "%u", kernel->items_per_thread);
  kernel_define(kernel, "COOPERATIVE", "%d", kernel->cooperative);
  text_printf(&kernel->macros, "%s", text_string(&job->code.macros));
  if (job->op->reads == READS_ARGUMENTS)
    return kernel;
  kernel_define(kernel, "NUMBER_COUNT", "%u", MAX(job->code.number_count, 1));
  return with_built_in_source(kernel, job->type);
}

static Status obtain(void *context, size_t share, uint64_t begin, uint64_t end) {
  (void)share;
  Launcher *launcher = context;
  for (; begin < end; begin++)
    TRY(kernel_obtain(&launcher->kernels[begin], launcher->device));
  return OK;
}

Status cache_limit(uint64_t *bytes) {
  const char *text = getenv("GPUPRIM_CACHE_LIMIT");
  Value value = {.count = DEFAULT_CACHE_LIMIT};
  if (text && *text && option_parse(&(Option){.kind = OPTION_COUNT}, text, &value) != OK)
    return FAIL(INVALID, "GPUPRIM_CACHE_LIMIT=%s: %s", text, error_message());
  *bytes = value.count;
  return OK;
}

// The cache grows only on a miss. What this plan uses stays, however small the limit.
static Status keep_cache_in_bounds(Launcher *launcher, int64_t started) {
  Kernel *kernel = launcher->kernels, *end = kernel + launcher->kernel_count;
  while (kernel < end && kernel->cache != CACHE_MISS)
    kernel++;
  uint64_t limit;
  if (kernel == end || (cache_limit(&limit) == OK && cache_trim(limit, started) == OK))
    return OK;
  text_printf(&kernel->cache_warning, "the kernel cache is not trimmed: %s", error_message());
  return text_check(&kernel->cache_warning);
}

Status launcher_build(Launcher *launcher, const Job *job) {
  launcher->own_count = launcher->kernel_count;
  if (job->input.is_generated)
    add_helper(launcher, "generate", job->type);
  // A caller with pointers of its own may want the result beside them, with nothing loaded then.
  if (!job->input.is_given && job->op->finish_kernel)
    add_helper(launcher, job->op->finish_kernel, U8);
  // Compiling ahead leaves nothing for a timed run to compile.
  if (!launcher->device->context)
    add_helper(launcher, "evict", U32);
  int64_t started = file_clock();
  TRY(pool_run(launcher->kernel_count, launcher->kernel_count, obtain, launcher));
  TRY(keep_cache_in_bounds(launcher, started));
  for (size_t i = 0; i < launcher->kernel_count; i++)
    TRY(kernel_load(&launcher->kernels[i], launcher->device));
  return OK;
}

uint64_t launcher_blocks(const Kernel *kernel, const Job *job, uint64_t count, unsigned loads) {
  uint64_t tile = (uint64_t)kernel->block_threads * loads * VECTOR_BYTES / type_size(job->type);
  return (count + tile - 1) / tile;
}

unsigned launcher_meeting_blocks(const Kernel *kernel, const Job *job, uint64_t count) {
  // For blocks to meet takes longer than for one to load a few more times.
  bool is_alone = launcher_blocks(kernel, job, count, 4) <= 1;
  return is_alone ? 1 : kernel_grid(kernel, launcher_blocks(kernel, job, count, 1));
}

Status launcher_clear_state(const Job *job, Batch *batch, CUstream stream) {
  if (batch->fresh)
    TRY(CUDA(MemsetD8Async, device_address(batch->state), 0, job->state_bytes, stream));
  batch->fresh = false;
  return OK;
}

Status launcher_helper(Launcher *launcher, const char *name, Type type, Kernel **kernel) {
  for (size_t i = launcher->own_count; i < launcher->kernel_count; i++)
    if (strcmp((*kernel = &launcher->kernels[i])->name, name) == 0)
      return OK;
  *kernel = add_helper(launcher, name, type);
  Status status = kernel_obtain(*kernel, launcher->device);
  if (status == OK)
    status = kernel_load(*kernel, launcher->device);
  if (status != OK) {
    status = kernel_unload(*kernel, status);
    kernel_free(*kernel);
    launcher->kernel_count--;
  }
  return status;
}

Status launcher_finish(Launcher *launcher, const Job *job, uint64_t threads, CUstream stream,
                       void **arguments) {
  Kernel *kernel;
  TRY(launcher_helper(launcher, job->op->finish_kernel, U8, &kernel));
  return kernel_launch(kernel, (threads - 1) / kernel->block_threads + 1, stream, arguments);
}

Status launcher_create(Launcher *launcher, Device *device, const Job *job) {
  launcher->device = device;
  launcher->most_per_launch = BATCH_MAX_COUNT;
  TRY(job->op->specialise(job, launcher));
  launcher->most_per_launch = MIN(launcher->most_per_launch, BATCH_MAX_COUNT);
  return device->context ? workspace_create(launcher, job) : OK;
}

Status launcher_unload(Launcher *launcher, Status so_far) {
  so_far = workspace_destroy(launcher, so_far);
  for (size_t i = 0; i < launcher->kernel_count; i++)
    so_far = kernel_unload(&launcher->kernels[i], so_far);
  return so_far;
}

void launcher_free(Launcher *launcher) {
  text_free(&launcher->retired);
  for (size_t i = 0; i < launcher->kernel_count; i++)
    kernel_free(&launcher->kernels[i]);
}
