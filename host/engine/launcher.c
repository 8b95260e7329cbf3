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

static Kernel *start_kernel(Kernel *kernel, const char *name, unsigned threads) {
  *kernel = (Kernel){.name = name, .block_threads = threads};
  kernel_define(kernel, "BLOCK_THREADS", "%u", threads);
  return kernel;
}

static Kernel *add_kernel(Launcher *launcher, const char *name, unsigned threads) {
  assert(launcher->kernel_count < MOST_KERNELS);
  return start_kernel(&launcher->kernels[launcher->kernel_count++], name, threads);
}

static Kernel *with_built_in_source(Kernel *kernel, Type type) {
  const KernelSource *source = kernel_sources;
  while (source->name && strcmp(source->name, kernel->name) != 0)
    source++;
  assert(source->name);
  kernel->source = (const char *)source->text;
  kernel_define(kernel, "TYPE", "%s", type_cuda_name(type));
  return kernel;
}

static Kernel *add_helper(Launcher *launcher, const char *name, Type type) {
  launcher->helper_types[launcher->kernel_count] = type;
  Kernel *kernel = add_kernel(launcher, name, HELPER_THREADS);
  kernel->items_per_thread = HELPER_LOADS;
  kernel_define(kernel, "ITEMS_PER_THREAD", "%d", HELPER_LOADS);
  return with_built_in_source(kernel, type);
}

bool job_avoids_f64(const Job *job, const Device *device) {
  const Setting *setting = config_find(job->config, "kernel.slow_f64");
  return job->op->reads == READS_INPUT &&
         (setting ? setting->value.count != 0 : device_has_slow_f64(device));
}

static Kernel *with_job_code(const Launcher *launcher, Kernel *kernel, const Job *job) {
  text_printf(&kernel->macros, "%s", text_string(&job->code.macros));
  if ((kernel->has_line_info = config_count(job->config, "kernel.line_info", false)))
    kernel_define(kernel, "GPUPRIM_LINE_INFO", "1");
  if (job->op->reads == READS_ARGUMENTS)
    return kernel;
  if (job_avoids_f64(job, launcher->device))
    kernel_define(kernel, "SLOW_F64", "1");
  kernel_define(kernel, "NUMBER_COUNT", "%u", MAX(job->code.number_count, 1));
  return with_built_in_source(kernel, job->type);
}

Kernel *launcher_add(Launcher *launcher, const Job *job, const char *name, Tuning defaults) {
  const Tuning *tuning = &job->tuning;
  Kernel *kernel =
      add_kernel(launcher, name, tuned_or(tuning->block_threads, (unsigned)defaults.block_threads));
  kernel->items_per_thread =
      tuned_or(tuning->items_per_thread, (unsigned)defaults.items_per_thread);
  kernel->max_blocks = tuned_or(tuning->max_blocks, (unsigned)defaults.max_blocks);
  kernel->cooperative =
      tuned_or(tuning->cooperative, defaults.cooperative && launcher->device->can_cooperate);
  kernel_define(kernel, "ITEMS_PER_THREAD", "%u", kernel->items_per_thread);
  kernel_define(kernel, "COOPERATIVE", "%d", kernel->cooperative);
  return with_job_code(launcher, kernel, job);
}

typedef struct {
  const Device *device;
  size_t count;
  Kernel *kernels[MOST_KERNELS];
} Build;

