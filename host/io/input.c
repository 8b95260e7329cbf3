#include "host/io/input.h"

#include "host/api.h"
#include "host/config/names.h"
#include "host/io/npy.h"
#include "host/primitives/primitive.h"
#include "runtime/files.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FORMAT_RAW, FORMAT_NPY };

static const Option options[] = {
    {"type", OPTION_WORD, "u8 i8 u16 i16 u32 i32 u64 i64 f16 bf16 f32 f64", .words = type_words},
    {"file", OPTION_PATH, "the file to read; - is stdin", .replaces = {"generate", "count"}},
    {"format", OPTION_WORD, "raw or npy; by default from the extension", true,
     .words = (const char *const[]){"raw", "npy", NULL}},
    {"offset", OPTION_COUNT, "bytes to skip in a raw file", .most = INT64_MAX},
    {"byte_order", OPTION_WORD, "little or big, for a raw file",
     .words = (const char *const[]){"little", "big", NULL}},
    {"generate", OPTION_WORD, "random, sequential or constant",
     .words = (const char *const[]){"random", "sequential", "constant", NULL},
     .replaces = {"file"}},
    {"count", OPTION_COUNT, "elements to generate", .most = (uint64_t)1 << 60},
    {"low", OPTION_NUMBER, .help = "the least value generated; default 0"},
    {"high", OPTION_NUMBER, .help = "generated values stay below this"},
    {"seed", OPTION_COUNT, .help = "for random data; default 0"},
    {"value", OPTION_NUMBER, .help = "for constant data"},
    {"chunk", OPTION_COUNT, "bytes held on the device at a time", true, .least = 1},
    {0},
};
const Section input_section = {.name = "input", options};

// Taken as raw, these would give a result that looks right and is not.
static const char unread_extensions[] =
    "npz|gz|bz2|xz|zst|lz4|zip|tar|7z|png|jpg|jpeg|tif|tiff|gif|bmp|webp|pgm|ppm|exr|h5|hdf5|nc|"
    "mat|fits|parquet|arrow|feather|pt|pth|pkl|gguf|safetensors|csv|tsv|txt|json|xls|xlsx|wav|flac|"
    "mp3";

Status input_configured_type(const Config *config, Type *type) {
  *type = (Type)config_count(config, "input.type", TYPE_COUNT);
  if (*type == TYPE_COUNT)
    return REFUSE_SECTION(config, "input",
                          "the element type is not known: add a line such as "
                          "type = u8 or type = f32 to [input]");
  return OK;
}

static Status open_raw(Segment *segment, const Config *config, bool stated) {
  const char *extension = file_extension(segment->name);
  NameSearch search = name_search(extension, strlen(extension));
  if (!stated && name_offer(&search, unread_extensions))
    return FAIL(INVALID,
                "%s: .%s files are not read: convert it to .npy, or set input.format = raw to take "
                "its bytes as they are",
                segment->name, extension);
  TRY(input_configured_type(config, &segment->type));
  segment->big_endian = config_count(config, "input.byte_order", 0);
  segment->count = UNKNOWN_COUNT;
  segment->guessed_raw = !stated;
  return segment_take_header(segment, NULL, config_count(config, "input.offset", 0),
                             "the bytes that input.offset skips");
}

static Status add_file(Input *input, const Config *config, const char *path) {
  Segment *segment = &input->segments[input->segment_count++];
  TRY(segment_open(segment, path));
  const Setting *format = config_find(config, "input.format");
  bool is_npy =
      format ? format->value.count == FORMAT_NPY : !strcasecmp(file_extension(path), "npy");
  TRY(is_npy ? npy_open(segment) : open_raw(segment, config, format));
  TRY(segment_settle(segment));

  const Segment *first = input->segments;
  if (segment->type != first->type)
    return FAIL(INVALID, "%s holds %s but %s holds %s: inputs run together must have one type",
                segment->name, type_name(segment->type), first->name, type_name(first->type));
  input->type = segment->type;
  if (segment->count == UNKNOWN_COUNT || segment->is_stream ||
      __builtin_add_overflow(input->count, segment->count, &input->count))
    input->count = UNKNOWN_COUNT;
  return OK;
}

