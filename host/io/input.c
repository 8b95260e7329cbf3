#include "host/io/input.h"

#include "host/io/array_column.h"
#include "host/io/formats/format.h"
#include "host/io/generator.h"
#include "host/io/input_keys.h"
#include "host/io/model.h"
#include "host/io/reader.h"
#include "host/io/tensor_choice.h"

#include <stdlib.h>
#include <string.h>

static const char *const generate_words[] = {"random", "sequential", "constant", NULL};

static const Option options[] = {
    {"type", OPTION_WORD, "u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64 f8e4m3 f8e5m2 bool",
     .words = type_words},
    {"file", OPTION_PATH, "the file or the model's folder to read; - is stdin",
     .replaces = {"generate", "count"}},
    {"format", OPTION_WORD,
     "raw, npy, npz, safetensors, hdf5, png, tiff or text; by default from the name", true,
     .words = format_words},
    {"compression", OPTION_WORD, "gzip, zstd or none; by default from the name", true,
     .words = compression_words},
    {"offset", OPTION_COUNT, "bytes to skip in a raw file", .most = INT64_MAX},
    {"byte_order", OPTION_WORD, "little or big, for a raw file",
     .words = (const char *const[]){"little", "big", NULL}},
    {"tensor", OPTION_TEXT, .help = "the tensors to read: a name, or a pattern with * and ?"},
    {"join", OPTION_WORD, "how files meet: concatenate along the first axis, or stack on a new one",
     .words = (const char *const[]){"concatenate", "stack", NULL}},
    {"shape", OPTION_TEXT, .help = "the lengths of the input's axes, as in -1, 4096"},
    {"column", OPTION_TEXT,
     .help = "the column to read: its header, or its number from 1; also of an array's last axis"},
    {"columns", OPTION_WORD,
     "one, numbers or all: the columns of a table that are parts; --each sets numbers",
     .words = (const char *const[]){"one", "numbers", "all", NULL}, .is_incidental = true},
    {"cells", OPTION_WORD, "what a column holds: numbers, times or text", true,
     .words = (const char *const[]){"numbers", "times", "text", NULL}},
    {"encoding", OPTION_TEXT, .help = "of text that is not UTF-8, as in utf-16 or latin1"},
    {"separator", OPTION_WORD, "between text columns: tab, semicolon, comma, blanks or none", true,
     .words = separator_words},
    {"decimal", OPTION_WORD, "the decimal mark in text: point or comma", true,
     .words = decimal_words},
    {"header_line", OPTION_COUNT, "the line that names text columns; 0 if none does", true,
     .most = INT64_MAX},
    {"comments", OPTION_WORD,
     "yes: a line of text that begins with # is a comment; no: it is a row", true,
     .words = switch_words},
    {"totals", OPTION_WORD, "rows of text that are labelled as totals: keep or skip", true,
     .words = (const char *const[]){"keep", "skip", NULL}},
    {"integers", OPTION_WORD,
     "yes: text is read exactly, as i64, or u64 if type says so; no: as f64", true,
     .words = switch_words},
    {"generate", OPTION_WORD, "random, sequential or constant", .words = generate_words,
     .replaces = {"file"}},
    {"count", OPTION_COUNT, "elements to generate", .most = (uint64_t)1 << 60},
    {"low", OPTION_NUMBER, .help = "the least value generated; default 0"},
    {"high", OPTION_NUMBER, .help = "generated values stay below this"},
    {"seed", OPTION_COUNT, .help = "for random data; default 0", .is_seed = true},
    {"value", OPTION_NUMBER, .help = "for constant data"},
    {"chunk", OPTION_COUNT, "bytes held on the device at a time", true, .least = 1},
    {0},
};
const Section input_section = {.name = "input", options, .named = &named_input_section};
const Section named_input_section = {"input", (const Option[]){{0}}, .lender = &input_section,
                                     .is_named = true};

