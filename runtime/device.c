#include "runtime/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

static Status read_attributes(Device *device) {
  int major, minor;
  const struct {
    CUdevice_attribute attribute;
    int *value;
  } wanted[] = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &device->shared_per_block},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &device->multiprocessors},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &device->l2_bytes},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, &device->can_cooperate},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, &device->has_pools},
  };
  major = minor = 0;
  for (size_t i = 0; i < LENGTH(wanted); i++)
    TRY(CUDA(DeviceGetAttribute, wanted[i].value, wanted[i].attribute, device->handle));
  device->architecture = 10 * major + minor;
  return CUDA(DeviceGetName, device->name, sizeof device->name, device->handle);
}

Status device_count(int *count) {
  *count = 0;
  TRY(driver_open());
  TRY(CUDA(DeviceGetCount, count));
  return *count ? OK : FAIL(NO_GPU, "no CUDA device: the driver lists none");
}

Status device_open(Device *device, int index) {
  *device = (Device){.index = index};
  int count;
  TRY(device_count(&count));
  if (index < 0 || index >= count)
    return FAIL(FAILED, "no device %d: this machine has %d, numbered from 0", index, count);
  TRY(CUDA(DriverGetVersion, &device->driver_version));
  TRY(CUDA(DeviceGet, &device->handle, index));
  TRY(read_attributes(device));
  CUcontext context;
  TRY(CUDA(DevicePrimaryCtxRetain, &context, device->handle));
  device->context = context;
  return OK;
}

// As the driver reports it, so that a kernel compiled ahead is the one the real card asks for.
static int shared_kib_per_block(int architecture) {
  switch (architecture) {
  case 70:
  case 72:
    return 96;
  case 75:
    return 64;
  case 80:
  case 87:
    return 163;
  default:
    return architecture < 70 ? 48 : architecture >= 90 && architecture < 120 ? 227 : 99;
  }
}

// By the architecture alone, for the same reason.
bool device_has_slow_f64(const Device *device) {
  int architecture = device->architecture;
  return architecture != 60 && architecture != 70 && architecture != 80 && architecture != 90 &&
         architecture != 100;
}

Status device_describe(Device *device, const char *architecture) {
  char *end = NULL;
  long number = strncasecmp(architecture, "sm_", 3) ? 0 : strtol(architecture + 3, &end, 10);
  if (number < 10 || number > 999 || *end)
    return FAIL(INVALID, "'%s' is not an architecture: write it as in sm_90", architecture);
  *device = (Device){.architecture = (int)number,
                     .shared_per_block = 1024 * shared_kib_per_block((int)number),
                     .can_cooperate = true};
  snprintf(device->name, sizeof device->name, "sm_%ld", number);
  return OK;
}

Status device_close(Device *device, Status so_far) {
  if (!device->context)
    return so_far;
  if (device->pool && device_enter_finally(device, &so_far))
    so_far = device_leave(device, CUDA_FINALLY(so_far, MemPoolDestroy, device->pool));
  device->context = NULL;
  return CUDA_FINALLY(so_far, DevicePrimaryCtxRelease, device->handle);
}

static _Thread_local unsigned depth;
static _Thread_local CUstreamCaptureMode callers_mode;

bool device_enter_finally(const Device *device, Status *so_far) {
  if (!device || !device->context)
    return true;
  if (driver_check_process() != OK) {
    *so_far = *so_far ? *so_far : NO_GPU;
    return false;
  }
  CUresult result = driver.CtxPushCurrent(device->context);
  *so_far = driver_check(*so_far, result, "cuCtxPushCurrent");
  if (result == CUDA_SUCCESS && !depth) {
    callers_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    result = driver.ThreadExchangeStreamCaptureMode(&callers_mode);
    *so_far = driver_check(*so_far, result, "cuThreadExchangeStreamCaptureMode");
    if (result != CUDA_SUCCESS)
      *so_far = CUDA_FINALLY(*so_far, CtxPopCurrent, &(CUcontext){NULL});
  }
  depth += result == CUDA_SUCCESS;
  return result == CUDA_SUCCESS;
}

