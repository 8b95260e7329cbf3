// A kernel from source to launch: compiled through the cache, loaded, and sized for the device.
#ifndef GPUPRIM_RUNTIME_KERNEL_H
#define GPUPRIM_RUNTIME_KERNEL_H

#include "runtime/cache.h"
#include "runtime/device.h"
#include "runtime/user_source.h"

typedef enum { CACHE_HIT, CACHE_MISS, CACHE_OFF } CacheOutcome;

typedef struct {
  // Set before kernel_obtain.
  const char *name;
  const char *source;
  Text macros; // #define lines, put before the source
  UserSource user;
  unsigned block_threads, items_per_thread;
  unsigned block_shape[3]; // all 0: one row of block_threads
  unsigned shared_bytes;   // dynamic
  unsigned max_blocks;     // 0: no cap
  bool cooperative;
  bool has_line_info; // a macro must say so too, since the cache goes by the source

  Binary binary;
  CacheEntry entry;
  CacheOutcome cache;
  Text cache_warning;
  double compile_ms;

  // Set only on a real device.
  CUmodule module;
  CUfunction function;
  unsigned grid_limit;   // the blocks that can be resident together, at most max_blocks
  unsigned largest_grid; // launched so far, in blocks
} Kernel;

// Adds "#define NAME VALUE"; `format` gives the value.
PRINTF_LIKE(3) void kernel_define(Kernel *kernel, const char *name, const char *format, ...);
// From the cache, or else by compiling. It makes no driver call, so any thread may do it.
Status kernel_obtain(Kernel *kernel, const Device *device);
// Does nothing on a device that only compiles.
Status kernel_load(Kernel *kernel, const Device *device);
// Its code is a user's PTX or cubin.
bool kernel_is_ready(const Kernel *kernel);
// For ready code that lacks the kernel.
Status kernel_refuse_symbol(const Kernel *kernel);
// The largest grid allowed, resident or not.
uint64_t kernel_most_blocks(const Kernel *kernel);
// Kernels stride over their work, so `blocks` is a wish that is cut to grid_limit.
unsigned kernel_grid(const Kernel *kernel, uint64_t blocks);
Status kernel_launch(Kernel *kernel, uint64_t blocks, CUstream stream, void **arguments);
// More blocks than are resident, so that the quicker multiprocessors take more tasks. Beyond a few
// rounds, starting blocks would cost more than it gains.
Status kernel_launch_tasks(Kernel *kernel, uint64_t tasks, CUstream stream, void **arguments);
Status kernel_launch_grid(Kernel *kernel, const unsigned grid[3], CUstream stream,
                          void **arguments);
// The size of a parameter of the loaded kernel; 0 past the last.
Status kernel_parameter_bytes(const Kernel *kernel, size_t index, size_t *bytes);
Status kernel_parameter_count(const Kernel *kernel, size_t *count);
Status kernel_unload(Kernel *kernel, Status so_far);
void kernel_free(Kernel *kernel);

#endif
