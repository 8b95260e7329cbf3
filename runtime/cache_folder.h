// The cache as a whole: its entries, their sizes and ages, and removing them. A file counts as the
// cache's only if it has a name that the cache gives.
#ifndef GPUPRIM_RUNTIME_CACHE_FOLDER_H
#define GPUPRIM_RUNTIME_CACHE_FOLDER_H

#include "runtime/cache.h"

#include <limits.h>

typedef struct {
  char stem[NAME_MAX + 1]; // KERNEL-sm_XX-KEY
  Strings files;           // temporary ones too
  uint64_t bytes;
  int64_t last_use; // by the file_clock
} ListedEntry;

typedef struct {
  Text folder;
  ListedEntry *entries; // the most recently used first
  size_t count;
} CacheListing;

// A folder that does not exist is empty. Free the listing even if this fails.
Status cache_list(CacheListing *listing);
void cache_listing_free(CacheListing *listing);
Status cache_remove(const Strings *files);
// Removes the least recently used until the rest fit, but none used since `spared_from`.
Status cache_trim(uint64_t most_bytes, int64_t spared_from);
// Adds each build of NVRTC that has compiled this kernel for its architecture.
Status cache_find_builds(const Binary *binary, Strings *builds);

#endif