Input *input_stream(const Input *input, unsigned index) {
  return !input->named                        ? (index ? NULL : (Input *)input)
         : index < input->named->stream_count ? input->named->streams[index]
                                              : NULL;
}

// That of the section which the config has as its [input].
static const char *title_of(const Config *config) {
  const Setting *heading = config_next_heading(config, &input_section, NULL);
  return heading ? heading->title : "input";
}

Status input_configured_type(const Config *config, Type *type) {
  *type = (Type)config_count(config, "input.type", TYPE_COUNT);
  if (*type == TYPE_COUNT)
    return REFUSE_SECTION(
        config, "input",
        "the element type is not known: add a line such as type = u8 or type = f32 to [%s]",
        title_of(config));
  return OK;
}

static Source *find_pipe(Source *pipes, const char *path) {
  while (pipes && strcmp(pipes->path, path) != 0)
    pipes = pipes->next;
  return pipes;
}

Status input_open_source(const char *path, Source **own, Source **pipes, Source **source) {
  if (pipes && (*source = find_pipe(*pipes, path)))
    return OK;
  if (!(*source = malloc(sizeof **source)))
    return OUT_OF_MEMORY();
  Status status = source_open(*source, path);
  Source **list = pipes && status == OK && source_is_pipe(*source) ? pipes : own;
  (*source)->next = *list;
  *list = *source;
  return status;
}

void input_close_sources(Source **sources) {
  for (Source *source; (source = *sources); free(source)) {
    *sources = source->next;
    source_close(source);
  }
}

// `format` is NULL for a model's shard, which is safetensors whatever its name.
static Status add_file(Input *input, const Config *config, const char *path, Source **pipes,
                       Format *format) {
  Source *source;
  TRY(input_open_source(path, &input->sources, pipes, &source));
  TRY(format ? format_open(&input->parts, source, config, format)
             : safetensors_open(&input->parts, source, config));
  if (source == input->sources)
    source_settle(source);
  return OK;
}

static Status add_model(Input *input, const Config *config, const char *path) {
  Model model = {0};
  size_t first = input->parts.count;
  Status status = model_open(&model, path);
  for (size_t i = 0; status == OK && i < model.shards.count; i++)
    status = add_file(input, config, model.shards.items[i], NULL, NULL);
  if (status == OK)
    status = model_settle(&model, &input->parts, first);
  model_free(&model);
  return status;
}

static Status add_path(Input *input, const Config *config, const char *path, Source **pipes,
                       Format *format) {
  return model_is_at(path, config) ? add_model(input, config, path)
                                   : add_file(input, config, path, pipes, format);
}

// The path is cut at the colon. Text takes the name as its column.
static Status add_member(Input *input, const Config *config, const char *path, size_t colon,
                         Format *format) {
  const char *name = path + colon + 1;
  size_t first = input->parts.count;
  char *file = strndup(path, colon);
  Config *own;
  Status status = config_copy(config, &own);
  if (status == OK)
    status = file ? config_set(own, "input.column", name) : OUT_OF_MEMORY();
  if (status == OK)
    status = add_path(input, own, file, NULL, format);
  if (status == OK && *format != FORMAT_TEXT)
    status = tensors_keep_one(&input->parts, first, file, name);
  config_destroy(own);
  free(file);
  input->is_picked = true;
  return status;
}

static Status open_files(Input *input, const Config *config, const char *const *paths, size_t count,
                         Source **pipes) {
  unsigned formats = 0;
  for (size_t i = 0; i < count; i++) {
    Format format = FORMAT_SAFETENSORS;
    size_t colon = path_member_colon(paths[i]);
    TRY(colon ? add_member(input, config, paths[i], colon, &format)
              : add_path(input, config, paths[i], pipes, &format));
    bool has_tensors = input->parts.count && input->parts.items[input->parts.count - 1].name;
    formats |= 1U << format | (unsigned)has_tensors << FORMAT_SAFETENSORS;
  }
  text_unify(&input->parts);
  const Setting *tensor = config_find(config, "input.tensor");
  if (tensor)
    TRY(tensors_choose(&input->parts, tensor));
  if (!input->parts.count)
    return FAIL(INVALID, "%s: it holds no tensor", input->sources ? input->sources->name : *paths);
  const Setting *column = config_find(config, "input.column");
  if (column)
    TRY(array_columns_pick(&input->parts, column));
  parts_mark_last_read(&input->parts, &input->parts);
  input_check_keys_for_files(input, config, formats);
  return OK;
}

