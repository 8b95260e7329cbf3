#include "runtime/kernel.h"

#include "runtime/cache_folder.h"
#include "runtime/compile.h"
#include "runtime/files.h"
#include "runtime/ptx.h"
#include "runtime/ready_code.h"
#include "runtime/timer.h"

void kernel_define(Kernel *kernel, const char *name, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_printf(&kernel->macros, "#define %s ", name);
  text_vprintf(&kernel->macros, format, arguments);
  text_printf(&kernel->macros, "\n");
  va_end(arguments);
}

static Status look_in_cache(Kernel *kernel, const char *build, bool can_compile) {
  Text recipe = {0};
  compile_describe(kernel->user.path, &recipe);
  Status status = kernel->user.path ? user_source_describe(&kernel->user, &recipe) : OK;
  if (status == OK)
    status = text_check(&recipe);
  cache_entry_free(&kernel->entry);
  if (status == OK)
    status = cache_locate(&kernel->binary, build, recipe.data, &kernel->entry);
  text_free(&recipe);
  if (status == OK && cache_load(&kernel->entry, can_compile, &kernel->binary))
    kernel->cache = CACHE_HIT;
  return status;
}

// Without NVRTC, what any build of it has compiled will do.
static Status obtain_without_nvrtc(Kernel *kernel) {
  Strings builds = {0};
  Status status = cache_find_builds(&kernel->binary, &builds);
  for (size_t i = 0; status == OK && i < builds.count && kernel->cache != CACHE_HIT; i++)
    status = look_in_cache(kernel, builds.items[i], false);
  strings_free(&builds);
  if (status != OK || kernel->cache == CACHE_HIT)
    return status;
  return FAIL(FAILED, "kernel %s is not in the cache for sm_%d, and %s", kernel->name,
              kernel->binary.architecture, error_message());
}

static Status compile_and_store(Kernel *kernel, const NvrtcFile *file, bool allow_ptx_only) {
  double started = clock_ms();
  Binary *binary = &kernel->binary;
  const char *untraced = NULL;
  Nvrtc nvrtc;
  TRY(nvrtc_open(file, &nvrtc));
  int64_t compiled_from = kernel->user.path ? file_clock_next() : 0;
  TRY(kernel->user.path
          ? user_source_compile(&kernel->user, file, &nvrtc, allow_ptx_only, binary, &untraced)
          : compile(&nvrtc, &(CompilerInput){0}, allow_ptx_only, binary));
  kernel->compile_ms = clock_ms() - started;
  if (untraced)
    text_printf(&kernel->cache_warning, "the kernel is not cached: %s", untraced);
  else if (cache_store(&kernel->entry, binary, compiled_from) != OK)
    text_printf(&kernel->cache_warning, "%s", error_message());
  else
    kernel->cache = CACHE_MISS;
  return text_check(&kernel->cache_warning);
}

bool kernel_is_ready(const Kernel *kernel) {
  return kernel->user.path && ready_code_is_named(kernel->user.path);
}

Status kernel_obtain(Kernel *kernel, const Device *device) {
  Binary *binary = &kernel->binary;
  *binary = (Binary){.name = kernel->name,
                     .architecture = device->architecture,
                     .has_line_info = kernel->has_line_info};
  kernel->cache = CACHE_OFF;
  if (kernel_is_ready(kernel)) {
    text_printf(&binary->symbol, "%s", kernel->user.function);
    TRY(text_check(&binary->symbol));
    return ready_code_read(kernel->user.path, binary);
  }
  text_printf(&binary->artifacts[ARTIFACT_SOURCE], "%s%s", text_string(&kernel->macros),
              kernel->source);
  TRY(text_check(&kernel->macros));
  TRY(text_check(&binary->artifacts[ARTIFACT_SOURCE]));
  NvrtcFile nvrtc;
  if (nvrtc_find(device->driver_version, &nvrtc) != OK)
    return obtain_without_nvrtc(kernel);
  TRY(look_in_cache(kernel, nvrtc.build, true));
  return kernel->cache == CACHE_HIT ? OK : compile_and_store(kernel, &nvrtc, device->context);
}

