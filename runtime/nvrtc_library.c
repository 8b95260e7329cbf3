#include "runtime/nvrtc_library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// NVRTC opens this by name, which fails if its folder is not on the loader's path.
static Status preload_builtins(const NvrtcFile *file, int major, int minor) {
  char path[PATH_MAX + 64];
  const char *slash = strrchr(file->path, '/');
  snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d",
           slash ? (int)(slash - file->path) : 0, file->path, major, minor);
  if (access(path, F_OK) == 0 && !dlopen(path, RTLD_LAZY | RTLD_LOCAL))
    return FAIL(FAILED, "cannot load NVRTC's builtins: %s", dlerror());
  return OK;
}

Status nvrtc_open(const NvrtcFile *file, Nvrtc *nvrtc) {
  // Never closed: the next compile then finds it loaded.
  void *library = dlopen(file->path, RTLD_LAZY | RTLD_LOCAL);
  if (!library)
    return FAIL(FAILED, "cannot load NVRTC: %s", dlerror());
#define RESOLVE(name)                                                                              \
  if (!(*(void **)&nvrtc->name = dlsym(library, "nvrtc" #name)))                                   \
    return FAIL(FAILED, "%s lacks nvrtc" #name ": NVRTC 12 or later is needed", file->path);
  NVRTC_FUNCTIONS(RESOLVE)
#undef RESOLVE
  int major, minor;
  TRY(NVRTC(nvrtc, Version, &major, &minor));
  nvrtc->version = 100 * major + minor;
  return preload_builtins(file, major, minor);
}
