#include "host/io/input.h"

#include "host/base/interrupt.h"
#include "host/io/formats/format.h"
#include "host/io/reader.h"

#include <stdlib.h>
#include <string.h>

Input *input_stream(const Input *input, unsigned index) {
  return !input->named                        ? (index ? NULL : (Input *)input)
         : index < input->named->stream_count ? input->named->streams[index]
                                              : NULL;
}

static uint64_t count_of(const Part *parts, size_t part_count) {
  uint64_t count = 0;
  for (size_t i = 0; i < part_count; i++)
    if (__builtin_add_overflow(count, parts[i].count, &count))
      return UNKNOWN_COUNT;
  return count;
}

static void choose(Input *input, Part *parts, size_t part_count) {
  input->chosen = (Span){parts, part_count, 0, count_of(parts, part_count), input->chunk_bytes};
}

void input_select_several(Input *input, size_t first, size_t count) {
  input->is_one_part = true;
  for (unsigned i = 0; input_stream(input, i); i++) {
    Input *stream = input_stream(input, i);
    if (!i || stream->unpaired.items)
      choose(stream, first ? stream->parts.items + first : stream->parts.items, count);
  }
}

void input_select(Input *input, size_t index) {
  bool is_one = index != GPUPRIM_ALL_PARTS;
  input_select_several(input, is_one ? index : 0, is_one ? 1 : input->parts.count);
  input->is_one_part = is_one;
}

#define EACH_CHOSEN(part, input)                                                                   \
  for (Part * (part) = (input)->chosen.parts;                                                      \
       (part) && (part) != (input)->chosen.parts + (input)->chosen.part_count; (part)++)

// After `part` among the chosen parts of all streams; the first after NULL. `*stream` starts at 0.
static Part *next_chosen(const Input *input, unsigned *stream, Part *part) {
  for (const Input *own; (own = input_stream(input, *stream)); ++*stream, part = NULL)
    if (part ? part + 1 < own->chosen.parts + own->chosen.part_count : own->chosen.part_count)
      return part ? part + 1 : own->chosen.parts;
  return NULL;
}

#define EACH_CHOSEN_OF_ALL(part, input)                                                            \
  unsigned stream = 0;                                                                             \
  for (Part * (part) = NULL; ((part) = next_chosen(input, &stream, part));)

static Status column_type(const Input *input, unsigned column, Type *type) {
  const Part *first = input->chosen.parts;
  if (!first)
    return FAIL(INVALID, "the input was opened for a primitive that reads none");
  EACH_CHOSEN(part, input) {
    if (part->unread)
      return FAIL(INVALID, "%s: %s: leave it out with --each or input.tensor", part_name(part),
                  part->unread);
    if (text_column_type(part, column) != text_column_type(first, column))
      return FAIL(INVALID,
                  "%s holds %s but %s holds %s: inputs run together must have one type, and "
                  "--each runs them one by one",
                  part_name(part), type_name(text_column_type(part, column)), part_name(first),
                  type_name(text_column_type(first, column)));
  }
  *type = text_column_type(first, column);
  return OK;
}

static Status check_unblended(const Input *input) {
  const Part *before = NULL;
  EACH_CHOSEN_OF_ALL(part, input) {
    if (!input->is_one_part && part->stands_alone && before && before->source == part->source) {
      Shape a, b;
      part_shape(before, &a);
      part_shape(part, &b);
      return FAIL(INVALID,
                  "%s: its pages differ in size or type: %s is %s of %s, and %s is %s of %s: pick "
                  "one with input.tensor, or run them one by one with --each",
                  part->source->name, part_tensor_name(before), shape_text(&a).text,
                  type_name(before->type), part_tensor_name(part), shape_text(&b).text,
                  type_name(part->type));
    }
    before = part;
  }
  return OK;
}

Status input_type(const Input *input, Type *type) {
  TRY(check_unblended(input));
  return column_type(input, 0, type);
}

Status input_variables(const Input *input, Variables *variables) {
  *variables = (Variables){1, .names = {"x"}};
  if (input->chosen.parts)
    *variables->meanings = text_meaning(input->chosen.parts, 0);
  if (!input->named)
    return input_type(input, variables->types);
  TRY(check_unblended(input));
  variables->count = input->named->count;
  for (unsigned i = 0; i < variables->count; i++) {
    const NamedInput *named = &input->named->items[i];
    memcpy(variables->names[i], named->name, sizeof(Key));
    TRY(column_type(named->stream, named->column, &variables->types[i]));
    variables->meanings[i] = text_meaning(named->stream->chosen.parts, named->column);
  }
  return OK;
}

Status input_part_kind(const Input *input, size_t index, const char **kind) {
  NamedInputs *all = input->named;
  *kind = type_name(input->parts.items[index].type);
  if (!all)
    return OK;
  Text types = {0};
  for (const NamedInput *named = all->items; named < all->items + all->count; named++) {
    const Input *stream = named->stream;
    const Part *part = &stream->parts.items[stream == input || stream->unpaired.items ? index : 0];
    text_printf(&types, "%s%s", types.size ? ", " : "",
                type_name(text_column_type(part, named->column)));
  }
  if (!types.failed && !strings_have(&all->kinds, types.data))
    strings_add(&all->kinds, "%s", types.data);
  for (size_t i = 0; i < all->kinds.count; i++)
    *kind = strcmp(all->kinds.items[i], text_string(&types)) ? *kind : all->kinds.items[i];
  all->kinds.failed |= types.failed;
  text_free(&types);
  return strings_check(&all->kinds);
}