static bool blames_the_code(CUresult result) {
  return result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_INVALID_PTX ||
         result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
         result == CUDA_ERROR_INVALID_SOURCE;
}

Status kernel_refuse_symbol(const Kernel *kernel) {
  Text kernels = {0};
  ptx_list_kernels(text_string(&kernel->binary.artifacts[ARTIFACT_PTX]), &kernels);
  error_format(
      "%s has no kernel %s: give its symbol, which is mangled unless it is extern \"C\"%s%s",
      kernel->user.path, binary_symbol(&kernel->binary), kernels.size ? "; it has " : "",
      text_string(&kernels));
  text_free(&kernels);
  return INVALID;
}

// The driver takes no length, so it gets only bytes that were checked or just compiled.
static Status load_function(Kernel *kernel, const Device *device) {
  const Text *artifacts = kernel->binary.artifacts;
  const char *symbol = binary_symbol(&kernel->binary);
  char log[2048] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  CUmodule module;
  CUresult result = driver.ModuleLoadDataEx(
      &module, artifacts[artifacts[ARTIFACT_CUBIN].size ? ARTIFACT_CUBIN : ARTIFACT_PTX].data,
      LENGTH(options), options, (void *[]){log, (void *)sizeof log});
  Status status = driver_check(OK, result, "cuModuleLoadDataEx");
  if (kernel_is_ready(kernel) && blames_the_code(result))
    return FAIL(INVALID, "%s does not load on %s (sm_%d): %s%s%s", kernel->user.path, device->name,
                device->architecture, error_message(), *log ? "\n" : "", log);
  TRY(status);
  kernel->module = module;
  result = driver.ModuleGetFunction(&kernel->function, module, symbol);
  if (kernel_is_ready(kernel) && result == CUDA_ERROR_NOT_FOUND)
    return kernel_refuse_symbol(kernel);
  return driver_check(OK, result, "cuModuleGetFunction");
}

static Status get_attribute(const Kernel *kernel, CUfunction_attribute attribute, unsigned *value) {
  return CUDA(FuncGetAttribute, (int *)value, attribute, kernel->function);
}

// Ready code comes without the compiler's report, and a user's block may ask for anything.
static Status check_users_block(Kernel *kernel, const Device *device) {
  Resources *resources = &kernel->binary.resources;
  unsigned most_threads;
  TRY(get_attribute(kernel, CU_FUNC_ATTRIBUTE_NUM_REGS, &resources->registers));
  TRY(get_attribute(kernel, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, &resources->stack_bytes));
  TRY(get_attribute(kernel, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &resources->static_shared_bytes));
  TRY(get_attribute(kernel, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &most_threads));
  if (kernel->block_threads > most_threads)
    return FAIL(INVALID,
                "a block of %u threads does not fit: the registers or launch bounds of %s allow %u",
                kernel->block_threads, kernel->name, most_threads);
  uint64_t shared = (uint64_t)resources->static_shared_bytes + kernel->shared_bytes;
  if (shared > (uint64_t)device->shared_per_block)
    return FAIL(INVALID, "%s does not fit: it needs %llu bytes of shared memory, and %s has %d",
                kernel->name, (unsigned long long)shared, device->name, device->shared_per_block);
  return OK;
}

