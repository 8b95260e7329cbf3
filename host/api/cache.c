// The public calls that look after the cache.

#include "host/api/api.h"
#include "host/engine/launcher.h"
#include "host/engine/tuning_record.h"
#include "runtime/cache_folder.h"
#include "runtime/files.h"

#include <stdlib.h>

typedef struct {
  CacheEntry entry;
  Binary binary;
  Text manifest, kernel, macros;
} OpenEntry;

typedef struct gpuprim_cache {
  CacheListing listing;
  Strings records;
  OpenEntry open;
} Cache;

static void close_entry(OpenEntry *open) {
  cache_entry_free(&open->entry);
  binary_free(&open->binary);
  text_free(&open->manifest);
  text_free(&open->kernel);
  text_free(&open->macros);
}

void gpuprim_cache_close(Cache *cache) {
  if (!cache)
    return;
  close_entry(&cache->open);
  cache_listing_free(&cache->listing);
  strings_free(&cache->records);
  free(cache);
}

Status gpuprim_cache_open(Cache **cache) {
  REQUIRE(cache);
  if (!(*cache = calloc(1, sizeof **cache)))
    return OUT_OF_MEMORY();
  Status status = cache_list(&(*cache)->listing);
  if (status == OK)
    status = record_list(all_sections, (*cache)->listing.folder.data, &(*cache)->records);
  if (status != OK) {
    gpuprim_cache_close(*cache);
    *cache = NULL;
  }
  return status;
}

Status gpuprim_cache_get_info(const Cache *cache, gpuprim_cache_info *info) {
  REQUIRE(cache);
  REQUIRE(info);
  gpuprim_cache_info found = {sizeof found, cache->listing.folder.data, cache->listing.count,
                              .records = (const char *const *)cache->records.items,
                              cache->records.count};
  for (size_t i = 0; i < cache->listing.count; i++)
    found.bytes += cache->listing.entries[i].bytes;
  TRY(cache_limit(&found.limit_bytes));
  return copy_sized(info, &found);
}

static Status check_index(const Cache *cache, size_t index) {
  REQUIRE(cache);
  return index < cache->listing.count
             ? OK
             : FAIL(INVALID, "no entry %zu: the cache has %zu", index, cache->listing.count);
}

// They are all that stands before the first #line.
static void copy_macros(const Text *source, Text *macros) {
  const char *start = text_string(source), *end = strstr(start, "\n#line ");
  text_append(macros, start, end ? (size_t)(end + 1 - start) : 0);
}

Status gpuprim_cache_get_entry(Cache *cache, size_t index, gpuprim_entry_info *info) {
  REQUIRE(info);
  TRY(check_index(cache, index));
  const ListedEntry *listed = &cache->listing.entries[index];
  OpenEntry *open = &cache->open;
  close_entry(open);
  TRY(cache_name(listed->stem, &open->entry));
  bool is_whole = cache_read(&open->entry, &open->manifest, &open->binary);
  size_t name_length = strcspn(listed->stem, "-");
  text_append(&open->kernel, listed->stem, name_length);
  copy_macros(&open->binary.artifacts[ARTIFACT_SOURCE], &open->macros);
  TRY(text_check(&open->kernel));
  TRY(text_check(&open->macros));
  const Text *paths = open->entry.paths;
  return copy_sized(
      info, &(gpuprim_entry_info){
                .size = sizeof *info,
                .key = strrchr(listed->stem, '-') + 1,
                .kernel = open->kernel.data,
                .architecture = (int)strtol(listed->stem + name_length + strlen("-sm_"), NULL, 10),
                .bytes = listed->bytes,
                .last_use = listed->last_use / 1000000000,
                .is_whole = is_whole,
                .macros = open->macros.data,
                .manifest = text_string(&open->manifest),
                .source_path = paths[ARTIFACT_SOURCE].data,
                .ptx_path = paths[ARTIFACT_PTX].data,
                .cubin_path = paths[ARTIFACT_CUBIN].data,
            });
}

Status gpuprim_cache_remove_entry(Cache *cache, size_t index) {
  TRY(check_index(cache, index));
  return cache_remove(&cache->listing.entries[index].files);
}

Status gpuprim_cache_remove_records(Cache *cache) {
  REQUIRE(cache);
  return cache_remove(&cache->records);
}
