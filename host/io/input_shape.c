#include "host/io/input_shape.h"

static Status refuse_join(const Config *config, const Part *first, const Part *part,
                          const char *why) {
  const Setting *join = config_find(config, "input.join"),
                *axis = config_find_op_key(config, "axis");
  const Setting *cause = join ? join : axis ? axis : config_find_op_key(config, "block");
  Shape a, b;
  part_shape(first, &a);
  part_shape(part, &b);
  error_format("%s has the shape %s, and %s has %s: %s; --each runs them one by one",
               part_name(first), shape_text(&a).text, part_name(part), shape_text(&b).text, why);
  if (cause)
    setting_blame(cause);
  return INVALID;
}

static Status stack(Span span, const Config *config, Shape *shape) {
  for (const Part *part = span.parts; part < span.parts + span.part_count; part++) {
    Shape own;
    part_shape(part, &own);
    if (shape_is_open(&own) || shape->rank == MOST_RANK || !shapes_match(shape, &own, 0))
      return refuse_join(config, span.parts, part, "only arrays of one shape can be stacked");
  }
  memmove(shape->lengths + 1, shape->lengths, shape->rank++ * sizeof *shape->lengths);
  shape->lengths[0] = span.part_count;
  return OK;
}

static Status concatenate(Span span, const Config *config, Shape *shape) {
  for (const Part *part = span.parts + 1; part < span.parts + span.part_count; part++) {
    Shape own;
    part_shape(part, &own);
    if (!own.rank || !shapes_match(shape, &own, 1))
      return refuse_join(config, span.parts, part,
                         "files are joined along their first axis, so the others must agree");
    if (__builtin_add_overflow(shape->lengths[0], own.lengths[0], &shape->lengths[0]))
      shape->lengths[0] = OPEN_LENGTH;
  }
  return OK;
}

static Status reshape(const Config *config, Shape *shape) {
  const Setting *setting = config_find(config, "input.shape");
  return setting ? shape_reshape(shape, setting) : OK;
}

Status input_shape(const Input *input, const Config *config, Shape *shape) {
  Span span = input->chosen;
  part_shape(span.parts, shape);
  shape->is_fortran &= span.part_count == 1;
  TRY((config_count(config, "input.join", 0) ? stack : concatenate)(span, config, shape));
  if (shape_is_open(shape) && !shape_count(shape, 1))
    return FAIL(INVALID, "the files have 2^64 rows or more");
  return reshape(config, shape);
}

Status input_shape_of_flat(uint64_t count, const Config *config, Shape *shape) {
  shape_set(shape, 1, &count);
  return reshape(config, shape);
}
