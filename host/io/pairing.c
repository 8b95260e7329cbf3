#include "host/io/pairing.h"

#include <stdlib.h>

// What stands before a pattern's first wildcard, and after its last, is the same in all its
// tensors.
typedef struct {
  size_t head, tail;
} Trim;

typedef struct {
  const char *text;
  size_t length;
  const Part *part;
  bool is_taken;
} Label;

static const char *pattern_of(const NamedInput *named) {
  const Setting *tensor = config_find(named->config, "input.tensor");
  return tensor ? tensor->text : NULL;
}

static bool is_pattern(const char *text) { return text && strpbrk(text, "*?"); }

static Trim trim_of(const char *pattern) {
  Trim trim = {strcspn(pattern, "*?"), 0};
  while (!strchr("*?", pattern[strlen(pattern) - 1 - trim.tail]))
    trim.tail++;
  return trim;
}

static Label label_of_part(const Part *part, Trim trim) {
  const char *name = part_tensor_name(part);
  return (Label){name + trim.head, strlen(name) - trim.head - trim.tail, part, false};
}

static int by_text(const void *left, const void *right) {
  const Label *a = left, *b = right;
  int order = memcmp(a->text, b->text, MIN(a->length, b->length));
  return order ? order : (a->length > b->length) - (a->length < b->length);
}

static int by_text_and_order(const void *left, const void *right) {
  const Label *a = left, *b = right;
  return by_text(a, b) ? by_text(a, b) : (a->part > b->part) - (a->part < b->part);
}

static bool are_tensors(const PartList *parts) {
  bool all = true;
  for (size_t i = 0; i < parts->count; i++)
    all &= part_tensor_name(&parts->items[i]) != NULL;
  return all;
}

// The first of that name which has no partner yet.
static const Part *take_partner(Label *labels, size_t count, Label wanted) {
  Label *found = bsearch(&wanted, labels, count, sizeof wanted, by_text);
  while (found && found > labels && !by_text(found - 1, &wanted))
    found--;
  for (; found && found < labels + count && !by_text(found, &wanted); found++)
    if (!found->is_taken) {
      found->is_taken = true;
      return found->part;
    }
  return NULL;
}

static Status add_lone(Input *first, const Part *part, const char *name) {
  Part lone = {part->source, .type = part->type, .name = strdup(part->name)};
  TRY(part_add(&first->parts, lone));
  return lone.name ? part_leave_unread(&first->parts.items[first->parts.count - 1],
                                       "%s has no tensor of this name", name)
                   : OUT_OF_MEMORY();
}

static Status pair_by_name(const NamedInput *lead, const NamedInput *named, Label *labels) {
  Input *first = lead->stream, *stream = named->stream;
  bool trims = is_pattern(pattern_of(lead)) && is_pattern(pattern_of(named));
  size_t count = stream->unpaired.count;
  for (size_t i = 0; i < count; i++)
    labels[i] =
        label_of_part(&stream->unpaired.items[i], trims ? trim_of(pattern_of(named)) : (Trim){0});
  qsort(labels, count, sizeof *labels, by_text_and_order);
  for (Part *part = first->parts.items; part < first->parts.items + first->parts.count; part++) {
    const Part *partner = take_partner(
        labels, count, label_of_part(part, trims ? trim_of(pattern_of(lead)) : (Trim){0}));
    if (!partner || partner->unread)
      TRY(part_leave_unread(part, "%s has %s", named->name,
                            partner ? "a tensor of this name that cannot be read"
                                    : "no tensor of this name"));
    TRY(part_add(&stream->parts, (Part){0}));
    stream->parts.items[stream->parts.count - 1] = partner ? *partner : *part;
  }
  for (size_t i = 0; !pattern_of(lead) && i < count; i++)
    if (!labels[i].is_taken && !first->is_picked)
      TRY(add_lone(first, labels[i].part, lead->name));
  return OK;
}

static Status pair(const NamedInput *lead, const NamedInput *named) {
  Input *stream = named->stream;
  const PartList *leads = &lead->stream->parts;
  bool is_by_name = !stream->is_picked && are_tensors(leads) && are_tensors(&stream->parts) &&
                    (!pattern_of(named) || is_pattern(pattern_of(named)));
  if (!is_by_name && stream->parts.count != leads->count)
    return OK;
  stream->unpaired = stream->parts;
  stream->parts = (PartList){0};
  for (size_t i = 0; !is_by_name && i < leads->count; i++) {
    TRY(part_add(&stream->parts, (Part){0}));
    stream->parts.items[i] = stream->unpaired.items[i];
  }
  if (!is_by_name)
    return OK;
  Label *labels = calloc(stream->unpaired.count, sizeof *labels);
  Status status = labels ? pair_by_name(lead, named, labels) : OUT_OF_MEMORY();
  free(labels);
  return status;
}

Status pairing_find(NamedInputs *all) {
  const Input *first = *all->streams;
  const NamedInput *end = all->items + all->count + all->has_offsets;
  for (const NamedInput *named = all->items + 1; named < end; named++)
    if (named->stream != first && !named->column)
      TRY(pair(all->items, named));
  // Parts without partners may have been added since.
  for (unsigned i = 1; i < all->stream_count; i++)
    for (PartList *parts = &all->streams[i]->parts;
         all->streams[i]->unpaired.items && parts->count < first->parts.count;) {
      TRY(part_add(parts, (Part){0}));
      parts->items[parts->count - 1] = first->parts.items[parts->count - 1];
    }
  for (unsigned i = 0; i < all->stream_count; i++)
    if (!i || all->streams[i]->unpaired.items)
      parts_mark_last_read(&all->streams[i]->parts, &first->parts);
  return OK;
}

bool pairing_is_even(const Input *input, size_t index) {
  Shape first, other;
  part_shape(&input->parts.items[index], &first);
  for (unsigned i = 1; input->named && i < input->named->stream_count - input->named->has_offsets;
       i++) {
    const Input *stream = input->named->streams[i];
    if (!stream->unpaired.items)
      return false;
    part_shape(&stream->parts.items[index], &other);
    if (!shapes_match(&first, &other, 0))
      return false;
  }
  return true;
}
