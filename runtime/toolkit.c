#include "runtime/toolkit.h"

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

enum { NEWEST_MAJOR = 13, OLDEST_MAJOR = 12, LARGEST_HEADER = 16 << 20 };

static pthread_mutex_t preferred_lock = PTHREAD_MUTEX_INITIALIZER;
static char *preferred;

// Where a whole toolkit may be installed; "" for a variable that is not set. False past the last.
static bool system_home(size_t index, int major, char home[PATH_MAX]) {
  const char *chosen = getenv("CUDA_HOME");
  if (index < 2)
    snprintf(home, PATH_MAX, "%s", index ? "/usr/local/cuda" : chosen ? chosen : "");
  else
    snprintf(home, PATH_MAX, "/usr/local/cuda-%d", major);
  return index <= 2;
}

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

// The libraries' own folder, a toolkit, a conda environment, or pip's package `nvidia`.
static bool find_under(const char *homes, const char *name, NvrtcFile *file) {
  static const char *const layouts[] = {"", "/lib64", "/cu13/lib", "/cuda_nvrtc/lib", "/lib"};
  for (size_t i = 0; i < LENGTH(layouts); i++)
    if (find_in(homes, layouts[i], name, file))
      return true;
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
  return folder_of_own_code(own) && find_in(own, "/../lib/gpuprim/cuda/lib", name, file);
}

static bool find_elsewhere(const char *name, int major, NvrtcFile *file) {
  bool found = find_in(getenv("LD_LIBRARY_PATH"), "", name, file) || find_installed(name, file) ||
               find_in(GPUPRIM_NVRTC_FOLDER, "", name, file);
  char home[PATH_MAX];
  for (size_t i = 0; !found && system_home(i, major, home); i++)
    found = find_under(home, name, file);
  return found || ask_loader(name, file);
}

static bool find_preferred(const char *name, NvrtcFile *file) {
  pthread_mutex_lock(&preferred_lock);
  bool found = find_under(preferred, name, file);
  pthread_mutex_unlock(&preferred_lock);
  return found;
}

static bool find_up_to(int newest, NvrtcFile *file) {
  for (int anywhere = 0; anywhere < 2; anywhere++)
    for (int major = newest; major >= OLDEST_MAJOR; major--) {
      char name[32];
      snprintf(name, sizeof name, "libnvrtc.so.%d", major);
      if (anywhere ? find_elsewhere(name, major, file) : find_preferred(name, file))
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

// Headers of another major version than NVRTC's do not compile.
static bool has_headers(const char *home, const char *subfolder, int major, char folder[PATH_MAX]) {
  static const char line[] = "#define CUDART_VERSION";
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", home, subfolder);
  if (!*home || !realpath(path, folder))
    return false;
  snprintf(path, sizeof path, "%s/cuda_fp16.h", folder);
  if (access(path, F_OK) != 0)
    return false;
  Text header = {0};
  snprintf(path, sizeof path, "%s/cuda_runtime_api.h", folder);
  file_read(path, LARGEST_HEADER, &header); // without it, the version is not known
  const char *version = strstr(text_string(&header), line);
  bool suits = !version || strtol(version + strlen(line), NULL, 10) / 1000 == major;
  text_free(&header);
  return suits;
}

// The headers that came with this NVRTC suit it best. For CUDA 12, pip keeps them in a folder
// apart.
bool toolkit_find_headers(const NvrtcFile *nvrtc, int major, char folder[PATH_MAX]) {
  static const char *const beside[] = {"../include", "../../include", "../../cuda_runtime/include"};
  char home[PATH_MAX];
  const char *slash = strrchr(nvrtc->path, '/');
  snprintf(home, sizeof home, "%.*s", slash ? (int)(slash - nvrtc->path) : 0, nvrtc->path);
  for (size_t i = 0; i < LENGTH(beside); i++)
    if (has_headers(home, beside[i], major, folder))
      return true;
  for (size_t i = 0; system_home(i, major, home); i++)
    if (has_headers(home, "include", major, folder))
      return true;
  return false;
}
