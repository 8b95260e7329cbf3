// PNG: the stored samples, a row at a time. Only a palette is resolved; no gamma is applied.
#include "host/io/formats/format.h"

#include <inttypes.h>
#include <png.h>
#include <stdlib.h>

enum { SIGNATURE_BYTES = 8, PASSES = 7, WIDEST = 1 << 24 };
#define LARGEST_INTERLACED ((uint64_t)1 << 31) // bytes; such an image is held whole

typedef struct {
  Cursor *cursor;
  uint64_t at;
  Status status; // why libpng was left by longjmp
  png_structp png;
  png_infop info;
  bool is_animated; // frames follow the image

  uint32_t width, height;
  unsigned channels;
  Type type;
  size_t stored_bytes; // of a pixel as libpng gives it
  int palette_size;    // 0 if there is none
  uint8_t palette[256][4];
  uint8_t *row, *colours;
  Text passes[PASSES];
} Image;

static void on_error(png_structp png, png_const_charp message) {
  Image *image = png_get_error_ptr(png);
  if (image->status == OK)
    image->status = FAIL(INVALID, "%s: the PNG is damaged before byte %" PRIu64 ": %s",
                         image->cursor->source->name, image->at, message);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
  (void)png;
  (void)message;
}

static void on_read(png_structp png, png_bytep bytes, size_t size) {
  Image *image = png_get_io_ptr(png);
  image->status = cursor_read_all(image->cursor, image->at, bytes, size, "a PNG chunk");
  image->at += size;
  if (image->status != OK)
    png_error(png, "");
  // A chunk's header is its length, then its name.
  image->is_animated |=
      png_get_io_state(png) & PNG_IO_CHUNK_HDR && size == 8 && memcmp(bytes + 4, "fdAT", 4) == 0;
}

static void read_palette(Image *image) {
  png_colorp colours = NULL;
  png_bytep alphas = NULL;
  int alpha_count = 0;
  png_get_PLTE(image->png, image->info, &colours, &image->palette_size);
  png_get_tRNS(image->png, image->info, &alphas, &alpha_count, NULL);
  for (int i = 0; i < image->palette_size; i++)
    memcpy(image->palette[i],
           (uint8_t[]){colours[i].red, colours[i].green, colours[i].blue,
                       i < alpha_count ? alphas[i] : UINT8_MAX},
           sizeof *image->palette);
  image->channels = alpha_count ? 4 : 3;
}

static bool is_interlaced(const Image *image) {
  return png_get_interlace_type(image->png, image->info) != PNG_INTERLACE_NONE;
}

static Status read_header(Image *image) {
  png_structp png = image->png;
  const Source *source = image->cursor->source;
  png_byte signature[SIGNATURE_BYTES];
  TRY(cursor_read_all(image->cursor, 0, signature, sizeof signature, "the PNG signature"));
  if (png_sig_cmp(signature, 0, sizeof signature))
    return FAIL(INVALID, "%s: not a PNG file: it does not begin with the PNG signature",
                source->name);
  png_set_read_fn(png, image, on_read);
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); // all but what samples need
  png_read_info(png, image->info);
  image->width = png_get_image_width(png, image->info);
  image->height = png_get_image_height(png, image->info);
  image->channels = png_get_channels(png, image->info);
  image->type = png_get_bit_depth(png, image->info) == 16 ? U16 : U8;
  image->stored_bytes = image->channels * type_size(image->type);
  if (png_get_color_type(png, image->info) == PNG_COLOR_TYPE_PALETTE)
    read_palette(image);
  if (png_get_rowbytes(png, image->info) * (uint64_t)image->height / DEFLATE_BEST_RATIO >
      source_most_bytes(source))
    return FAIL(INVALID,
                "%s: cut short or damaged: its header claims %u x %u pixels, which its %" PRIu64
                " bytes cannot hold",
                source->name, image->width, image->height, source_file_size(source));
  if (image->width > WIDEST)
    return FAIL(INVALID, "%s: it is %u pixels wide; the limit is %d", source->name, image->width,
                WIDEST);
  if (is_interlaced(image) &&
      (uint64_t)image->width * image->height * image->stored_bytes > LARGEST_INTERLACED)
    return FAIL(
        INVALID,
        "%s: the limit for an interlaced image is 2 GiB of samples: save it without interlacing",
        source->name);
  return OK;
}

static uint64_t sample_count(const Image *image) {
  return (uint64_t)image->width * image->height * image->channels;
}

