// The keys of [input], and the parts that they and the paths name.
#include "host/io/array_column.h"
#include "host/io/formats/format.h"
#include "host/io/generator.h"
#include "host/io/input.h"
#include "host/io/input_keys.h"
#include "host/io/model.h"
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
                         bool names_column, Format *format) {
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
  else if (status == OK && names_column)
    status = part_set_name(&input->parts.items[first], name, strlen(name));
  config_destroy(own);
  free(file);
  input->is_picked = true;
  return status;
}

// With a result for each, t.csv:a and t.csv:b must not both be called t.csv.
static bool are_columns_apart(const char *const *paths, size_t count) {
  const char *first = NULL;
  for (size_t i = 0; i < count; i++) {
    size_t colon = path_member_colon(paths[i]);
    first = first || !colon ? first : paths[i] + colon;
    if (colon && strcmp(first, paths[i] + colon) != 0)
      return true;
  }
  return false;
}

static Status open_files(Input *input, const Config *config, const char *const *paths, size_t count,
                         Source **pipes) {
  unsigned formats = 0;
  bool names_columns = config_count(config, "input.columns", 0) && are_columns_apart(paths, count);
  for (size_t i = 0; i < count; i++) {
    Format format = FORMAT_SAFETENSORS;
    size_t colon = path_member_colon(paths[i]);
    TRY(colon ? add_member(input, config, paths[i], colon, names_columns, &format)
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
