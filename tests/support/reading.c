#include "tests/support/reading.h"

#include "host/io/reader.h"

#include <png.h>

static void close_input(void *input) { gpuprim_input_close(input); }

Input *keep_input(Input *input) { return keep(input, close_input); }

Input *opened(const char *settings) {
  Input *input;
  assert_ok(gpuprim_input_open(&input, config_of(settings), NULL, 0));
  return keep_input(input);
}

Status read_span(Span span, Text *bytes) {
  Reader *reader;
  Status status = reader_start(&reader, span, ring_for(span));
  for (const char *piece = ""; status == OK && piece; reader_release(reader)) {
    size_t size;
    status = reader_take(reader, &piece, &size);
    text_append(bytes, size ? piece : "", size);
  }
  reader_stop(reader);
  text_append(bytes, "", 0);
  keep(bytes->data, free);
  return status;
}

Status list_values(const Input *input, char **listed) {
  Type type;
  Text bytes = {0}, list = {0};
  *listed = "";
  TRY(input_type(input, &type));
  TRY(read_span(input->chosen, &bytes));
  for (size_t i = 0; i < bytes.size / type_size(type); i++) {
    Scalar value = scalar_at(type, bytes.data, i);
    Numeral numeral =
        type_is_real(type) ? numeral_of_real(value.real) : numeral_of_whole(value.whole);
    text_printf(&list, "%s%s", i ? " " : "", numeral.text);
  }
  if (list.data)
    *listed = keep(list.data, free);
  return OK;
}

const char *values_of(const char *settings) {
  char *listed;
  assert_ok(list_values(opened(settings), &listed));
  return listed;
}

const char *warnings_of(const char *settings) {
  const Input *input = opened(settings);
  Strings files = {0};
  Warnings warnings = {0};
  assert_ok(list_values(input, &(char *){0}));
  assert_ok(input_describe(input, &files, &warnings));
  const char *lines = format("%s", text_string(&warnings.lines));
  strings_free(&files);
  warnings_free(&warnings);
  return lines;
}

Status open_and_read(const char *settings) {
  Input *input;
  char *listed;
  TRY(gpuprim_input_open(&input, config_of(settings), NULL, 0));
  return list_values(keep_input(input), &listed);
}

static void close_pipe(void *pipe) { pclose(pipe); }

const char *piped(const char *path) {
  return format("/dev/fd/%d", fileno(keep(popen(format("cat %s", path), "re"), close_pipe)));
}

void write_safetensors(const char *path, const char *header, const void *bytes, size_t size) {
  uint64_t length = strlen(header);
  Text file = {0};
  text_append(&file, &length, sizeof length);
  text_append(&file, header, length);
  text_append(&file, bytes, size);
  write_bytes(path, keep(file.data, free), file.size);
}

void write_checkpoint(const char *path) {
  write_safetensors(path,
                    "{\"w\": {\"dtype\": \"F32\", \"shape\": [1, 2], \"data_offsets\": [1, 9]},"
                    "\"__metadata__\": {\"format\": \"pt\"},"
                    "\"scale\": {\"dtype\": \"F8_E8M0\", \"shape\": [], \"data_offsets\": [0, 1]},"
                    "\"<&\\\"\\u001b\\u00e9\": {\"dtype\": \"BF16\", \"shape\": [2], "
                    "\"data_offsets\": [9, 13]},"
                    "\"none\": {\"dtype\": \"F32\", \"shape\": [0, 9], \"data_offsets\": [13, 13]},"
                    "\"b\": {\"dtype\": \"F32\", \"shape\": [], \"data_offsets\": [13, 17]}}  ",
                    "?"
                    "\0\0\x80\x3f\0\0\x40\x40" // 1, 3
                    "\0\xc0\xc0\x7f"           // -2, NaN
                    "\0\0\0\x3f",              // 0.5
                    17);
}

static void set_palette(png_structp png, png_infop info, int alpha_count) {
  png_color colours[4];
  png_byte alphas[LENGTH(colours)];
  for (size_t i = 0; i < LENGTH(colours); i++) {
    colours[i] = (png_color){i, 10 + i, 20 + i};
    alphas[i] = 100 + i;
  }
  png_set_PLTE(png, info, colours, LENGTH(colours));
  png_set_check_for_invalid_index(png, 0);
  if (alpha_count)
    png_set_tRNS(png, info, alphas, alpha_count, NULL);
}

void write_png(const char *path, PngShape shape, const uint16_t *samples) {
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, file);
  png_set_IHDR(png, info, shape.width, shape.height, shape.depth, shape.colour_type,
               shape.interlaced, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_gAMA(png, info, 0.3);
  if (shape.colour_type == PNG_COLOR_TYPE_PALETTE)
    set_palette(png, info, shape.alpha_count);
  png_write_info(png, info);
  png_set_packing(png);
  png_set_swap(png);
  size_t length = (size_t)shape.width * png_get_channels(png, info);
  void *row = allocate(length * sizeof *samples);
  for (int pass = png_set_interlace_handling(png); pass; pass--)
    for (size_t y = 0; y < shape.height; y++) {
      for (size_t i = 0; i < length; i++)
        set_bits_at(shape.depth == 16 ? U16 : U8, row, i, samples[y * length + i]);
      png_write_row(png, row);
    }
  png_write_end(png, info);
  png_destroy_write_struct(&png, &info);
  assert_int_equal(fclose(file), 0);
}
