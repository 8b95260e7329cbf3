#include "runtime/scratch.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; // over every device's `pool`

// By default a pool gives its memory back at every wait, and getting it again takes milliseconds.
static Status create_pool(Device *device) {
  CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                               .location = {CU_MEM_LOCATION_TYPE_DEVICE, device->index}};
  CUmemoryPool pool;
  TRY(CUDA(MemPoolCreate, &pool, &properties));
  device->pool = pool;
  return CUDA(MemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,
              &(cuuint64_t){UINT64_MAX});
}

Status scratch_borrow(Device *device, size_t bytes, CUstream stream, void **memory) {
  pthread_mutex_lock(&lock);
  Status status = device->pool ? OK : create_pool(device);
  pthread_mutex_unlock(&lock);
  TRY(status);
  CUdeviceptr address;
  if (CUDA(MemAllocFromPoolAsync, &address, bytes, device->pool, stream) != OK)
    return FAIL(FAILED, "cannot allocate %zu bytes of scratch on the GPU: %s", bytes,
                error_message());
  *memory = (void *)(uintptr_t)address;
  return OK;
}

Status scratch_return(void *memory, CUstream stream, Status so_far) {
  return CUDA_FINALLY(so_far, MemFreeAsync, device_address(memory), stream);
}

Status scratch_trim(Device *device, Status so_far) {
  pthread_mutex_lock(&lock);
  CUmemoryPool pool = device->pool;
  pthread_mutex_unlock(&lock);
  return pool ? CUDA_FINALLY(so_far, MemPoolTrimTo, pool, 0) : so_far;
}
