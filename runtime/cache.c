#include "runtime/cache.h"

#include "runtime/files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { FORMAT_VERSION = 1, LARGEST_FILE = 1 << 28 };

static const char *const part_extensions[ARTIFACT_COUNT] = {
    [ARTIFACT_SOURCE] = "cu", [ARTIFACT_PTX] = "ptx", [ARTIFACT_CUBIN] = "cubin"};

static const struct {
  const char *label;
  size_t offset;
} resource_lines[] = {
    {"registers", offsetof(Resources, registers)},
    {"stack", offsetof(Resources, stack_bytes)},
    {"spill_stores", offsetof(Resources, spill_store_bytes)},
    {"spill_loads", offsetof(Resources, spill_load_bytes)},
    {"static_shared", offsetof(Resources, static_shared_bytes)},
};

static unsigned *resource(Resources *resources, size_t line) {
  return (unsigned *)((char *)resources + resource_lines[line].offset);
}

void cache_append_hash(Text *text, const Text *of) {
  XXH128_hash_t hash = XXH3_128bits(text_string(of), of->size);
  text_printf(text, "%016llx%016llx", (unsigned long long)hash.high64,
              (unsigned long long)hash.low64);
}

static void append_part_line(Text *text, const Binary *binary, Artifact part) {
  text_printf(text, "\n%s %zu ", part_extensions[part], binary->artifacts[part].size);
  cache_append_hash(text, &binary->artifacts[part]);
}

void cache_find_folder(Text *folder) {
  const char *own = getenv("GPUPRIM_CACHE_DIR"), *xdg = getenv("XDG_CACHE_HOME");
  const char *home = getenv("HOME");
  if (own && *own)
    text_printf(folder, "%s", own);
  else if (xdg && *xdg)
    text_printf(folder, "%s/gpuprim", xdg);
  else if (home && *home)
    text_printf(folder, "%s/.cache/gpuprim", home);
}

Status cache_name(const char *stem, CacheEntry *entry) {
  cache_find_folder(&entry->folder);
  const char *folder = text_string(&entry->folder);
  for (Artifact part = 0; part < ARTIFACT_COUNT; part++) {
    text_printf(&entry->paths[part], "%s/%s.%s", folder, stem, part_extensions[part]);
    TRY(text_check(&entry->paths[part]));
  }
  text_printf(&entry->manifest_path, "%s/%s.entry", folder, stem);
  TRY(text_check(&entry->folder));
  return text_check(&entry->manifest_path);
}

Status cache_locate(const Binary *binary, const char *build, const char *recipe,
                    CacheEntry *entry) {
  text_printf(&entry->header, "gpuprim-cache %d\nkernel %s\nnvrtc %s\n%sarchitecture sm_%d",
              FORMAT_VERSION, binary->name, build, recipe, binary->architecture);
  append_part_line(&entry->header, binary, ARTIFACT_SOURCE);
  Text stem = {0};
  text_printf(&stem, "%s-sm_%d-", binary->name, binary->architecture);
  cache_append_hash(&stem, &entry->header);
  Status status =
      stem.failed || entry->header.failed ? OUT_OF_MEMORY() : cache_name(stem.data, entry);
  text_free(&stem);
  return status;
}

void cache_entry_free(CacheEntry *entry) {
  text_free(&entry->folder);
  text_free(&entry->header);
  text_free(&entry->manifest_path);
  for (Artifact part = 0; part < ARTIFACT_COUNT; part++)
    text_free(&entry->paths[part]);
}

const char *manifest_value(const char *manifest, const char *label) {
  size_t length = strlen(label);
  for (const char *at = manifest; (at = strchr(at, '\n'));)
    if (strncmp(++at, label, length) == 0 && at[length] == ' ')
      return at + length + 1;
  return NULL;
}

bool cache_read_file(const char *path, Text *content) {
  struct stat facts;
  return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
         file_read(path, LARGEST_FILE, content) == 0;
}

static bool is_hash_of(const char *digits, const Text *content) {
  Text hash = {0};
  cache_append_hash(&hash, content);
  bool same = !hash.failed && strncmp(digits, hash.data, HASH_DIGITS) == 0;
  text_free(&hash);
  return same;
}

bool cache_read(const CacheEntry *entry, Text *manifest, Binary *binary) {
  bool whole = entry->folder.size && cache_read_file(entry->manifest_path.data, manifest) &&
               manifest->size > HASH_DIGITS && manifest->data[manifest->size - 1] == '\n';
  size_t checked = manifest->size - HASH_DIGITS - 1;
  whole = whole && is_hash_of(manifest->data + checked, &(Text){.data = manifest->data, checked});
  for (Artifact part = 0; part < ARTIFACT_COUNT; part++) {
    Text line = {0};
    whole &=
        entry->folder.size && cache_read_file(entry->paths[part].data, &binary->artifacts[part]);
    append_part_line(&line, binary, part);
    whole = whole && !line.failed && strstr(manifest->data, line.data);
    text_free(&line);
  }
  return whole;
}