unsigned input_channels(const Input *input) {
  EACH_CHOSEN(part, input) {
    if (part->channels)
      return part->channels;
  }
  return 0;
}

Status input_check_channels(const Input *input, unsigned channels) {
  EACH_CHOSEN(part, input) {
    if (part->channels && part->channels != channels)
      return FAIL(INVALID,
                  "%s has %u channels where %u are expected: images run together must be alike, "
                  "and --each runs them one by one",
                  part_name(part), part->channels, channels);
  }
  return OK;
}

void input_put_in_order(const Input *input) {
  EACH_CHOSEN_OF_ALL(part, input) { stored_put_in_order(part); }
}

Status input_check_spared(const Input *input, const char *path) {
  struct stat facts;
  for (const Source *source = stat(path, &facts) == 0 ? input->sources : NULL; source;
       source = source->next)
    if (source_is_file(source, &facts))
      return FAIL(INVALID, "%s: it is an input, and would be lost: name another output", path);
  return OK;
}

uint64_t input_file_bytes(const Input *input) {
  uint64_t bytes = 0;
  const Source *last = NULL;
  EACH_CHOSEN(part, input) {
    if (part_is_piped(part))
      return 0;
    bytes += part->source && part->source != last ? source_file_size(part->source) : 0;
    last = part->source;
  }
  return bytes;
}

const char *input_pipe(const Input *input) {
  EACH_CHOSEN_OF_ALL(part, input) {
    if (part_is_piped(part))
      return part->source->name;
  }
  return NULL;
}

Status input_hold_pipes(Input *input, uint64_t most_bytes) {
  EACH_CHOSEN_OF_ALL(part, input) {
    if (part_is_piped(part))
      TRY(source_hold(part->source, &most_bytes));
  }
  return OK;
}

Status input_describe(const Input *input, Strings *files, Warnings *warnings) {
  const Source *last = NULL;
  warnings_add_all(warnings, &input->warnings);
  EACH_CHOSEN_OF_ALL(part, input) {
    if (part->source == last || !part->source)
      continue;
    last = part->source;
    if (!stream || !strings_have(files, last->name))
      strings_add(files, "%s", last->name);
    source_pass_warnings(last, warnings);
  }
  TRY(strings_check(files));
  return warnings_check(warnings);
}

typedef struct {
  Text *content;                      // gets the bytes, unless it is NULL
  const gpuprim_run_options *options; // of a run that may want to hear of the progress
  uint64_t bytes, file_bytes;         // the latter of earlier spans too
} Reading;

static Status read_span(Span span, Reading *reading) {
  Reader *reader;
  const gpuprim_run_options *options = reading->options;
  uint64_t earlier = reading->file_bytes;
  reading->bytes = 0;
  Status status = reader_start(&reader, span, ring_for(span));
  for (const char *bytes = ""; status == OK && bytes; reader_release(reader)) {
    size_t size;
    status = reader_take(reader, &bytes, &size);
    reading->bytes += size;
    reading->file_bytes = earlier + reader_file_bytes(reader);
    if (status == OK && reading->content) {
      text_append(reading->content, bytes, size);
      status = text_check(reading->content);
    }
    if (options && options->progress)
      options->progress(options->progress_context, reading->file_bytes, 0);
    status = status == OK ? interrupt_check() : status;
  }
  reader_stop(reader);
  return status;
}

Status input_load(const Input *input, uint64_t most, Text *elements) {
  Span span = input->chosen;
  if (span.count != UNKNOWN_COUNT) {
    span.count = MIN(span.count, most);
    // What cannot fit is refused now, not once it has filled the memory.
    size_t bytes = MIN(span.count, SIZE_MAX / 8) * type_size(span.parts->type);
    if (!text_extend(elements, bytes))
      return FAIL(FAILED, "out of host memory for %zu bytes", bytes);
    elements->size -= bytes;
  }
  return read_span(span, &(Reading){.content = elements});
}

void input_recount(Input *input) {
  Input *own;
  for (unsigned i = 0; (own = input_stream(input, i)); i++)
    choose(own, own->chosen.parts, own->chosen.part_count);
}

Status input_measure(Input *input, const gpuprim_run_options *options) {
  Reading reading = {.options = options};
  EACH_CHOSEN_OF_ALL(part, input) {
    if (part->count != UNKNOWN_COUNT)
      continue;
    TRY(read_span((Span){part, 1, 0, UNKNOWN_COUNT, input->chunk_bytes}, &reading));
    part->count = reading.bytes / type_size(part->type);
  }
  input_recount(input);
  return OK;
}

static void free_named(NamedInputs *named) {
  for (unsigned i = 1; i < named->stream_count; i++)
    input_close(named->streams[i]);
  for (size_t i = 0; i < LENGTH(named->items); i++)
    config_destroy(named->items[i].config);
  strings_free(&named->kinds);
  dictionary_free(&named->texts);
  dictionary_free(&named->keys);
  free(named);
}

void input_close(Input *input) {
  if (!input)
    return;
  if (input->named)
    free_named(input->named);
  const PartList *owned = input->unpaired.items ? &input->unpaired : &input->parts;
  for (size_t i = 0; i < owned->count; i++)
    part_free(&owned->items[i]);
  input_close_sources(&input->sources);
  warnings_free(&input->warnings);
  free(input->unpaired.items);
  free(input->parts.items);
  free(input);
}
