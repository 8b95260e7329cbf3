#include "host/formats/format.h"

#include "host/config/names.h"
#include "runtime/files.h"

const char *const format_words[] = {"raw", "npy", "safetensors", "png", "text|csv|tsv|txt", NULL};
static FormatOpen *const openers[] = {raw_open, npy_open, safetensors_open, png_open, text_open};

// Taken as raw, these would give a result that looks right and is not.
static const char unread_extensions[] =
    "npz|gz|bz2|xz|zst|lz4|zip|tar|tgz|7z|jpg|jpeg|tif|tiff|gif|bmp|webp|heic|avif|dng|pgm|ppm|exr|"
    "h5|hdf5|nc|mat|fits|parquet|arrow|feather|pt|pth|ckpt|onnx|pkl|gguf|json|xls|xlsx|ods|wav|"
    "flac|mp3";

Status format_open(SegmentList *parts, Source *source, const Config *config) {
  const Setting *format = config_find(config, "input.format");
  if (format)
    return openers[format->value.count](parts, source, config);
  const char *extension = file_extension(source->name);
  for (size_t i = 0; i < LENGTH(openers); i++)
    if (name_is_among(extension, strlen(extension), format_words[i]))
      return openers[i](parts, source, config);
  if (name_is_among(extension, strlen(extension), unread_extensions))
    return FAIL(INVALID,
                "%s: .%s files are not read: convert it to .npy, or set input.format = raw to take "
                "its bytes as they are",
                source->name, extension);
  return raw_open(parts, source, config);
}
