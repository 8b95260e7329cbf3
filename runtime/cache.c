#include "runtime/cache.h"

#include "runtime/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { FORMAT_VERSION = 1, LARGEST_FILE = 1 << 28 };

static const char *const extensions[PART_COUNT] = {
    [PART_SOURCE] = "cu", [PART_PTX] = "ptx", [PART_CUBIN] = "cubin"};

static const struct {
  const char *label;
  size_t offset;
} resource_lines[] = {
    {"\nregisters ", offsetof(Resources, registers)},
    {"\nstack ", offsetof(Resources, stack_bytes)},
    {"\nspill_stores ", offsetof(Resources, spill_store_bytes)},
    {"\nspill_loads ", offsetof(Resources, spill_load_bytes)},
    {"\nstatic_shared ", offsetof(Resources, static_shared_bytes)},
};

static unsigned *resource(Resources *resources, size_t line) {
  return (unsigned *)((char *)resources + resource_lines[line].offset);
}

static void append_hash(Text *text, const Text *of) {
  XXH128_hash_t hash = XXH3_128bits(text_string(of), of->size);
  text_printf(text, "%016llx%016llx", (unsigned long long)hash.high64,
              (unsigned long long)hash.low64);
}

static void append_part_line(Text *text, const Binary *binary, Part part) {
  text_printf(text, "\n%s %zu ", extensions[part], binary->parts[part].size);
  append_hash(text, &binary->parts[part]);
}

static void find_folder(Text *folder) {
  const char *own = getenv("GPUPRIM_CACHE_DIR"), *xdg = getenv("XDG_CACHE_HOME");
  const char *home = getenv("HOME");
  if (own && *own)
    text_printf(folder, "%s", own);
  else if (xdg && *xdg)
    text_printf(folder, "%s/gpuprim", xdg);
  else if (home && *home)
    text_printf(folder, "%s/.cache/gpuprim", home);
}

Status cache_locate(const Binary *binary, const char *compiler, CacheEntry *entry) {
  find_folder(&entry->folder);
  text_printf(&entry->header, "gpuprim-cache %d\nkernel %s\n%sarchitecture sm_%d", FORMAT_VERSION,
              binary->name, compiler, binary->architecture);
  append_part_line(&entry->header, binary, PART_SOURCE);

  Text *path = &entry->manifest_path;
  text_printf(path, "%s/%s-sm_%d-", text_string(&entry->folder), binary->name,
              binary->architecture);
  append_hash(path, &entry->header);
  for (Part part = 0; part < PART_COUNT; part++) {
    text_printf(&entry->paths[part], "%s.%s", text_string(path), extensions[part]);
    TRY(text_check(&entry->paths[part]));
  }
  text_printf(path, ".entry");
  TRY(text_check(&entry->folder));
  TRY(text_check(&entry->header));
  return text_check(path);
}

static void write_manifest(const CacheEntry *entry, const Binary *binary, Text *manifest) {
  text_printf(manifest, "%s", text_string(&entry->header));
  append_part_line(manifest, binary, PART_PTX);
  append_part_line(manifest, binary, PART_CUBIN);
  Resources resources = binary->resources;
  for (size_t i = 0; i < LENGTH(resource_lines); i++)
    text_printf(manifest, "%s%u", resource_lines[i].label, *resource(&resources, i));
  text_printf(manifest, "\nchecksum ");
  append_hash(manifest, manifest);
  text_printf(manifest, "\n");
}

static bool same_bytes(const Text *a, const Text *b) {
  return !a->failed && !b->failed && a->size == b->size &&
         memcmp(text_string(a), text_string(b), a->size) == 0;
}

// Anything but a regular file is damage, and a FIFO would block the read.
static bool read_stored(const Text *path, Text *content) {
  struct stat facts;
  return stat(text_string(path), &facts) == 0 && S_ISREG(facts.st_mode) &&
         file_read(text_string(path), LARGEST_FILE, content) == 0;
}

bool cache_load(const CacheEntry *entry, Binary *binary) {
  Binary found = {0};
  Text stored = {0}, expected = {0};
  bool whole = entry->folder.size && read_stored(&entry->manifest_path, &stored);
  for (Part part = 0; whole && part < PART_COUNT; part++)
    whole = read_stored(&entry->paths[part], &found.parts[part]);

  // The entry is sound if storing what was read would write the same manifest again.
  for (size_t i = 0; whole && i < LENGTH(resource_lines); i++) {
    const char *label = resource_lines[i].label, *line = strstr(text_string(&stored), label);
    *resource(&found.resources, i) = line ? (unsigned)strtoul(line + strlen(label), NULL, 10) : 0;
  }
  write_manifest(entry, &found, &expected);
  whole = whole && same_bytes(&stored, &expected) &&
          same_bytes(&found.parts[PART_SOURCE], &binary->parts[PART_SOURCE]);

  for (Part part = 0; part < PART_COUNT; part++) {
    text_free(whole ? &binary->parts[part] : &found.parts[part]);
    if (whole)
      binary->parts[part] = found.parts[part];
  }
  if (whole)
    binary->resources = found.resources;
  text_free(&stored);
  text_free(&expected);
  return whole;
}

Status cache_store(const CacheEntry *entry, const Binary *binary) {
  if (!entry->folder.size)
    return FAIL(FAILED,
                "the kernel cache is off: set GPUPRIM_CACHE_DIR or HOME to give it a folder");
  Text manifest = {0};
  write_manifest(entry, binary, &manifest);
  Status status = text_check(&manifest);
  int error = folder_create(text_string(&entry->folder));
  // The manifest goes last. Racing writers publish the same bytes, so it is no matter who wins.
  for (Part part = 0; !error && part < PART_COUNT; part++)
    error = file_publish(text_string(&entry->paths[part]), &binary->parts[part]);
  if (!error && status == OK)
    error = file_publish(text_string(&entry->manifest_path), &manifest);
  text_free(&manifest);
  if (error)
    return FAIL(FAILED,
                "the kernel cache is off: cannot write to %s (%s); set GPUPRIM_CACHE_DIR to a "
                "writable folder",
                text_string(&entry->folder), strerror(error));
  return status;
}

void cache_entry_free(CacheEntry *entry) {
  text_free(&entry->folder);
  text_free(&entry->header);
  text_free(&entry->manifest_path);
  for (Part part = 0; part < PART_COUNT; part++)
    text_free(&entry->paths[part]);
}