static Status open_configured(Input *input, const Config *config, Source **pipes) {
  const Setting *file = config_find(config, "input.file");
  const Setting *generate = config_find(config, "input.generate");
  const Setting *count = config_find(config, "input.count");
  if (file && count)
    return REFUSE(count, "count is for generated data, and a file is read whole: remove one");
  if (file) {
    Status status = open_files(input, config, (const char *[]){file->text}, 1, pipes);
    if (status != OK && input->sources && !input->sources->facts.st_ino)
      setting_blame(file);
    return status;
  }
  if (!generate)
    return REFUSE_SECTION(config, "input",
                          "there is no input: name a file after the config, or "
                          "put file = or generate = in [input]");
  if (!count)
    return REFUSE(generate, "how many elements? Add a count, as count = 1M");
  Type type;
  TRY(input_configured_type(config, &type));
  input->generated = generate_words[generate->value.count];
  TRY(input_check_keys_for_generator(input, config));
  return generator_open(&input->parts, config, type, count->value.count);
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

Status input_open_sharing(Input **input, const Config *config, const char *const *paths,
                          size_t path_count, Source **pipes) {
  if (!(*input = calloc(1, sizeof **input)))
    return OUT_OF_MEMORY();
  (*input)->chunk_bytes = config_count(config, "input.chunk", 0);
  Status status = path_count ? open_files(*input, config, paths, path_count, pipes)
                             : open_configured(*input, config, pipes);
  if (status != OK) {
    input_close(*input);
    *input = NULL;
    return status;
  }
  input_select(*input, GPUPRIM_ALL_PARTS);
  return OK;
}

Status input_open(Input **input, const Config *config, const char *const *paths,
                  size_t path_count) {
  return input_open_sharing(input, config, paths, path_count, NULL);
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

// Gives the bytes to `content`, unless that is NULL.
static Status read_span(Span span, Text *content, uint64_t *total) {
  Reader *reader;
  *total = 0;
  Status status = reader_start(&reader, span, ring_for(span));
  for (const char *bytes = ""; status == OK && bytes; reader_release(reader)) {
    size_t size;
    status = reader_take(reader, &bytes, &size);
    *total += size;
    if (status == OK && content) {
      text_append(content, bytes, size);
      status = text_check(content);
    }
  }
  reader_stop(reader);
  return status;
}

static Status measure(Part *part) {
  uint64_t total;
  TRY(read_span((Span){part, 1, .count = UNKNOWN_COUNT}, NULL, &total));
  part->count = total / type_size(part->type);
  return OK;
}

Status input_load(const Input *input, uint64_t most, Text *elements) {
  Span span = input->chosen;
  uint64_t total;
  if (span.count != UNKNOWN_COUNT) {
    span.count = MIN(span.count, most);
    // What cannot fit is refused now, not once it has filled the memory.
    size_t bytes = MIN(span.count, SIZE_MAX / 8) * type_size(span.parts->type);
    if (!text_extend(elements, bytes))
      return FAIL(FAILED, "out of host memory for %zu bytes", bytes);
    elements->size -= bytes;
  }
  return read_span(span, elements, &total);
}

void input_recount(Input *input) {
  Input *own;
  for (unsigned i = 0; (own = input_stream(input, i)); i++)
    choose(own, own->chosen.parts, own->chosen.part_count);
}

Status input_measure(Input *input) {
  EACH_CHOSEN_OF_ALL(part, input) {
    if (part->count == UNKNOWN_COUNT)
      TRY(measure(part));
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