static Status put_row(Image *image, uint32_t y, Sink *sink) {
  if (!image->palette_size)
    return sink_put(sink, image->row, image->width * image->stored_bytes);
  for (size_t x = 0; x < image->width; x++) {
    if (image->row[x] >= image->palette_size)
      return FAIL(INVALID, "%s: the pixel at %zu, %u has colour %u, but the palette has %d",
                  image->cursor->source->name, x, y, image->row[x], image->palette_size);
    memcpy(image->colours + x * image->channels, image->palette[image->row[x]],
           sizeof *image->palette);
  }
  return sink_put(sink, image->colours, (size_t)image->width * image->channels);
}

// The passes grow as they are decoded, so a header's claim alone allocates nothing.
static Status read_passes(Image *image) {
  for (unsigned pass = 0; pass < PASSES; pass++) {
    size_t bytes = PNG_PASS_COLS(image->width, pass) * image->stored_bytes;
    for (uint32_t y = 0; bytes && y < PNG_PASS_ROWS(image->height, pass); y++) {
      png_read_row(image->png, image->row, NULL);
      text_append(&image->passes[pass], image->row, bytes);
      TRY(text_check(&image->passes[pass]));
    }
  }
  return OK;
}

static void weave_row(Image *image, uint32_t y) {
  size_t size = image->stored_bytes;
  for (unsigned pass = 0; pass < PASSES; pass++) {
    size_t columns = PNG_ROW_IN_INTERLACE_PASS(y, pass) ? PNG_PASS_COLS(image->width, pass) : 0;
    size_t first = (y >> PNG_PASS_ROW_SHIFT(pass)) * columns;
    for (size_t x = 0; x < columns; x++)
      memcpy(image->row + PNG_COL_FROM_PASS_COL(x, pass) * size,
             image->passes[pass].data + (first + x) * size, size);
  }
}

static Status warn_of_the_rest(const Image *image) {
  Source *source = image->cursor->source;
  png_byte next[SIGNATURE_BYTES];
  size_t got;
  TRY(cursor_read(image->cursor, image->at, next, sizeof next, &got));
  if (image->is_animated)
    warn(&source->warnings,
         "%s: it is animated, and only its first image is read: save each frame "
         "as a file of its own",
         source->name);
  if (got == sizeof next && !png_sig_cmp(next, 0, sizeof next))
    warn(&source->warnings,
         "%s: another image begins at byte %" PRIu64 ", and only the first is "
         "read: save each as a file of its own",
         source->name, image->at);
  else if (got)
    warn(&source->warnings, "%s: the image ends at byte %" PRIu64 ", and what follows is not read",
         source->name, image->at);
  return OK;
}

static Status read_samples(Image *image, const Part *part, Sink *sink) {
  if (image->type != part->type || sample_count(image) != part->count)
    return FAIL(INVALID, "%s: it changed while being read", part_name(part));
  png_set_packing(image->png); // a byte for each sample of 1, 2 or 4 bits, not scaled
  png_set_swap(image->png);
  png_read_update_info(image->png, image->info);
  image->row = calloc(image->width, image->stored_bytes);
  image->colours = calloc(image->palette_size ? image->width : 1, sizeof *image->palette);
  if (!image->row || !image->colours)
    return OUT_OF_MEMORY();
  bool interlaced = is_interlaced(image);
  if (interlaced)
    TRY(read_passes(image));
  for (uint32_t y = 0; y < image->height; y++) {
    if (interlaced)
      weave_row(image, y);
    else
      png_read_row(image->png, image->row, NULL);
    TRY(put_row(image, y, sink));
  }
  png_read_end(image->png, NULL);
  return warn_of_the_rest(image);
}

static Status read_guarded(Image *image, const Part *part, Sink *sink) {
  if (setjmp(png_jmpbuf(image->png)))
    return image->status;
  TRY(read_header(image));
  return sink ? read_samples(image, part, sink) : OK;
}

// Without a sink, only the header is read.
static Status read_image(Image *image, const Part *part, Sink *sink) {
  image->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, image, on_error, on_warning);
  image->info = png_create_info_struct(image->png);
  Status status = image->info ? read_guarded(image, part, sink) : OUT_OF_MEMORY();
  png_destroy_read_struct(&image->png, &image->info, NULL);
  for (size_t pass = 0; pass < PASSES; pass++)
    text_free(&image->passes[pass]);
  free(image->row);
  free(image->colours);
  return status;
}

static Status decode(const Part *part, Cursor *cursor, Sink *sink) {
  return read_image(&(Image){.cursor = cursor}, part, sink);
}

Status png_open(PartList *parts, Source *source, const Config *config) {
  (void)config;
  Image image = {.cursor = &(Cursor){.source = source}};
  TRY(read_image(&image, NULL, NULL));
  Part part = {source, decode, .type = image.type, .count = sample_count(&image),
               .channels = image.channels};
  TRY(part_set_shape(&part, &(Shape){image.channels > 1 ? 3 : 2,
                                     .lengths = {image.height, image.width, image.channels}}));
  return part_add(parts, part);
}
