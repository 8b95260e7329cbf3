#include "host/io/tensor_choice.h"

#include "host/base/names.h"

#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

static bool has_tensor(const PartList *parts, const char *wanted) {
  for (size_t i = 0; i < parts->count; i++)
    if (part_tensor_name(&parts->items[i]) &&
        strcmp(part_tensor_name(&parts->items[i]), wanted) == 0)
      return true;
  return false;
}

// HDF5's own tools write a dataset's path with a first slash.
static const char *without_root(const PartList *parts, const char *name) {
  return name + (*name == '/' && !has_tensor(parts, name));
}

static Status refuse_unmatched(const PartList *parts, const Setting *tensor) {
  NameSearch search = name_search(tensor->text, strlen(tensor->text));
  for (size_t i = 0; i < parts->count; i++)
    if (part_tensor_name(&parts->items[i]))
      name_offer(&search, part_tensor_name(&parts->items[i]));
  name_unknown(&search, "tensor");
  return REFUSE(tensor, "%s: %s", parts->items->source->name, error_message());
}

static bool is_dropped(const Part *part, const char *pattern) {
  return part_tensor_name(part) && fnmatch(pattern, part_tensor_name(part), 0) != 0;
}

static Status keep_matches(PartList *parts, const Setting *tensor, const char *pattern) {
  size_t tensors = 0, dropped = 0, kept = 0;
  for (size_t i = 0; i < parts->count; i++) {
    tensors += part_tensor_name(&parts->items[i]) != NULL;
    dropped += is_dropped(&parts->items[i], pattern);
  }
  if (tensors && dropped == tensors)
    return refuse_unmatched(parts, tensor);
  for (size_t i = 0; i < parts->count; i++)
    if (is_dropped(&parts->items[i], pattern))
      part_free(&parts->items[i]);
    else
      parts->items[kept++] = parts->items[i];
  parts->count = kept;
  return OK;
}

Status tensors_choose(PartList *parts, const Setting *tensor) {
  // Names such as h[0].weight have brackets, which fnmatch would take for a set of letters.
  const char *wanted = without_root(parts, tensor->text);
  const char *literal = has_tensor(parts, wanted) ? "[\\*?" : "[\\";
  Text pattern = {0};
  for (const char *at = wanted; *at; at++)
    text_printf(&pattern, "%s%c", strchr(literal, *at) ? "\\" : "", *at);
  Status status =
      pattern.failed ? OUT_OF_MEMORY() : keep_matches(parts, tensor, text_string(&pattern));
  text_free(&pattern);
  return status;
}

size_t path_member_colon(const char *path) {
  char file[PATH_MAX];
  if (access(path, F_OK) == 0)
    return 0;
  for (size_t colon = MIN(strlen(path), sizeof file); colon-- > 1;) {
    if (path[colon] != ':' || !path[colon + 1])
      continue;
    *(char *)mempcpy(file, path, colon) = '\0';
    if (access(file, F_OK) == 0)
      return colon;
  }
  return 0;
}

Status tensors_keep_one(PartList *parts, size_t first, const char *file, const char *name) {
  name = without_root(parts, name);
  NameSearch search = name_search(name, strlen(name));
  size_t found = parts->count;
  for (size_t i = first; i < parts->count; i++) {
    const char *own = part_tensor_name(&parts->items[i]);
    found = own && strcmp(own, name) == 0 ? i : found;
    if (own)
      name_offer(&search, own);
  }
  if (found == parts->count) {
    name_unknown(&search, "tensor");
    return FAIL(INVALID, "%s: %s", file,
                !*search.choices ? "it holds one array, which has no name"
                : strpbrk(name, "*?")
                    ? "a name after a colon is no pattern: give that as input.tensor"
                    : error_message());
  }
  for (size_t i = first; i < parts->count; i++)
    if (i != found)
      part_free(&parts->items[i]);
  parts->items[first] = parts->items[found];
  parts->count = first + 1;
  return OK;
}