static Status obtain(void *context, size_t share, uint64_t begin, uint64_t end) {
  (void)share;
  const Build *build = context;
  for (; begin < end; begin++)
    TRY(kernel_obtain(build->kernels[begin], build->device));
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
static Status keep_cache_in_bounds(const Build *build, int64_t started) {
  size_t i = 0;
  while (i < build->count && build->kernels[i]->cache != CACHE_MISS)
    i++;
  uint64_t limit;
  if (i == build->count || (cache_limit(&limit) == OK && cache_trim(limit, started) == OK))
    return OK;
  text_printf(&build->kernels[i]->cache_warning, "the kernel cache is not trimmed: %s",
              error_message());
  return text_check(&build->kernels[i]->cache_warning);
}

static Status build_all(Build *build) {
  if (!build->count)
    return OK;
  int64_t started = file_clock();
  TRY(pool_run(build->count, build->count, obtain, build));
  TRY(keep_cache_in_bounds(build, started));
  for (size_t i = 0; i < build->count; i++)
    TRY(kernel_load(build->kernels[i], build->device));
  return OK;
}

Status launcher_build(Launcher *launcher, const Job *job) {
  launcher->own_count = launcher->kernel_count;
  if (job->input.is_generated)
    add_helper(launcher, "generate", job->input.variables.types[0]);
  // A caller with pointers of its own may want the result beside them, with nothing loaded then.
  if (!job->input.is_given && job->op->finish_kernel && job_is_flat(job))
    add_helper(launcher, job->op->finish_kernel, U8);
  // Compiling ahead leaves nothing for a timed run to compile.
  if (!launcher->device->context)
    add_helper(launcher, "evict", U32);
  Build build = {launcher->device, .count = 0};
  for (; build.count < launcher->kernel_count; build.count++)
    build.kernels[build.count] = &launcher->kernels[build.count];
  return build_all(&build);
}

static bool is_same_variant(const Variant *a, const Variant *b) {
  bool is_same = strcmp(a->name, b->name) == 0 && a->like == b->like &&
                 a->block_threads == b->block_threads && a->shared_bytes == b->shared_bytes;
  for (size_t i = 0; is_same && i < MOST_VARIANT_MACROS; i++)
    is_same = a->macros[i].value == b->macros[i].value;
  return is_same;
}

static void describe_variant(const Launcher *launcher, const Job *job, BuiltVariant *built) {
  const Variant *variant = &built->variant;
  const Kernel *like = variant->like;
  Kernel *kernel = &built->kernel;
  if (like) {
    // The op has sized its memory by the grid.
    *kernel = (Kernel){like->name,
                       like->source,
                       .block_threads = like->block_threads,
                       like->items_per_thread,
                       .shared_bytes = like->shared_bytes,
                       like->grid_limit,
                       like->cooperative};
    text_printf(&kernel->macros, "%s", text_string(&like->macros));
  } else {
    start_kernel(kernel, variant->name, variant->block_threads);
    kernel->items_per_thread = variant->items_per_thread;
    kernel->shared_bytes = variant->shared_bytes;
    kernel->max_blocks = tuned_or(job->tuning.max_blocks, 0);
    for (size_t i = 0; i < MOST_VARIANT_MACROS && variant->macros[i].name; i++)
      kernel_define(kernel, variant->macros[i].name, "%d", variant->macros[i].value);
    with_job_code(launcher, kernel, job);
  }
  if (built->access.access) {
    kernel_define(kernel, "ACCESS", "%#x", built->access.access);
    kernel_define(kernel, "OPERAND_RANK", "%u", built->access.rank);
  }
}

static Status drop_variants(BuiltVariant **link, Status so_far) {
  for (BuiltVariant *built; (built = *link); free(built)) {
    *link = built->next;
    so_far = kernel_unload(&built->kernel, so_far);
    kernel_free(&built->kernel);
  }
  return so_far;
}

Status launcher_variants(Launcher *launcher, const Job *job, const Variant *wanted, size_t count,
                         Kernel **kernels) {
  Build build = {launcher->device, .count = 0};
  BuiltVariant **first_new = NULL;
  for (size_t i = 0; i < count; i++) {
    BuiltVariant **link = &launcher->variants;
    kernels[i] = NULL;
    if (!wanted[i].name)
      continue;
    Access access = wanted[i].reads ? launcher->access : (Access){0};
    while (*link && (!is_same_variant(&(*link)->variant, &wanted[i]) ||
                     memcmp(&(*link)->access, &access, sizeof access) != 0))
      link = &(*link)->next;
    if (!*link) {
      first_new = first_new ? first_new : link;
      if (!(*link = calloc(1, sizeof **link)))
        return drop_variants(first_new, OUT_OF_MEMORY());
      (*link)->variant = wanted[i];
      (*link)->access = access;
      describe_variant(launcher, job, *link);
      build.kernels[build.count++] = &(*link)->kernel;
    }
    kernels[i] = &(*link)->kernel;
  }
  Status status = build_all(&build);
  return status == OK || !first_new ? status : drop_variants(first_new, status);
}

_Static_assert(MOST_NUMBERS_BESIDE_INPUTS * sizeof(uint64_t) + sizeof(Operands) <=
                   sizeof((Code){0}.numbers),
               "a kernel that reads no input can be given the job's own numbers");

void launcher_aim(Launcher *launcher, const Job *job, const Operands *operands) {
  size_t count = MAX(job->code.number_count, 1);
  memcpy(launcher->numbers, job->code.numbers, count * sizeof *launcher->numbers);
  memcpy(launcher->numbers + count, operands, sizeof *operands);
  launcher->access = (Access){operands->access, operands->access ? operands->rank : 0};
}

Status launcher_reader(Launcher *launcher, const Job *job, size_t index, Kernel **kernel) {
  *kernel = &launcher->kernels[index];
  return launcher->access.access
             ? launcher_variants(launcher, job,
                                 &(Variant){(*kernel)->name, .reads = true, .like = *kernel}, 1,
                                 kernel)
             : OK;
}

const Kernel *launcher_kernel(const Launcher *launcher, size_t index, bool *is_helper) {
  *is_helper = false;
  for (const BuiltVariant *built = launcher->variants; built; built = built->next)
    if (!index--)
      return &built->kernel;
  *is_helper = index >= launcher->own_count;
  return index < launcher->kernel_count ? &launcher->kernels[index] : NULL;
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
    if (strcmp((*kernel = &launcher->kernels[i])->name, name) == 0 &&
        launcher->helper_types[i] == type)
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
  so_far = drop_variants(&launcher->variants, workspace_destroy(launcher, so_far));
  for (size_t i = 0; i < launcher->kernel_count; i++)
    so_far = kernel_unload(&launcher->kernels[i], so_far);
  return so_far;
}

void launcher_free(Launcher *launcher) {
  for (BuiltVariant *built; (built = launcher->variants); free(built)) {
    launcher->variants = built->next;
    kernel_free(&built->kernel);
  }
  text_free(&launcher->retired);
  for (size_t i = 0; i < launcher->kernel_count; i++)
    kernel_free(&launcher->kernels[i]);
}
