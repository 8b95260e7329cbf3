// The CUDA driver, opened at run time so that programs start without one.
#ifndef GPUPRIM_RUNTIME_DRIVER_H
#define GPUPRIM_RUNTIME_DRIVER_H

#include "runtime/error.h"

#include <cuda.h>
#include <cudaTypedefs.h>
#include <stdint.h>

#if CUDA_VERSION < 12040
typedef CUresult (*PFN_cuFuncGetParamInfo_v12040)(CUfunction, size_t, size_t *, size_t *);
#endif

// Each function is asked for at the version whose signature we call. One that is newer than the
// driver stays NULL.
#define DRIVER_FUNCTIONS(X)                                                                        \
  X(GetErrorName, 6000)                                                                            \
  X(GetErrorString, 6000)                                                                          \
  X(Init, 2000)                                                                                    \
  X(DriverGetVersion, 2020)                                                                        \
  X(DeviceGetCount, 2000)                                                                          \
  X(DeviceGet, 2000)                                                                               \
  X(DeviceGetName, 2000)                                                                           \
  X(DeviceGetAttribute, 2000)                                                                      \
  X(DevicePrimaryCtxRetain, 7000)                                                                  \
  X(DevicePrimaryCtxRelease, 11000)                                                                \
  X(CtxPushCurrent, 4000)                                                                          \
  X(CtxPopCurrent, 4000)                                                                           \
  X(CtxSynchronize, 2000)                                                                          \
  X(ModuleLoadDataEx, 2010)                                                                        \
  X(ModuleUnload, 2000)                                                                            \
  X(ModuleGetFunction, 2000)                                                                       \
  X(FuncGetAttribute, 2020)                                                                        \
  X(FuncGetParamInfo, 12040)                                                                       \
  X(FuncSetAttribute, 9000)                                                                        \
  X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050)                                               \
  X(LaunchKernel, 4000)                                                                            \
  X(LaunchCooperativeKernel, 9000)                                                                 \
  X(MemAlloc, 3020)                                                                                \
  X(MemFree, 3020)                                                                                 \
  X(MemPoolCreate, 11020)                                                                          \
  X(MemPoolDestroy, 11020)                                                                         \
  X(MemPoolSetAttribute, 11020)                                                                    \
  X(MemPoolTrimTo, 11020)                                                                          \
  X(MemAllocFromPoolAsync, 11020)                                                                  \
  X(MemFreeAsync, 11020)                                                                           \
  X(MemHostAlloc, 2020)                                                                            \
  X(MemFreeHost, 2000)                                                                             \
  X(MemcpyHtoDAsync, 3020)                                                                         \
  X(MemcpyDtoHAsync, 3020)                                                                         \
  X(MemcpyDtoDAsync, 3020)                                                                         \
  X(MemsetD8Async, 3020)                                                                           \
  X(StreamCreate, 2000)                                                                            \
  X(StreamDestroy, 4000)                                                                           \
  X(StreamSynchronize, 2000)                                                                       \
  X(StreamWaitEvent, 3020)                                                                         \
  X(StreamGetCaptureInfo, 11030)                                                                   \
  X(ThreadExchangeStreamCaptureMode, 10010)                                                        \
  X(UserObjectCreate, 11030)                                                                       \
  X(GraphRetainUserObject, 11030)                                                                  \
  X(EventCreate, 2000)                                                                             \
  X(EventDestroy, 4000)                                                                            \
  X(EventRecord, 2000)                                                                             \
  X(EventSynchronize, 2000)                                                                        \
  X(EventElapsedTime, 2000)

typedef struct {
#define DECLARE(name, version) PFN_cu##name##_v##version name;
  DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
} Driver;

// Filled by the first successful driver_open.
extern Driver driver;

// NO_GPU if there is no driver or no device; FAILED if the driver is too old or broken.
Status driver_open(void);
// NO_GPU in a child that was forked after driver_open, where any call to the driver may hang.
Status driver_check_process(void);
void driver_explain(CUresult result, const char *function);

static inline Status driver_check(Status so_far, CUresult result, const char *function) {
  if (so_far != OK || result == CUDA_SUCCESS)
    return so_far;
  driver_explain(result, function);
  return FAILED;
}

// CUDA(MemFree, address) calls cuMemFree and gives its Status.
#define CUDA(name, ...) CUDA_FINALLY(OK, name, __VA_ARGS__)
// For clean-up: always makes the call, but an earlier failure keeps its status and message.
#define CUDA_FINALLY(so_far, name, ...) driver_check(so_far, driver.name(__VA_ARGS__), "cu" #name)

static inline CUdeviceptr device_address(const void *pointer) { return (uintptr_t)pointer; }

#endif
