#include "host/io/tensor_choice.h"

#include "host/base/names.h"

#include <fnmatch.h>

static bool has_tensor(const PartList *parts, const char *wanted) {
  for (size_t i = 0; i < parts->count; i++)
    if (part_tensor_name(&parts->items[i]) &&
        strcmp(part_tensor_name(&parts->items[i]), wanted) == 0)
      return true;
  return false;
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
  const char *literal = has_tensor(parts, tensor->text) ? "[\\*?" : "[\\";
  Text pattern = {0};
  for (const char *at = tensor->text; *at; at++)
    text_printf(&pattern, "%s%c", strchr(literal, *at) ? "\\" : "", *at);
  Status status =
      pattern.failed ? OUT_OF_MEMORY() : keep_matches(parts, tensor, text_string(&pattern));
  text_free(&pattern);
  return status;
}
