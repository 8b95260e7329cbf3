#include "host/io/part.h"

#include <stdlib.h>

Status sink_reserve(Sink *sink, size_t *size) {
  if (!sink->room)
    TRY(sink->make_room(sink));
  *size = MIN(sink->room, sink->wanted);
  return OK;
}

void sink_advance(Sink *sink, size_t size) {
  sink->next += size;
  sink->room -= size;
  sink->wanted -= size;
}

Status sink_put(Sink *sink, const void *bytes, size_t size) {
  size_t done = MIN(size, sink->skip);
  sink->skip -= done;
  for (size_t step; done < size && sink->wanted; done += step) {
    TRY(sink_reserve(sink, &step));
    step = MIN(step, size - done);
    memcpy(sink->next, (const char *)bytes + done, step);
    sink_advance(sink, step);
  }
  return OK;
}

const char *part_name(const Part *part) {
  return part->name ? part->name : part->source ? part->source->name : "generated";
}

void part_free(Part *part) {
  free(part->name);
  free(part->unread);
  free(part->details);
}

Status part_add(PartList *list, Part part) {
  if (list->count == list->capacity) {
    size_t capacity = 2 * list->capacity + 1;
    Part *items = reallocarray(list->items, capacity, sizeof *items);
    if (!items) {
      part_free(&part);
      return OUT_OF_MEMORY();
    }
    list->items = items;
    list->capacity = capacity;
  }
  list->items[list->count++] = part;
  return OK;
}
