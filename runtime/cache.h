// Compiled kernels on disk. docs/cache.md describes the format.
#ifndef GPUPRIM_RUNTIME_CACHE_H
#define GPUPRIM_RUNTIME_CACHE_H

#include "runtime/binary.h"

typedef struct {
  Text folder; // empty if the environment names none
  Text header; // the manifest's first lines: with the source, they are the key
  Text manifest_path;
  Text paths[PART_COUNT];
} CacheEntry;

// Names the entry for the name, architecture and source of `binary`, built as `compiler` says.
Status cache_locate(const Binary *binary, const char *compiler, CacheEntry *entry);
// Fills the rest of `binary` and returns true only if every byte of the entry is as stored.
bool cache_load(const CacheEntry *entry, Binary *binary);
// On failure the message is fit to show as a warning.
Status cache_store(const CacheEntry *entry, const Binary *binary);
void cache_entry_free(CacheEntry *entry);

#endif
