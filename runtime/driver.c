#include "runtime/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { OLDEST_DRIVER = 12000 };

Driver driver;

void driver_explain(CUresult result, const char *function) {
  const char *name, *meaning;
  if (driver.GetErrorName && driver.GetErrorName(result, &name) == CUDA_SUCCESS &&
      driver.GetErrorString && driver.GetErrorString(result, &meaning) == CUDA_SUCCESS)
    error_format("%s failed: %s (%s)", function, meaning, name);
  else
    error_format("%s failed: CUDA error %d", function, (int)result);
}

static atomic_bool is_started;
static bool has_parent, is_forked;

static void note_fork(void) {
  has_parent = true;
  is_forked = is_started;
}
__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, note_fork);
}

static Status refuse_fork(void) {
  return FAIL(NO_GPU, "CUDA was started before this process was forked, so it cannot use the GPU: "
                      "work on the CPU, or start the process by spawn");
}

Status driver_check_process(void) { return is_forked ? refuse_fork() : OK; }

static Status check_start(CUresult result, const char *function) {
  if (result == CUDA_ERROR_STUB_LIBRARY)
    return FAIL(NO_GPU, "no NVIDIA driver: libcuda.so.1 is the toolkit's stub library; take its "
                        "folder out of LD_LIBRARY_PATH");
  // So cuInit answers if another library started CUDA in the parent.
  if (result == CUDA_ERROR_NOT_INITIALIZED && has_parent)
    return refuse_fork();
  if (result == CUDA_ERROR_NO_DEVICE)
    return FAIL(NO_GPU, "no CUDA device: check nvidia-smi and CUDA_VISIBLE_DEVICES");
  return driver_check(OK, result, function);
}

static Status too_old(const char *missing) {
  return FAIL(FAILED,
              "the NVIDIA driver is too old (it lacks %s): install one for CUDA 12 or later",
              missing);
}

static Status resolve(PFN_cuGetProcAddress_v12000 lookup, const char *name, int version,
                      void **function) {
  CUresult result = lookup(name, function, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
  TRY(check_start(result, "cuGetProcAddress"));
  return *function ? OK : too_old(name);
}

static Status load(void) {
  // Never "libcuda.so": in a toolkit that name is the link-time stub.
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return FAIL(NO_GPU, "no NVIDIA driver: %s", dlerror());
  PFN_cuGetProcAddress_v12000 lookup =
      (PFN_cuGetProcAddress_v12000)dlsym(library, "cuGetProcAddress_v2");
  if (!lookup)
    return too_old("cuGetProcAddress_v2");
#define RESOLVE(name, version) {"cu" #name, version, (void **)&driver.name},
  const struct {
    const char *name;
    int version;
    void **function;
  } wanted[] = {DRIVER_FUNCTIONS(RESOLVE)};
#undef RESOLVE
  for (size_t i = 0; i < LENGTH(wanted); i++)
    if (wanted[i].version <= OLDEST_DRIVER)
      TRY(resolve(lookup, wanted[i].name, wanted[i].version, wanted[i].function));
  int version;
  TRY(check_start(driver.Init(0), "cuInit"));
  TRY(CUDA(DriverGetVersion, &version));
  for (size_t i = 0; i < LENGTH(wanted); i++)
    if (wanted[i].version > OLDEST_DRIVER && wanted[i].version <= version)
      TRY(resolve(lookup, wanted[i].name, wanted[i].version, wanted[i].function));
  return OK;
}

Status driver_open(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static bool loaded;
  TRY(driver_check_process());
  pthread_mutex_lock(&lock);
  is_started = true;
  Status status = loaded ? OK : load();
  is_started = loaded = status == OK;
  pthread_mutex_unlock(&lock);
  return status;
}
