#include "runtime/kernel.h"

#include "runtime/compile.h"
#include "runtime/timer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void kernel_define(Kernel *kernel, const char *name, const char *format, ...) {
  char *value;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&value, format, arguments);
  va_end(arguments);
  if (length < 0) {
    kernel->macros.failed = true;
    return;
  }
  text_printf(&kernel->macros, "#define %s %s\n", name, value);
  free(value);
}

static Status locate_in_cache(Kernel *kernel, const NvrtcFile *nvrtc) {
  Text compiler = {0};
  compile_describe(nvrtc, &compiler);
  Status status = text_check(&compiler);
  if (status == OK)
    status = cache_locate(&kernel->binary, text_string(&compiler), &kernel->entry);
  text_free(&compiler);
  return status;
}

Status kernel_obtain(Kernel *kernel, const Device *device) {
  Binary *binary = &kernel->binary;
  *binary = (Binary){.name = kernel->name, .architecture = device->architecture};
  text_printf(&binary->parts[PART_SOURCE], "%s%s", text_string(&kernel->macros), kernel->source);
  TRY(text_check(&kernel->macros));
  TRY(text_check(&binary->parts[PART_SOURCE]));

  NvrtcFile nvrtc;
  TRY(nvrtc_find(device->driver_version, &nvrtc));
  TRY(locate_in_cache(kernel, &nvrtc));
  kernel->cache = CACHE_HIT;
  if (cache_load(&kernel->entry, binary))
    return OK;

  double started = clock_ms();
  TRY(compile(&nvrtc, device->context != NULL, binary));
  kernel->compile_ms = clock_ms() - started;
  kernel->cache = cache_store(&kernel->entry, binary) == OK ? CACHE_MISS : CACHE_OFF;
  if (kernel->cache == CACHE_OFF)
    text_printf(&kernel->cache_warning, "%s", error_message());
  return text_check(&kernel->cache_warning);
}

Status kernel_load(Kernel *kernel, const Device *device) {
  if (!device->context)
    return OK;
  if (kernel->cooperative && !device->can_cooperate)
    return FAIL(FAILED, "%s has no cooperative launch: set kernel.cooperative = no", device->name);
  // The driver takes no length, so it gets only bytes that were checked or just compiled.
  const Text *parts = kernel->binary.parts;
  const Text *image = &parts[parts[PART_CUBIN].size ? PART_CUBIN : PART_PTX];
  TRY(CUDA(ModuleLoadData, &kernel->module, image->data));
  TRY(CUDA(ModuleGetFunction, &kernel->function, kernel->module, kernel->name));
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

unsigned kernel_grid(const Kernel *kernel, uint64_t blocks) {
  return (unsigned)MIN(MAX(blocks, 1), kernel->grid_limit);
}

Status kernel_launch(Kernel *kernel, uint64_t blocks, CUstream stream, void **arguments) {
  unsigned grid = kernel_grid(kernel, blocks);
  kernel->largest_grid = MAX(kernel->largest_grid, grid);
  if (kernel->cooperative)
    return CUDA(LaunchCooperativeKernel, kernel->function, grid, 1, 1, kernel->block_threads, 1, 1,
                kernel->shared_bytes, stream, arguments);
  return CUDA(LaunchKernel, kernel->function, grid, 1, 1, kernel->block_threads, 1, 1,
              kernel->shared_bytes, stream, arguments, NULL);
}

Status kernel_unload(Kernel *kernel, Status so_far) {
  return kernel->module ? CUDA_FINALLY(so_far, ModuleUnload, kernel->module) : so_far;
}

void kernel_free(Kernel *kernel) {
  text_free(&kernel->macros);
  text_free(&kernel->cache_warning);
  for (Part part = 0; part < PART_COUNT; part++)
    text_free(&kernel->binary.parts[part]);
  cache_entry_free(&kernel->entry);
}