static bool headers_are_unchanged(const char *manifest, bool can_compile, Strings *headers) {
  bool unchanged = true;
  for (const char *hash = manifest; unchanged && (hash = manifest_value(hash, "header"));) {
    const char *path = hash + strcspn(hash, " \n") + 1;
    strings_add(headers, "%.*s", (int)strcspn(path, "\n"), path);
    Text content = {0};
    unchanged = !headers->failed && (cache_read_file(headers->items[headers->count - 1], &content)
                                         ? is_hash_of(hash, &content)
                                         : !can_compile);
    text_free(&content);
  }
  return unchanged;
}

bool cache_load(const CacheEntry *entry, bool can_compile, Binary *binary) {
  Binary found = {.name = binary->name, .architecture = binary->architecture};
  Text stored = {0};
  bool fits = cache_read(entry, &stored, &found) &&
              strncmp(stored.data, entry->header.data, entry->header.size) == 0 &&
              headers_are_unchanged(stored.data, can_compile, &found.headers);
  for (size_t i = 0; fits && i < LENGTH(resource_lines); i++) {
    const char *value = manifest_value(stored.data, resource_lines[i].label);
    *resource(&found.resources, i) = value ? (unsigned)strtoul(value, NULL, 10) : 0;
  }
  const char *symbol = fits ? manifest_value(stored.data, "symbol") : NULL;
  if (symbol)
    text_append(&found.symbol, symbol, strcspn(symbol, "\n"));
  text_free(&stored);
  fits &= !found.symbol.failed;
  binary_free(fits ? binary : &found);
  if (!fits)
    return false;
  *binary = found;
  // The last use. A folder that is only read keeps none.
  utimensat(AT_FDCWD, entry->manifest_path.data, NULL, 0);
  return true;
}

// A header that was saved while it was being compiled may not be what the compiler read.
static Status append_header_line(Text *manifest, const char *path, int64_t compiled_from) {
  Text content = {0};
  struct stat facts;
  bool is_settled = cache_read_file(path, &content) && stat(path, &facts) == 0 &&
                    file_time(facts.st_ctim) < compiled_from;
  text_printf(manifest, "\nheader ");
  cache_append_hash(manifest, &content);
  text_printf(manifest, " %s", path);
  text_free(&content);
  return is_settled ? OK
                    : FAIL(FAILED, "the kernel is not cached: %s changed as it was compiled", path);
}

static Status write_manifest(const CacheEntry *entry, const Binary *binary, int64_t compiled_from,
                             Text *manifest) {
  text_printf(manifest, "%s", text_string(&entry->header));
  append_part_line(manifest, binary, ARTIFACT_PTX);
  append_part_line(manifest, binary, ARTIFACT_CUBIN);
  Resources resources = binary->resources;
  for (size_t i = 0; i < LENGTH(resource_lines); i++)
    text_printf(manifest, "\n%s %u", resource_lines[i].label, *resource(&resources, i));
  if (binary->symbol.size)
    text_printf(manifest, "\nsymbol %s", binary->symbol.data);
  for (size_t i = 0; i < binary->headers.count; i++)
    TRY(append_header_line(manifest, binary->headers.items[i], compiled_from));
  text_printf(manifest, "\nchecksum ");
  cache_append_hash(manifest, manifest);
  text_printf(manifest, "\n");
  return text_check(manifest);
}

// The manifest goes last. If racing writers mix their files, it does not match them: a miss.
static Status publish(const CacheEntry *entry, const Binary *binary, const Text *manifest) {
  int error = folder_create(entry->folder.data);
  for (Artifact part = 0; !error && part < ARTIFACT_COUNT; part++)
    error = file_publish(entry->paths[part].data, &binary->artifacts[part]);
  if (!error)
    error = file_publish(entry->manifest_path.data, manifest);
  return error ? FAIL(FAILED,
                      "the kernel cache is off: cannot write to %s (%s); set GPUPRIM_CACHE_DIR to "
                      "a writable folder",
                      entry->folder.data, strerror(error))
               : OK;
}

Status cache_store(const CacheEntry *entry, const Binary *binary, int64_t compiled_from) {
  if (!entry->folder.size)
    return FAIL(FAILED,
                "the kernel cache is off: set GPUPRIM_CACHE_DIR or HOME to give it a folder");
  Text manifest = {0};
  Status status = write_manifest(entry, binary, compiled_from, &manifest);
  if (status == OK)
    status = publish(entry, binary, &manifest);
  text_free(&manifest);
  return status;
}
