#include "runtime/cache_folder.h"

#include "runtime/files.h"

#include <dirent.h>
#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char own_name[] =
    "^[[:alnum:]_]+-sm_[0-9]+-[0-9a-f]{32}\\.(cu|ptx|cubin|entry)(\\.[0-9a-f]{16}\\.tmp)?$";

static int by_name(const struct dirent **a, const struct dirent **b) {
  return strcmp((*a)->d_name, (*b)->d_name);
}

static int newest_first(const void *left, const void *right) {
  const ListedEntry *a = left, *b = right;
  return (a->last_use < b->last_use) - (a->last_use > b->last_use);
}

// The names come in order, so an entry's files come together.
static Status add_file(CacheListing *listing, const char *name) {
  char path[PATH_MAX], stem[NAME_MAX + 1];
  struct stat facts;
  if (snprintf(path, sizeof path, "%s/%s", listing->folder.data, name) >= PATH_MAX ||
      lstat(path, &facts) != 0 || S_ISDIR(facts.st_mode))
    return OK;
  snprintf(stem, sizeof stem, "%.*s", (int)strcspn(name, "."), name);
  if (!listing->count || strcmp(listing->entries[listing->count - 1].stem, stem) != 0)
    memcpy(listing->entries[listing->count++].stem, stem, sizeof stem);
  ListedEntry *entry = &listing->entries[listing->count - 1];
  strings_add(&entry->files, "%s", path);
  entry->bytes += (uint64_t)facts.st_size;
  entry->last_use = MAX(entry->last_use, file_time(facts.st_mtim));
  return strings_check(&entry->files);
}

static Status add_own_files(CacheListing *listing, struct dirent **names, size_t count) {
  regex_t pattern;
  listing->entries = calloc(count + 1, sizeof *listing->entries);
  if (!listing->entries || regcomp(&pattern, own_name, REG_EXTENDED | REG_NOSUB) != 0)
    return OUT_OF_MEMORY();
  Status status = OK;
  for (size_t i = 0; status == OK && i < count; i++)
    if (regexec(&pattern, names[i]->d_name, 0, NULL, 0) == 0)
      status = add_file(listing, names[i]->d_name);
  regfree(&pattern);
  qsort(listing->entries, listing->count, sizeof *listing->entries, newest_first);
  return status;
}

Status cache_list(CacheListing *listing) {
  *listing = (CacheListing){0};
  cache_find_folder(&listing->folder);
  TRY(text_check(&listing->folder));
  if (!listing->folder.size)
    return FAIL(FAILED, "the kernel cache has no folder: set GPUPRIM_CACHE_DIR or HOME");
  struct dirent **names;
  int count = scandir(listing->folder.data, &names, NULL, by_name);
  if (count < 0)
    return errno == ENOENT ? OK
                           : FAIL(FAILED, "cannot list the cache %s: %s", listing->folder.data,
                                  strerror(errno));
  Status status = add_own_files(listing, names, (size_t)count);
  while (count--)
    free(names[count]);
  free((void *)names);
  return status;
}

void cache_listing_free(CacheListing *listing) {
  for (size_t i = 0; i < listing->count; i++)
    strings_free(&listing->entries[i].files);
  free(listing->entries);
  text_free(&listing->folder);
}

Status cache_remove(const Strings *files) {
  for (size_t i = 0; i < files->count; i++)
    if (unlink(files->items[i]) != 0 && errno != ENOENT)
      return FAIL(FAILED, "cannot remove %s: %s", files->items[i], strerror(errno));
  return OK;
}

Status cache_trim(uint64_t most_bytes, int64_t spared_from) {
  CacheListing listing;
  Status status = cache_list(&listing);
  uint64_t bytes = 0;
  for (size_t i = 0; status == OK && i < listing.count; i++) {
    bytes += listing.entries[i].bytes;
    if (bytes > most_bytes && listing.entries[i].last_use < spared_from)
      status = cache_remove(&listing.entries[i].files);
  }
  cache_listing_free(&listing);
  return status;
}

static void add_build(const char *manifest_path, Strings *builds) {
  Text manifest = {0};
  cache_read_file(manifest_path, &manifest);
  char *build = (char *)manifest_value(text_string(&manifest), "nvrtc");
  if (build && !strings_have(builds, build = strsep(&build, "\n")))
    strings_add(builds, "%s", build);
  text_free(&manifest);
}

Status cache_find_builds(const Binary *binary, Strings *builds) {
  char pattern[NAME_MAX];
  snprintf(pattern, sizeof pattern, "%s-sm_%d-*.entry", binary->name, binary->architecture);
  Text folder = {0};
  Strings manifests = {0};
  cache_find_folder(&folder);
  if (folder.size)
    folder_match(folder.data, pattern, &manifests);
  for (size_t i = 0; i < manifests.count; i++)
    add_build(manifests.items[i], builds);
  builds->failed |= folder.failed || manifests.failed;
  text_free(&folder);
  strings_free(&manifests);
  return strings_check(builds);
}
