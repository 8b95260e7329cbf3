// The bytes as an entry's manifest: by themselves, and as the end of one whose checksums are right.
#include "tests/fuzz/target.h"

#include "runtime/cache_folder.h"
#include "runtime/files.h"

static const char source[] = "#define A 1\n#line 1\n", ptx[] = "ptx", cubin[] = "cubin";

static Binary made(void) {
  Binary binary = {.name = "k", .architecture = 90};
  const char *const parts[ARTIFACT_COUNT] = {source, ptx, cubin};
  for (Artifact part = 0; part < ARTIFACT_COUNT; part++)
    text_printf(&binary.artifacts[part], "%s", parts[part]);
  return binary;
}

static void read_every_way(const CacheEntry *entry, const void *manifest, size_t size) {
  put_file(entry->manifest_path.data, manifest, size);
  Binary loaded = {.name = "k", .architecture = 90};
  Strings builds = {0};
  gpuprim_cache *cache;
  gpuprim_entry_info info = {.size = sizeof info};
  INSIST(gpuprim_cache_open(&cache) == OK && gpuprim_cache_get_entry(cache, 0, &info) == OK);
  if (cache_load(entry, false, &loaded))
    INSIST(info.is_whole && strcmp(loaded.artifacts[ARTIFACT_CUBIN].data, cubin) == 0);
  INSIST(cache_find_builds(&loaded, &builds) == OK);
  gpuprim_cache_close(cache);
  strings_free(&builds);
  binary_free(&loaded);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static CacheEntry entry;
  static Text sound;
  if (!sound.size) {
    Binary binary = made();
    INSIST(setenv("GPUPRIM_CACHE_DIR", "cache", true) == 0);
    INSIST(cache_locate(&binary, "1", "", &entry) == OK && cache_store(&entry, &binary, 0) == OK);
    INSIST(file_read(entry.manifest_path.data, SIZE_MAX, &sound) == 0);
    binary_free(&binary);
  }
  read_every_way(&entry, bytes, size);

  Text sealed = {0};
  text_append(&sealed, sound.data, (size_t)(strstr(sound.data, "\nregisters") - sound.data));
  text_append(&sealed, bytes, size);
  cache_append_hash(&sealed, &sealed);
  text_printf(&sealed, "\n");
  read_every_way(&entry, sealed.data, sealed.size);
  text_free(&sealed);
  return 0;
}
