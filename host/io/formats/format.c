#include "host/io/formats/format.h"

#include "host/base/names.h"
#include "host/io/formats/signature.h"
#include "runtime/files.h"

#include <stdio.h>

const char *const format_words[] = {"raw",
                                    "npy",
                                    "safetensors",
                                    "png",
                                    "text|csv|tsv|txt",
                                    "npz",
                                    "tiff|tif",
                                    "hdf5|h5|he5|nxs|cxi|h5ad",
                                    NULL};
static FormatOpen *const openers[] = {raw_open,  npy_open, safetensors_open, png_open,
                                      text_open, npz_open, tiff_open,        hdf5_open};

const char *const compression_words[] = {"none", "gzip|gz", "zstd|zst", NULL};
static const Codec *const codecs[] = {NULL, &gzip_codec, &zstd_codec};

// Taken as raw, these would give a result that looks right and is not.
static const char unread_extensions[] =
    "gz|bz2|xz|zst|lz4|zip|tar|tgz|7z|jpg|jpeg|gif|bmp|webp|heic|avif|dng|pgm|ppm|exr|nc|mat|fits|"
    "parquet|arrow|feather|pt|pth|ckpt|onnx|pkl|gguf|json|xls|xlsx|ods|wav|flac|mp3";

Format format_of_key(const char *key) {
  static const char *const keys[FORMAT_COUNT] = {
      "offset|byte_order",
      "",
      "tensor",
      "",
      "column|cells|separator|decimal|header_line|comments|totals|integers|encoding",
      "",
      "",
      ""};
  Format format = 0;
  while (format < FORMAT_COUNT && !name_is_among(key, strlen(key), keys[format]))
    format++;
  return format;
}

static Status read_lead(Source *source, Lead *lead) {
  *lead = (Lead){0};
  return cursor_read(&(Cursor){.source = source}, 0, lead->bytes, sizeof lead->bytes, &lead->size);
}

static Status refuse_as(const Signature *signature, const Source *source) {
  return FAIL(INVALID, "%s: it is %s: %s, or set input.format = raw to take its bytes as they are",
              source->name, signature->name, signature->way_out);
}

static bool has_text_key(const Config *config) {
  for (const Setting *each = config->settings; each; each = each->next)
    if (each->option && strcmp(each->section->name, "input") == 0 &&
        format_of_key(each->key) == FORMAT_TEXT)
      return true;
  return false;
}

// For a name that says nothing. An offset shows that the user knows of a header.
static Status choose_by_content(Source *source, const Config *config, Format *format) {
  Lead lead;
  *format = FORMAT_RAW;
  if (config_count(config, "input.offset", 0))
    return OK;
  if (config_find(config, "input.encoding")) {
    *format = FORMAT_TEXT;
    return OK;
  }
  TRY(read_lead(source, &lead));
  const Signature *signature = signature_find(&lead);
  if (signature)
    return refuse_as(signature, source);
  // The bytes of a text are a fair thing to ask about; its letters as f32 are not.
  const Setting *type = config_find(config, "input.type");
  bool wants_bytes = type && type_size((Type)type->value.count) == 1;
  if (has_text_key(config) && lead_is_text(&lead)) {
    *format = FORMAT_TEXT;
  } else if (type && !wants_bytes && lead_is_one_number(&lead)) {
    return FAIL(INVALID, "%s: '%.*s' may be a number or raw bytes: set input.format = text or raw",
                source->name, (int)lead.size, lead.bytes);
  } else if (lead_is_table(&lead) || lead_is_one_number(&lead)) {
    *format = wants_bytes ? FORMAT_RAW : FORMAT_TEXT;
    warn(&source->warnings, "%s: it looks like text, %s: input.format = text or raw settles it",
         source->name, *format == FORMAT_RAW ? "but its bytes are read" : "and is read as that");
  }
  return OK;
}

