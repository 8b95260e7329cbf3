#include "host/engine/held_arrays.h"

enum { MOST_HELD_ROWS = 1 << 24 };

static Status check_count(const HeldArrays *held, uint64_t rows) {
  return rows > MOST_HELD_ROWS
             ? FAIL(INVALID,
                    "over 2^24 %s are too many for a result in memory: write them to a file with "
                    "-o%s",
                    held->fields->items->name, held->fields->is_sparse ? ", or set a limit" : "")
             : OK;
}

Status held_open(HeldArrays *held, const ArrayFields *fields, const Shape *shape, bool is_written,
                 uint64_t preview) {
  *held = (HeldArrays){fields, shape, .most = preview ? preview : is_written ? 0 : UINT64_MAX};
  return fields->is_sparse || shape_is_open(shape)
             ? OK
             : check_count(held, MIN(shape_count(shape, 0), held->most));
}

Status held_add(HeldArrays *held, Rows rows) {
  if (!rows.count || rows.first >= held->most)
    return OK;
  uint64_t end = MIN(rows.first + rows.count, held->most);
  TRY(check_count(held, end));
  for (unsigned i = 0; i < held->fields->count; i++) {
    Text *lanes = &held->lanes[i];
    if (end * sizeof(Lane) > lanes->size && !text_extend(lanes, end * sizeof(Lane) - lanes->size))
      return OUT_OF_MEMORY();
    lanes_read(held->fields->items[i].type, rows.values[i], end - rows.first,
               (Lane *)lanes->data + rows.first);
  }
  return OK;
}

static Status add_indices(const Shape *shape, const uint64_t *positions, uint64_t count,
                          Result *result) {
  uint64_t *indices;
  TRY(result_add(result, (Field){"indices", GPUPRIM_FIELD_I64, 2, .shape = {count, shape->rank}},
                 (void **)&indices));
  for (uint64_t i = 0; i < count * shape->rank; i++)
    indices[i] = shape_index(shape, positions[i / shape->rank], (unsigned)(i % shape->rank));
  return OK;
}

static Status hand_over(HeldArrays *held, unsigned which, const Shape *shape, Result *result) {
  const ArrayField *field = &held->fields->items[which];
  Text *lanes = &held->lanes[which];
  void *values = text_extend(lanes, 0) ? lanes->data : NULL;
  *lanes = values ? (Text){0} : *lanes;
  TRY(result_adopt(result, &(Field){field->name, .type = field_type_of_lanes(field->type)}, shape,
                   values));
  result->fields[result->info.field_count - 1].group_rank = 0;
  result_tolerate_relative(result, field->name, 0, held->fields->tolerance);
  return OK;
}

Status held_describe(HeldArrays *held, Result *result) {
  if (!held->most)
    return OK;
  const ArrayFields *fields = held->fields;
  uint64_t rows = held->lanes->size / sizeof(Lane);

  Shape shape = *held->shape;
  if (fields->is_sparse || held->most < UINT64_MAX)
    shape_set(&shape, 1, &rows);
  else if (shape_is_open(&shape))
    shape.lengths[0] = rows / MAX(shape_count(&shape, 1), 1);
  for (unsigned i = 0; i < fields->count; i++)
    TRY(hand_over(held, i, &shape, result));
  return fields->items->has_positions && held->shape->rank > 1
             ? add_indices(held->shape, result_field(result, fields->items->name)->values, rows,
                           result)
             : OK;
}

void held_free(HeldArrays *held) {
  for (size_t i = 0; i < MOST_ARRAYS; i++)
    text_free(&held->lanes[i]);
}
