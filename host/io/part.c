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

const char *part_tensor_name(const Part *part) {
  return part->name ? part->name + strlen(part->source->name) + 1 : NULL;
}

// Frees the text.
static Status copy_as_utf8(Text *text, char **copy) {
  *copy = text->failed ? NULL : utf8_copy(text_string(text));
  text_free(text);
  return *copy ? OK : OUT_OF_MEMORY();
}

Status part_set_name(Part *part, const char *tensor, size_t length) {
  Text name = {0};
  text_printf(&name, "%s:%.*s", part->source->name, (int)length, tensor);
  return copy_as_utf8(&name, &part->name);
}

Status part_leave_unread(Part *part, const char *format, ...) {
  Text reason = {0};
  if (part->unread)
    return OK;
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(&reason, format, arguments);
  va_end(arguments);
  return copy_as_utf8(&reason, &part->unread);
}

Status part_set_shape(Part *part, const Shape *shape) {
  part->rank = shape->rank;
  if (!(part->lengths = calloc(shape->rank + 1, sizeof *part->lengths)))
    return OUT_OF_MEMORY();
  memcpy(part->lengths, shape->lengths, shape->rank * sizeof *part->lengths);
  return OK;
}

void part_shape(const Part *part, Shape *shape) {
  _Static_assert(UNKNOWN_COUNT == OPEN_LENGTH, "a count is a length");
  shape_set(shape, part->lengths ? part->rank : 1, part->lengths ? part->lengths : &part->count);
  shape->is_fortran = part->fortran_order;
  if (part->joined && part->count != UNKNOWN_COUNT)
    shape->lengths[0] /= 1 + part->joined;
}

void part_free(Part *part) {
  if (part->whole)
    part_free(part->whole);
  free(part->whole);
  free(part->lengths);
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

void parts_mark_last_read(PartList *parts, const PartList *leads) {
  const Source *marked = NULL;
  for (size_t i = parts->count; i--;) {
    Part *part = &parts->items[i];
    if ((part->is_last_read = !leads->items[i].unread && part->source != marked))
      marked = part->source;
  }
}