// A name can mislead. A format with a header finds that out itself; the signature then says more.
static Status open_as_named(PartList *parts, Source *source, const Config *config, Format format) {
  Lead lead;
  TRY(read_lead(source, &lead));
  const Signature *signature = signature_find(&lead);
  bool is_other = signature &&
                  !(signature->format && name_is_among(signature->format, strlen(signature->format),
                                                       format_words[format]));
  if (format == FORMAT_TEXT && is_other && !lead_is_text(&lead))
    return refuse_as(signature, source);
  Status status = openers[format](parts, source, config);
  return status == INVALID && is_other ? refuse_as(signature, source) : status;
}

static Status format_of_extension(const Source *source, const char *extension, Format *format) {
  for (*format = FORMAT_NPY; *format < FORMAT_COUNT; ++*format)
    if (name_is_among(extension, strlen(extension), format_words[*format]))
      return OK;
  if (name_is_among(extension, strlen(extension), unread_extensions))
    return FAIL(INVALID,
                "%s: .%s files are not read: convert it to .npy, or set input.format = raw to take "
                "its bytes as they are",
                source->name, extension);
  return OK;
}

// Takes the suffix of a compressed file off `name`.
static Status unpack(Source *source, const Config *config, char *name) {
  const char *suffix = file_extension(name);
  size_t named = LENGTH(codecs) - 1;
  while (named && !name_is_among(suffix, strlen(suffix), compression_words[named]))
    named--;
  if (named)
    name[suffix - name - 1] = '\0';
  bool is_raw = config_count(config, "input.format", FORMAT_COUNT) == FORMAT_RAW;
  const Codec *codec = codecs[config_count(config, "input.compression", is_raw ? 0 : named)];
  return codec ? source_decode(source, codec, NULL) : OK;
}

// The libraries of these formats jump about in a file.
static Status hold_if_needed(Source *source, const Config *config, Format format) {
  uint64_t chunk_bytes = config_count(config, "input.chunk", FILE_CHUNK_BYTES), room = chunk_bytes;
  if (format < FORMAT_NPZ || !source_is_stream(source))
    return OK;
  TRY(source_hold(source, &room));
  return source_is_stream(source)
             ? FAIL(INVALID,
                    "%s: this format does not stream, and there are over %s bytes to hold: save it "
                    "as a plain file, or raise input.chunk",
                    source->name, numeral_of_whole(chunk_bytes).text)
             : OK;
}

typedef enum { BY_CONFIG, BY_NAME, BY_CONTENT } Choice;

static Status choose(Source *source, const Config *config, Format *format, Choice *choice) {
  char name[PATH_MAX];
  snprintf(name, sizeof name, "%s", source->path);
  TRY(unpack(source, config, name));
  *format = (Format)config_count(config, "input.format", FORMAT_COUNT);
  *choice = *format == FORMAT_COUNT ? BY_NAME : BY_CONFIG;
  if (*format == FORMAT_COUNT)
    TRY(format_of_extension(source, file_extension(name), format));
  if (*format == FORMAT_COUNT) {
    *choice = BY_CONTENT;
    TRY(choose_by_content(source, config, format));
  }
  const Setting *encoding = config_find(config, "input.encoding");
  return *format == FORMAT_TEXT && encoding ? source_decode(source, &encoding_codec, encoding->text)
                                            : hold_if_needed(source, config, *format);
}

Status format_choose(Source *source, const Config *config, Format *format) {
  return choose(source, config, format, &(Choice){0});
}

Status format_open(PartList *parts, Source *source, const Config *config, Format *format) {
  Choice choice;
  TRY(choose(source, config, format, &choice));
  if (choice == BY_NAME)
    return open_as_named(parts, source, config, *format);
  Status status = openers[*format](parts, source, config);
  if (status == INVALID && *format == FORMAT_TEXT && choice == BY_CONTENT)
    error_format("%s (it looks like text; input.format = raw takes its bytes as they are)",
                 error_message());
  return status;
}
