#include "host/io/array_column.h"

#include "host/io/formats/format.h"

#include <inttypes.h>
#include <stdlib.h>

// Takes the elements of the whole, and passes on one of each row.
typedef struct {
  Sink sink; // first, so that its address is the picker's
  Sink *column;
  size_t size;
  uint64_t row_bytes, skip; // the latter before the next one to pass on
  uint64_t buffer[4096];
} Picker;

static Status pass_on(Sink *sink) {
  Picker *picker = (Picker *)sink;
  char *bytes = (char *)picker->buffer;
  size_t filled = (size_t)(sink->next - bytes), picked = 0;
  for (; picker->skip < filled; picker->skip += picker->row_bytes, picked += picker->size)
    memmove(bytes + picked, bytes + picker->skip, picker->size);
  picker->skip -= filled;
  sink->next = bytes;
  sink->room = sizeof picker->buffer;
  return sink_put(picker->column, bytes, picked);
}

static Status read_column(const Part *part, Cursor *cursor, Sink *sink) {
  const Part *whole = part->whole;
  uint64_t width = whole->lengths[whole->rank - 1], size = type_size(part->type);
  Picker picker = {{sink->skip * width, sink->wanted * width, .make_room = pass_on},
                   sink,
                   size,
                   width * size,
                   part->start * size,
                   {0}};
  picker.sink.next = (char *)picker.buffer;
  sink->skip = 0;
  TRY(whole->read(whole, cursor, &picker.sink));
  return pass_on(&picker.sink);
}

static Status pick(Part *part, uint64_t index) {
  Shape shape;
  Part *whole = malloc(sizeof *whole);
  if (!whole)
    return OUT_OF_MEMORY();
  stored_put_in_order(part);
  part_shape(part, &shape);
  uint64_t width = shape.lengths[--shape.rank];
  *whole = *part;
  whole->name = NULL;
  *part = (Part){part->source,
                 read_column,
                 part->seeks,
                 part->type,
                 part->count / width,
                 .stands_alone = part->stands_alone,
                 .band = part->band / width,
                 .period = part->period / width,
                 .start = index,
                 .name = part->name,
                 .whole = whole};
  return part_set_shape(part, &shape);
}

Status array_columns_pick(PartList *parts, const Setting *column) {
  for (Part *part = parts->items; part < parts->items + parts->count; part++) {
    if (part->is_text || part->unread || !part->lengths || part->rank < 2)
      continue;
    Number number;
    Shape shape;
    part_shape(part, &shape);
    uint64_t width = shape.lengths[shape.rank - 1];
    if (number_parse(column->text, strlen(column->text), &number) && number.is_whole &&
        number.whole >= 1 && number.whole <= width) {
      TRY(pick(part, (uint64_t)number.whole - 1));
      continue;
    }
    Status status =
        REFUSE(column, "%s has the shape %s, so its columns are numbered from 1 to %" PRIu64,
               part_name(part), shape_text(&shape).text, width);
    if (parts->count == 1)
      return status;
    TRY(part_leave_unread(part, "%s", error_message()));
  }
  return OK;
}
