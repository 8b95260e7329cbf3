#include "host/io/formats/format.h"

#include "host/base/names.h"
#include "host/io/formats/signature.h"
#include "runtime/files.h"

const char *const format_words[] = {"raw", "npy", "safetensors", "png", "text|csv|tsv|txt", NULL};
static FormatOpen *const openers[] = {raw_open, npy_open, safetensors_open, png_open, text_open};

// Taken as raw, these would give a result that looks right and is not.
static const char unread_extensions[] =
    "npz|gz|bz2|xz|zst|lz4|zip|tar|tgz|7z|jpg|jpeg|tif|tiff|gif|bmp|webp|heic|avif|dng|pgm|ppm|exr|"
    "h5|hdf5|nc|mat|fits|parquet|arrow|feather|pt|pth|ckpt|onnx|pkl|gguf|json|xls|xlsx|ods|wav|"
    "flac|mp3";

Format format_of_key(const char *key) {
  static const char *const keys[FORMAT_COUNT] = {
      "offset|byte_order", "", "tensor", "",
      "column|separator|decimal|header_line|comments|totals|integers"};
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
  bool is_other =
      signature && !(signature->format && !strcmp(signature->format, format_words[format]));
  if (format == FORMAT_TEXT && is_other && !lead_is_text(&lead))
    return refuse_as(signature, source);
  Status status = openers[format](parts, source, config);
  return status == INVALID && is_other ? refuse_as(signature, source) : status;
}

static Status format_of_name(const Source *source, Format *format) {
  const char *extension = file_extension(source->name);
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

Status format_choose(Source *source, const Config *config, Format *format) {
  *format = (Format)config_count(config, "input.format", FORMAT_COUNT);
  if (*format == FORMAT_COUNT)
    TRY(format_of_name(source, format));
  return *format == FORMAT_COUNT ? choose_by_content(source, config, format) : OK;
}

Status format_open(PartList *parts, Source *source, const Config *config, Format *format) {
  *format = (Format)config_count(config, "input.format", FORMAT_COUNT);
  if (*format != FORMAT_COUNT)
    return openers[*format](parts, source, config);
  TRY(format_of_name(source, format));
  if (*format != FORMAT_COUNT)
    return open_as_named(parts, source, config, *format);
  TRY(choose_by_content(source, config, format));
  Status status = openers[*format](parts, source, config);
  if (status == INVALID && *format == FORMAT_TEXT)
    error_format("%s (it looks like text; input.format = raw takes its bytes as they are)",
                 error_message());
  return status;
}
