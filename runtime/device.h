// A GPU with its primary context, or an architecture to compile for without one.
#ifndef GPUPRIM_RUNTIME_DEVICE_H
#define GPUPRIM_RUNTIME_DEVICE_H

#include "runtime/driver.h"

#include <stdbool.h>

typedef struct gpuprim_device {
  CUcontext context; // NULL when only compiling
  CUdevice handle;
  int index;
  char name[256];
  int architecture;     // 90 for sm_90
  int shared_per_block; // bytes, after opting in
  int multiprocessors;
  int l2_bytes;
  int driver_version; // 13000 for CUDA 13.0; 0 when only compiling
  int can_cooperate, has_pools;
  CUmemoryPool pool; // of scratch.h; made on first use
} Device;

Status device_count(int *count);
Status device_open(Device *device, int index);
// `architecture` is written as in sm_90.
Status device_describe(Device *device, const char *architecture);
// Whether f64 runs at a 32nd of the rate of f32, or less.
bool device_has_slow_f64(const Device *device);
Status device_close(Device *device, Status so_far);

// Driver calls stand between these two, which leave the caller's current context as it was.
// Between them, no call spoils a graph that is being captured on another stream. Both do nothing
// for a NULL device or one that only compiles.
Status device_enter(const Device *device);
Status device_leave(const Device *device, Status so_far);
// As gpuprim_device_order_streams.
Status device_order_streams(const Device *device, CUstream earlier, CUstream later);
// device_enter for clean-up, where an earlier failure in `so_far` keeps its message.
bool device_enter_finally(const Device *device, Status *so_far);

// Memory on `device`, or on the host if it is NULL.
Status memory_allocate(const Device *device, size_t bytes, void **memory);
// For host memory that is about to be filled: a fault for each small page can cost more than that.
void memory_prefer_huge_pages(void *memory, size_t bytes);
// Copies to the host, after what is queued on `stream`, and waits for that.
Status memory_fetch(const Device *device, void *copy, const void *memory, size_t bytes,
                    CUstream stream);
// Copies from the host likewise.
Status memory_put(const Device *device, void *memory, const void *from, size_t bytes,
                  CUstream stream);
// Copies within the device or the host. On a device it is only queued.
Status memory_copy(const Device *device, void *copy, const void *memory, size_t bytes,
                   CUstream stream);
Status memory_free(const Device *device, void *memory, Status so_far);

#endif
