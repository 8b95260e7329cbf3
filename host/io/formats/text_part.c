#include "host/io/formats/text_part.h"

#include "host/io/formats/format.h"

#include <stdlib.h>

Type text_column_type(const Part *part, unsigned column) {
  return column ? ((const TextDetails *)part->details)->types[column] : part->type;
}

Meaning text_meaning(const Part *part, unsigned column) {
  return part->is_text ? text_layout(part, column)->coding.meaning : MEANS_NUMBER;
}

const char *text_column_name(const Part *part, unsigned column) {
  const TextLayout *layout = part->is_text ? text_layout(part, column) : NULL;
  const char *name = layout ? row_cell(&(Row){.cells = layout->header}, layout->column) : NULL;
  char *valid = name && *name ? utf8_copy(name) : NULL;
  name = valid && strcmp(valid, name) == 0 ? name : NULL;
  free(valid);
  return name;
}

void text_set_coding(Part *part, Coding coding) {
  TextLayout *layout = ((TextDetails *)part->details)->layouts;
  layout->coding = coding;
  layout->marks = (Marks){.is_configured = true};
  layout->type_is_given = true;
  part->type = I64;
  part->has_keys = coding.meaning == MEANS_KEY;
}

static Status decode(const Part *part, Cursor *cursor, Sink *sink) {
  return text_read(part, cursor, sink, &cursor->source->warnings, NULL);
}

// The first rows may be whole numbers where a later one is not. Only a file can be asked.
static Type confirmed_type(const Part *part, Source *source) {
  if (part->type == F64 || text_layout(part, 0)->type_is_given || source_is_pipe(source))
    return part->type;
  Warnings unheard = {0};
  Status status = text_read(part, &(Cursor){.source = source}, &(Sink){0}, &unheard, NULL);
  warnings_free(&unheard);
  return status == OK ? part->type : F64;
}

static Status pack(TextLayout layout, void **packed) {
  TextDetails *details = *packed = malloc(sizeof *details + layout.header.size);
  if (!details)
    return OUT_OF_MEMORY();
  layout.header.data = memcpy(details->header, text_string(&layout.header), layout.header.size);
  details->layouts[0] = layout;
  return OK;
}

typedef struct {
  PartList *parts;
  Source *source;
  const Config *config;
} Opening;

// Each of several columns reads the file by itself.
static Status hold_pipe(const Opening *opening) {
  uint64_t room = config_count(opening->config, "input.chunk", FILE_CHUNK_BYTES);
  if (source_is_pipe(opening->source))
    TRY(source_hold(opening->source, &room));
  return source_is_pipe(opening->source)
             ? FAIL(INVALID,
                    "%s: this pipe is too long to be read for each column: raise "
                    "input.chunk, or save it to a file",
                    opening->source->name)
             : OK;
}

static Status add_column(void *context, const TextLayout *layout, const char *name) {
  const Opening *opening = context;
  Part part = {opening->source, decode, .type = layout->type, .count = UNKNOWN_COUNT,
               .is_text = true};
  if (name)
    TRY(hold_pipe(opening));
  TRY(pack(*layout, &part.details));
  if (layout->coding.meaning)
    text_set_coding(&part, layout->coding);
  part.type = confirmed_type(&part, opening->source);
  TRY(part_add(opening->parts, part));
  return name ? part_set_name(&opening->parts->items[opening->parts->count - 1], name, strlen(name))
              : OK;
}

Status text_open(PartList *parts, Source *source, const Config *config) {
  return layout_find(source, config, add_column, &(Opening){parts, source, config});
}

// Columns that are parts of their own keep their own types.
void text_unify(PartList *parts) {
  bool differ = false, any_times = false;
  for (const Part *part = parts->items; part < parts->items + parts->count; part++) {
    differ |= part->type != parts->items->type;
    any_times |= !part->name && text_meaning(part, 0) == MEANS_TIME;
  }
  for (Part *part = parts->items; part < parts->items + parts->count; part++)
    if (part->is_text && !part->name && any_times)
      text_set_coding(part, (Coding){.meaning = MEANS_TIME});
    else if (part->is_text && !part->name && differ && !text_layout(part, 0)->type_is_given)
      part->type = F64;
}

Status text_join(Part *part, const Part *other) {
  TextDetails *details = part->details;
  const TextLayout *own = details->layouts, *more = ((const TextDetails *)other->details)->layouts;
  if (own->first_line != more->first_line || own->dialect.separator != more->dialect.separator ||
      own->dialect.hashes != more->dialect.hashes || own->totals != more->totals)
    return FAIL(INVALID,
                "%s: its inputs disagree on which lines are its rows: set header_line, separator, "
                "comments and totals in [input] alone",
                part_name(part));
  part->has_keys |= other->has_keys;
  details->types[++part->joined] = other->type;
  details->layouts[part->joined] = *more;
  details->layouts[part->joined].header = own->header;
  return OK;
}
