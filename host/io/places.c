#include "host/io/places.h"

#include "host/io/formats/text_part.h"
#include "host/io/input_shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static int by_value(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

// `name` may be NULL.
static void write_indices(const char *name, const Shape *shape, uint64_t position, PlaceText text) {
  size_t used = (size_t)snprintf(text, sizeof(PlaceText), "%s", name ? name : "");
  for (unsigned axis = 0;
       (name || shape->rank > 1) && axis < shape->rank && used < sizeof(PlaceText); axis++)
    used += (size_t)snprintf(text + used, sizeof(PlaceText) - used, "%s%" PRIu64 "%s",
                             axis ? ", " : "[",
                             position / shape_count(shape, axis + 1) % shape->lengths[axis],
                             axis + 1 == shape->rank ? "]" : "");
}

static void describe_in_arrays(const Input *input, const Config *config, uint64_t position,
                               PlaceText text) {
  const Span *span = &input->chosen;
  Shape shape;
  if (span->part_count == 1) {
    if (input_shape(input, config, &shape) == OK && position < shape_count(&shape, 0))
      write_indices(NULL, &shape, position, text);
    return;
  }
  for (const Part *part = span->parts; part < span->parts + span->part_count;
       position -= part++->count)
    if (position < part->count) {
      part_shape(part, &shape);
      if (part->count != UNKNOWN_COUNT)
        write_indices(part_name(part), &shape, position, text);
      return;
    }
}

static Status find_lines(const Span *span, LineSearch *search, const uint64_t *positions,
                         PlaceText *texts) {
  for (const Part *part = span->parts;
       part < span->parts + span->part_count && search->found < search->count; part++) {
    size_t first = search->found;
    Cursor cursor = {.source = part->source};
    Warnings unheard = {0};
    Status status = text_read(part, &cursor, &(Sink){0}, &unheard, search);
    cursor_close(&cursor);
    warnings_free(&unheard);
    // Stopping early may leave a row in doubt.
    TRY(search->found == search->count ? OK : status);
    for (size_t i = 0; i < search->count; i++) {
      const uint64_t *row = bsearch(&positions[i], search->rows + first, search->found - first,
                                    sizeof *row, by_value);
      if (row)
        snprintf(texts[i], sizeof(PlaceText), "%s%sline %" PRIu64,
                 span->part_count > 1 ? part_name(part) : "", span->part_count > 1 ? ", " : "",
                 search->lines[row - search->rows]);
    }
  }
  return OK;
}

Status input_describe_places(const Input *input, const Config *config, const uint64_t *positions,
                             size_t count, PlaceText *texts) {
  const Span *span = &input->chosen;
  bool are_tables = span->part_count && count && !input_pipe(input);
  for (size_t i = 0; i < span->part_count; i++)
    are_tables &= span->parts[i].is_text;
  for (size_t i = 0; i < count; i++) {
    *texts[i] = '\0';
    if (!are_tables && span->part_count)
      describe_in_arrays(input, config, positions[i], texts[i]);
  }
  if (!are_tables)
    return OK;
  uint64_t *rows = calloc(count, 2 * sizeof *rows);
  if (!rows)
    return OUT_OF_MEMORY();
  qsort(memcpy(rows, positions, count * sizeof *rows), count, sizeof *rows, by_value);
  Status status =
      find_lines(span, &(LineSearch){rows, count, .lines = rows + count}, positions, texts);
  free(rows);
  return status;
}
