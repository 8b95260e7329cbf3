#include "runtime/nvrtc_library.h"

#include "runtime/files.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { NEWEST_MAJOR = 13, OLDEST_MAJOR = 12 };

static pthread_mutex_t preferred_lock = PTHREAD_MUTEX_INITIALIZER;
static char *preferred;

// `folders` is a colon-separated list, or NULL.
static bool find_in(const char *folders, const char *subfolder, const char *name, NvrtcFile *file) {
  for (const char *at = folders; at && *at;) {
    int length = (int)strcspn(at, ":");
    int size = snprintf(file->path, sizeof file->path, "%.*s%s/%s", length, at, subfolder, name);
    if (length && size < (int)sizeof file->path && access(file->path, R_OK) == 0)
      return true;
    at += length + (at[length] == ':');
  }
  return false;
}

// The last resort, since loading NVRTC takes longer than all the rest of a warm start.
static bool ask_loader(const char *name, NvrtcFile *file) {
  void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
  struct link_map *map;
  return library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 &&
         snprintf(file->path, sizeof file->path, "%s", map->l_name) < (int)sizeof file->path;
}

// `make install` puts an NVRTC that was fetched beside the programs and the library.
static bool find_installed(const char *name, NvrtcFile *file) {
  char own[PATH_MAX];
  struct link_map *map;
  if (!dladdr1((void *)&preferred, &(Dl_info){0}, (void **)&map, RTLD_DL_LINKMAP) ||
      !realpath(*map->l_name ? map->l_name : "/proc/self/exe", own))
    return false;
  *strrchr(own, '/') = '\0';
  return find_in(own, "/../lib/gpuprim/cuda/lib", name, file);
}

static bool find_elsewhere(const char *name, NvrtcFile *file) {
  return find_in(getenv("LD_LIBRARY_PATH"), "", name, file) || find_installed(name, file) ||
         find_in(GPUPRIM_NVRTC_FOLDER, "", name, file) ||
         find_in(getenv("CUDA_HOME"), "/lib64", name, file) ||
         find_in("/usr/local/cuda", "/lib64", name, file) || ask_loader(name, file);
}

static bool find_preferred(const char *name, NvrtcFile *file) {
  pthread_mutex_lock(&preferred_lock);
  bool found = find_in(preferred, "", name, file);
  pthread_mutex_unlock(&preferred_lock);
  return found;
}

static bool find_up_to(int newest, NvrtcFile *file) {
  bool (*const ways[])(const char *, NvrtcFile *) = {find_preferred, find_elsewhere};
  for (size_t way = 0; way < LENGTH(ways); way++)
    for (int major = newest; major >= OLDEST_MAJOR; major--) {
      char name[32];
      snprintf(name, sizeof name, "libnvrtc.so.%d", major);
      if (ways[way](name, file))
        return true;
    }
  return false;
}

Status nvrtc_prefer(const char *folders) {
  char *copy = strdup(folders);
  if (!copy)
    return OUT_OF_MEMORY();
  pthread_mutex_lock(&preferred_lock);
  free(preferred);
  preferred = copy;
  pthread_mutex_unlock(&preferred_lock);
  return OK;
}

// The size, and a hash of the ELF headers and symbol table: the same on every copy of one build.
static Status identify(NvrtcFile *file) {
  int descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    return FAIL(FAILED, "cannot open NVRTC at %s: %s", file->path, strerror(errno));
  char head[1 << 14];
  size_t got = 0;
  struct stat facts = {0};
  int error = fstat(descriptor, &facts) ? errno : read_fully(descriptor, head, sizeof head, &got);
  close(descriptor);
  if (error)
    return FAIL(FAILED, "cannot read NVRTC at %s: %s", file->path, strerror(error));
  snprintf(file->build, sizeof file->build, "%lld-%016llx", (long long)facts.st_size,
           (unsigned long long)XXH3_64bits(head, got));
  return OK;
}

Status nvrtc_find(int driver_version, NvrtcFile *file) {
  const char *chosen = getenv("GPUPRIM_NVRTC");
  if (chosen && strcmp(chosen, "none") == 0)
    return FAIL(FAILED, "GPUPRIM_NVRTC is none, so nothing is compiled");
  if (chosen && *chosen) {
    if (!realpath(chosen, file->path))
      return FAIL(FAILED, "GPUPRIM_NVRTC names %s: %s", chosen, strerror(errno));
    return identify(file);
  }
  int newest = driver_version ? MIN(driver_version / 1000, NEWEST_MAJOR) : NEWEST_MAJOR;
  if (find_up_to(newest, file))
    return identify(file);
  if (newest < NEWEST_MAJOR && find_up_to(NEWEST_MAJOR, file))
    error_format("the NVIDIA driver is too old (CUDA %d.%d) for %s: update the driver", newest,
                 driver_version % 1000 / 10, file->path);
  else
    error_format("cannot find NVRTC: install the CUDA %d toolkit", newest);
  return FAIL(
      FAILED,
      "%s, or set GPUPRIM_NVRTC to a libnvrtc.so.%d (the PyPI package nvidia-cuda-nvrtc%s has one)",
      error_message(), newest, nvrtc_package_suffix(newest));
}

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
