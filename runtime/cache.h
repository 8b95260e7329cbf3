// Compiled kernels on disk. docs/cache.md describes the format.
#ifndef GPUPRIM_RUNTIME_CACHE_H
#define GPUPRIM_RUNTIME_CACHE_H

#include "runtime/binary.h"

#include <stdint.h>

enum { HASH_DIGITS = 32 };

typedef struct {
  Text folder; // empty if the environment names none
  Text header; // the manifest's first lines: with the source, they are the key
  Text manifest_path;
  Text paths[ARTIFACT_COUNT];
} CacheEntry;

// Appends nothing if the environment names no folder.
void cache_find_folder(Text *folder);
// Names the files of the entry called KERNEL-sm_XX-KEY.
Status cache_name(const char *stem, CacheEntry *entry);
// Names the entry for the name, architecture and source of `binary`, as this build of NVRTC
// compiles them. `recipe` is lines that say whatever else decides the output.
Status cache_locate(const Binary *binary, const char *build, const char *recipe, CacheEntry *entry);
void cache_entry_free(CacheEntry *entry);

// Anything but a regular file is damage, and a FIFO would block the read.
bool cache_read_file(const char *path, Text *content);
// Fills the manifest and the parts, and gives true only if every byte of them is as stored.
bool cache_read(const CacheEntry *entry, Text *manifest, Binary *binary);
// What follows the label on a line of the manifest, up to the manifest's end; or NULL.
const char *manifest_value(const char *manifest, const char *label);

// Fills the rest of `binary` if the entry is whole and no header has changed. Where nothing can be
// compiled, a header that is gone has not changed.
bool cache_load(const CacheEntry *entry, bool can_compile, Binary *binary);
// `compiled_from` is the file_clock before compiling. A failure's message is fit for a warning.
Status cache_store(const CacheEntry *entry, const Binary *binary, int64_t compiled_from);

// 32 hexadecimal digits.
void cache_append_hash(Text *text, const Text *of);

#endif