static Status open_files(Input *input, const Config *config, const char *const *paths,
                         size_t count) {
  if (!(input->segments = calloc(count, sizeof *input->segments)))
    return OUT_OF_MEMORY();
  for (size_t i = 0; i < count; i++) {
    REQUIRE(paths[i]);
    TRY(add_file(input, config, paths[i]));
  }
  return OK;
}

static Status open_configured(Input *input, const Config *config) {
  const Setting *file = config_find(config, "input.file");
  const Setting *generate = config_find(config, "input.generate");
  const Setting *count = config_find(config, "input.count");
  if (file && count)
    return REFUSE(count, "count is for generated data, and a file is read whole: remove one");
  if (file) {
    Status status = open_files(input, config, (const char *[]){file->text}, 1);
    if (status != OK && input->segment_count && input->segments->descriptor < 0)
      setting_blame(file);
    return status;
  }
  if (!generate)
    return REFUSE_SECTION(config, "input",
                          "there is no input: name a file after the config, or "
                          "put file = or generate = in [input]");
  if (!count)
    return REFUSE(generate, "how many elements? Add a count, as count = 1M");
  input->count = count->value.count;
  TRY(input_configured_type(config, &input->type));
  return recipe_from_config(config, input->type, &input->recipe);
}

// A primitive that makes its own points gets an empty input.
static Status open_any(Input *input, const Config *config, const char *const *paths, size_t count) {
  const Setting *heading = config_primitive(config);
  if (!heading || !primitive_of(heading->section)->run)
    return count ? open_files(input, config, paths, count) : open_configured(input, config);
  if (count)
    return FAIL(INVALID, "[%s] reads no input: to write a file, use -o", heading->section->name);
  for (const Setting *each = config->settings; each; each = each->next)
    if (each->section == &input_section && each->option && strcmp(each->key, "chunk") != 0)
      return REFUSE(each, "[%s] reads no input, and has its own points and type",
                    heading->section->name);
  return OK;
}

Status gpuprim_input_open(Input **input, const Config *config, const char *const *paths,
                          size_t path_count) {
  REQUIRE(input);
  *input = NULL;
  REQUIRE(config);
  if (path_count)
    REQUIRE(paths);
  Input *opened = calloc(1, sizeof *opened);
  if (!opened)
    return OUT_OF_MEMORY();
  opened->chunk_bytes = config_count(config, "input.chunk", 0);
  Status status = open_any(opened, config, paths, path_count);
  if (status == OK)
    *input = opened;
  else
    gpuprim_input_close(opened);
  return status;
}

Status input_read(Input *input, void *elements, uint64_t capacity, uint64_t *got) {
  *got = 0;
  if (!input->segments) {
    *got = MIN(capacity, input->count - input->done);
    recipe_generate(&input->recipe, input->type, input->done, *got, elements);
  }
  while (*got < capacity && input->segments && input->current < input->segment_count) {
    Segment *segment = &input->segments[input->current];
    uint64_t step;
    TRY(segment_read(segment, (char *)elements + *got * type_size(input->type), capacity - *got,
                     &step));
    *got += step;
    input->current += segment->ended;
  }
  input->done += *got;
  return OK;
}

Status input_check_order(const Input *input) {
  for (size_t i = 0; i < input->segment_count; i++)
    if (input->segments[i].fortran_order)
      return FAIL(INVALID,
                  "%s: it is in Fortran order, and positions and channels need C order: save "
                  "numpy.ascontiguousarray of it",
                  input->segments[i].name);
  return OK;
}

Status input_check_rereadable(const Input *input) {
  for (size_t i = 0; i < input->segment_count; i++)
    TRY(segment_check_rereadable(&input->segments[i]));
  return OK;
}

Status input_rewind(Input *input) {
  input->current = input->done = 0;
  for (size_t i = 0; i < input->segment_count; i++)
    TRY(segment_rewind(&input->segments[i]));
  return OK;
}

void gpuprim_input_close(Input *input) {
  if (!input)
    return;
  for (size_t i = 0; i < input->segment_count; i++)
    segment_close(&input->segments[i]);
  free(input->segments);
  free(input);
}
