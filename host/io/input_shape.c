#include "host/io/input_shape.h"
#include "host/array/groups.h"
#include "host/io/pairing.h"

static Status refuse_join(const Config *config, const Part *first, const Part *part,
                          const char *why) {
  const Setting *join = config_find(config, "input.join"),
                *cause = join ? join : grouping_axes_setting(config);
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

static Status joined_shape(const Input *input, const Config *config, Shape *shape) {
  Span span = input->chosen;
  part_shape(span.parts, shape);
  shape->is_fortran &= span.part_count == 1;
  TRY((config_count(config, "input.join", 0) ? stack : concatenate)(span, config, shape));
  if (shape_is_open(shape) && !shape_count(shape, 1))
    return FAIL(INVALID, "the files have 2^64 rows or more");
  return OK;
}

static uint64_t element_count(const Input *stream) {
  return stream->chosen.count == UNKNOWN_COUNT ? UNKNOWN_COUNT
                                               : stream->chosen.count / input_width(stream);
}

// Parts that follow one another stay beside their partners only if each has the shape of those.
static Status check_even(const Input *input) {
  const Span *span = &input->chosen;
  bool any_paired = false;
  for (unsigned i = 1; i < input->named->stream_count - input->named->has_offsets; i++)
    any_paired |= input->named->streams[i]->unpaired.items != NULL;
  for (const Part *part = span->parts; any_paired && part < span->parts + span->part_count; part++)
    if (!pairing_is_even(input, (size_t)(part - input->parts.items)))
      return FAIL(
          INVALID,
          "%s has another shape than what is read beside it: --each runs the parts one by one",
          part_name(part));
  return OK;
}

Status input_shapes(const Input *input, const Config *config, Shaped *shapes) {
  for (unsigned i = 0; i < input->named->count; i++) {
    const NamedInput *named = &input->named->items[i];
    Shape *shape = &shapes[i].shape;
    shapes[i].name = named->name;
    shapes[i].strides = NULL;
    if (joined_shape(named->stream, named->config, shape) != OK) {
      if (grouping_axes_setting(config) || config_count(named->config, "input.join", 0))
        return INVALID;
      TRY(check_even(input));
      shape_set(shape, 1, &(uint64_t){element_count(named->stream)});
    }
    TRY(reshape(named->config, shape));
  }
  return OK;
}

Status input_shape(const Input *input, const Config *config, Shape *shape) {
  if (!input->named) {
    TRY(joined_shape(input, config, shape));
    return reshape(config, shape);
  }
  Shaped shapes[MOST_INPUTS];
  TRY(input_shapes(input, config, shapes));
  return broadcast_shape(shapes, input->named->count, shape);
}

Status input_shape_of_flat(uint64_t count, const Config *config, Shape *shape) {
  shape_set(shape, 1, &count);
  return reshape(config, shape);
}

void input_warn_of_lone_stack(const Input *input, const Config *config, Warnings *warnings) {
  Shape shape;
  if (input->parts.count != 1 || !config_count(config, "input.join", 0) ||
      config_find(config, "input.shape"))
    return;
  part_shape(input->parts.items, &shape);
  if (shape.rank > 2 + (input->parts.items->channels > 1))
    warn(warnings,
         "%s: it is stacked alone, so the new first axis has the length 1. If its own first axis "
         "numbers the frames, set input.join = concatenate",
         part_name(input->parts.items));
}