Status kernel_load(Kernel *kernel, const Device *device) {
  if (!device->context)
    return OK;
  if (kernel->cooperative && !device->can_cooperate)
    return FAIL(FAILED, "%s has no cooperative launch: set kernel.cooperative = no", device->name);
  TRY(load_function(kernel, device));
  if (kernel->user.path)
    TRY(check_users_block(kernel, device));
  TRY(CUDA(FuncSetAttribute, kernel->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
           (int)kernel->shared_bytes));
  int per_multiprocessor;
  TRY(CUDA(OccupancyMaxActiveBlocksPerMultiprocessor, &per_multiprocessor, kernel->function,
           (int)kernel->block_threads, kernel->shared_bytes));
  if (per_multiprocessor == 0)
    return FAIL(FAILED, "a block of kernel %s does not fit on %s: lower kernel.block_threads",
                kernel->name, device->name);
  kernel->grid_limit = (unsigned)(per_multiprocessor * device->multiprocessors);
  if (kernel->max_blocks)
    kernel->grid_limit = MIN(kernel->grid_limit, kernel->max_blocks);
  return OK;
}

Status kernel_parameter_bytes(const Kernel *kernel, size_t index, size_t *bytes) {
  if (!driver.FuncGetParamInfo)
    return FAIL(
        FAILED,
        "this driver cannot tell a kernel's parameters: install one for CUDA 12.4 or later");
  size_t offset;
  CUresult result = driver.FuncGetParamInfo(kernel->function, index, &offset, bytes);
  if (result != CUDA_ERROR_INVALID_VALUE)
    return driver_check(OK, result, "cuFuncGetParamInfo");
  *bytes = 0;
  return OK;
}

// compute-sanitizer reports the call that fails past the last, so only a bare cubin is asked.
Status kernel_parameter_count(const Kernel *kernel, size_t *count) {
  size_t bytes;
  *count = 0;
  do
    TRY(kernel_parameter_bytes(kernel, *count, &bytes));
  while (bytes && ++*count);
  return OK;
}

uint64_t kernel_most_blocks(const Kernel *kernel) {
  uint64_t cap = kernel->cooperative ? kernel->grid_limit : kernel->max_blocks;
  return cap ? cap : UINT64_MAX;
}

unsigned kernel_grid(const Kernel *kernel, uint64_t blocks) {
  return (unsigned)MIN(MAX(blocks, 1), kernel->grid_limit);
}

Status kernel_launch_grid(Kernel *kernel, const unsigned grid[3], CUstream stream,
                          void **arguments) {
  const unsigned row[] = {kernel->block_threads, 1, 1};
  const unsigned *block = *kernel->block_shape ? kernel->block_shape : row;
  uint64_t blocks = (uint64_t)grid[0] * grid[1] * grid[2];
  kernel->largest_grid = (unsigned)MIN(MAX(kernel->largest_grid, blocks), UINT_MAX);
  if (kernel->cooperative)
    return CUDA(LaunchCooperativeKernel, kernel->function, grid[0], grid[1], grid[2], block[0],
                block[1], block[2], kernel->shared_bytes, stream, arguments);
  return CUDA(LaunchKernel, kernel->function, grid[0], grid[1], grid[2], block[0], block[1],
              block[2], kernel->shared_bytes, stream, arguments, NULL);
}

Status kernel_launch(Kernel *kernel, uint64_t blocks, CUstream stream, void **arguments) {
  return kernel_launch_grid(kernel, (unsigned[]){kernel_grid(kernel, blocks), 1, 1}, stream,
                            arguments);
}

Status kernel_launch_tasks(Kernel *kernel, uint64_t tasks, CUstream stream, void **arguments) {
  enum { MOST_ROUNDS = 12 };
  uint64_t most = MIN((uint64_t)kernel->grid_limit * MOST_ROUNDS, kernel_most_blocks(kernel));
  unsigned blocks = (unsigned)MIN(MAX(tasks, 1), most);
  return kernel_launch_grid(kernel, (unsigned[]){blocks, 1, 1}, stream, arguments);
}

Status kernel_unload(Kernel *kernel, Status so_far) {
  return kernel->module ? CUDA_FINALLY(so_far, ModuleUnload, kernel->module) : so_far;
}

void kernel_free(Kernel *kernel) {
  text_free(&kernel->macros);
  text_free(&kernel->cache_warning);
  binary_free(&kernel->binary);
  cache_entry_free(&kernel->entry);
}