Status device_enter(const Device *device) {
  Status status = OK;
  device_enter_finally(device, &status);
  return status;
}

Status device_leave(const Device *device, Status so_far) {
  if (!device || !device->context)
    return so_far;
  if (!--depth)
    so_far = CUDA_FINALLY(so_far, ThreadExchangeStreamCaptureMode, &callers_mode);
  return CUDA_FINALLY(so_far, CtxPopCurrent, &(CUcontext){NULL});
}

static Status order_streams(CUstream earlier, CUstream later) {
  CUstream both[] = {earlier, later};
  for (size_t i = 0; i < LENGTH(both); i++) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (both[i] && both[i] != CU_STREAM_LEGACY)
      TRY(CUDA(StreamGetCaptureInfo, both[i], &status, &(cuuint64_t){0}, &(CUgraph){NULL}, NULL,
               NULL));
    if (status != CU_STREAM_CAPTURE_STATUS_NONE)
      return OK;
  }
  CUevent event;
  TRY(CUDA(EventCreate, &event, CU_EVENT_DISABLE_TIMING));
  Status status = CUDA(EventRecord, event, earlier);
  if (status == OK)
    status = CUDA(StreamWaitEvent, later, event, 0);
  return CUDA_FINALLY(status, EventDestroy, event);
}

Status device_order_streams(const Device *device, CUstream earlier, CUstream later) {
  if (!device || !device->context)
    return OK;
  TRY(device_enter(device));
  return device_leave(device, order_streams(earlier, later));
}

// It is only advice, so a refusal does not matter. The pages at both ends are included, since a
// mapping that is advised in part is split, and realloc would then have to copy it.
void memory_prefer_huge_pages(void *memory, size_t bytes) {
  enum { LEAST_BYTES = 4 << 20 };
  size_t lead = (uintptr_t)memory % (size_t)getpagesize();
  if (bytes >= LEAST_BYTES)
    (void)madvise((char *)memory - lead, lead + bytes, MADV_HUGEPAGE);
}

Status memory_allocate(const Device *device, size_t bytes, void **memory) {
  bytes = MAX(bytes, 1);
  if (!device) {
    if (!(*memory = malloc(bytes)))
      return FAIL(FAILED, "out of host memory for %zu bytes", bytes);
    memory_prefer_huge_pages(*memory, bytes);
    return OK;
  }
  CUdeviceptr address;
  if (CUDA(MemAlloc, &address, bytes) != OK)
    return FAIL(FAILED, "cannot allocate %zu bytes on the GPU: %s", bytes, error_message());
  *memory = (void *)(uintptr_t)address;
  return OK;
}

Status memory_fetch(const Device *device, void *copy, const void *memory, size_t bytes,
                    CUstream stream) {
  if (!device) {
    memcpy(copy, memory, bytes);
    return OK;
  }
  TRY(CUDA(MemcpyDtoHAsync, copy, device_address(memory), bytes, stream));
  return CUDA(StreamSynchronize, stream);
}

Status memory_put(const Device *device, void *memory, const void *from, size_t bytes,
                  CUstream stream) {
  if (!device) {
    memcpy(memory, from, bytes);
    return OK;
  }
  TRY(CUDA(MemcpyHtoDAsync, device_address(memory), from, bytes, stream));
  return CUDA(StreamSynchronize, stream);
}

Status memory_copy(const Device *device, void *copy, const void *memory, size_t bytes,
                   CUstream stream) {
  if (device && bytes)
    return CUDA(MemcpyDtoDAsync, device_address(copy), device_address(memory), bytes, stream);
  memcpy(copy, memory, bytes);
  return OK;
}

Status memory_free(const Device *device, void *memory, Status so_far) {
  if (device && memory)
    return CUDA_FINALLY(so_far, MemFree, device_address(memory));
  free(memory);
  return so_far;
}
