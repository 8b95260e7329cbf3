#include "host/io/formats/tiff_page.h"

#include <stdio.h>
#include <stdlib.h>

static ssize_t on_read(void *context, void *bytes, ssize_t size) {
  return handle_read(context, bytes, (size_t)size);
}

static ssize_t on_write(void *context, void *bytes, ssize_t size) {
  (void)context, (void)bytes, (void)size;
  return -1;
}

static uint64_t on_size(void *context) { return ((Handle *)context)->source->size; }

static uint64_t on_seek(void *context, uint64_t offset, int whence) {
  Handle *handle = context;
  return handle->at = offset + (whence == SEEK_CUR   ? handle->at
                                : whence == SEEK_END ? on_size(handle)
                                                     : 0);
}

static int on_close(void *context) {
  (void)context;
  return 0;
}

// Whether a complaint matters is told by what the call returns.
__attribute__((format(printf, 4, 0))) static int
on_complaint(Tiff *tiff, void *context, const char *module, const char *format, va_list arguments) {
  (void)tiff, (void)module;
  TiffFile *file = context;
  vsnprintf(file->complaint, sizeof file->complaint, format, arguments);
  return 1;
}

Status tiff_failure(const TiffFile *file) {
  TRY(file->handle.status);
  return FAIL(INVALID, "%s: %s%s%s", file->handle.source->name,
              file->handle.hit_end ? "cut short" : "damaged, or no TIFF",
              *file->complaint ? ": " : "", file->complaint);
}

static void close_file(Handle *handle) {
  if (((TiffFile *)handle)->tiff)
    libtiff.TIFFClose(((TiffFile *)handle)->tiff);
  free(handle);
}

Status tiff_take(Cursor *cursor, TiffFile **taken) {
  if ((*taken = handle_take(cursor)))
    return OK;
  TiffFile *file = *taken = malloc(sizeof *file);
  if (!file)
    return OUT_OF_MEMORY();
  *file = (TiffFile){.handle = {cursor->source, close_file, .cursor = cursor}};
  TiffOptions *options = libtiff.TIFFOpenOptionsAlloc();
  if (!options)
    return OUT_OF_MEMORY();
  libtiff.TIFFOpenOptionsSetErrorHandlerExtR(options, on_complaint, file);
  libtiff.TIFFOpenOptionsSetWarningHandlerExtR(options, on_complaint, file);
  // Read it, without a memory map, and leave its strips as they are.
  file->tiff = libtiff.TIFFClientOpenExt("the file", "rmc", file, on_read, on_write, on_seek,
                                         on_close, on_size, NULL, NULL, options);
  libtiff.TIFFOpenOptionsFree(options);
  return file->tiff ? OK : tiff_failure(file);
}

Type tiff_type(PageKind kind) {
  bool is_unsigned = kind.format == TIFF_UNSIGNED || kind.format == TIFF_UNTYPED;
  if (is_unsigned && kind.bits && kind.bits <= 16)
    return kind.bits <= 8 ? U8 : U16;
  for (Type type = 0; type <= F64; type++) {
    TypeKind own = type_traits[type].kind;
    if (8 * type_size(type) == kind.bits &&
        (own == UNSIGNED_TYPE ? is_unsigned
                              : kind.format == (own == SIGNED_TYPE ? TIFF_SIGNED : TIFF_REAL)))
      return type;
  }
  return TYPE_COUNT;
}

static uint16_t short_field(Tiff *tiff, uint32_t tag) {
  uint16_t value = 0;
  libtiff.TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

static uint32_t long_field(Tiff *tiff, uint32_t tag) {
  uint32_t value = 0;
  libtiff.TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

static Status check_readable(const TiffFile *file) {
  const Page *page = &file->page;
  const char *name = file->handle.source->name;
  if (tiff_type(page->kind) == TYPE_COUNT)
    return FAIL(INVALID,
                "%s: samples of %u bits in format %u are not read: save them as integers or reals "
                "of 8, 16, 32 or 64 bits",
                name, page->kind.bits, page->kind.format);
  if (!libtiff.TIFFIsCODECConfigured(page->compression))
    return FAIL(INVALID, "%s: this libtiff lacks compression %u: save it with Deflate or LZW", name,
                page->compression);
  if (long_field(file->tiff, TAG_DEPTH) > 1)
    return FAIL(INVALID, "%s: a page that is a volume is not read: save a page for each slice",
                name);
  if (page->row_bytes != (page->is_tiled ? libtiff.TIFFVTileSize64(file->tiff, 1)
                                         : libtiff.TIFFScanlineSize64(file->tiff)))
    return FAIL(INVALID, "%s: subsampled colours are not read: save it as RGB", name);
  return OK;
}

Status tiff_describe_page(TiffFile *file) {
  Tiff *tiff = file->tiff;
  Page *page = &file->page;
  PageKind kind = {long_field(tiff, TAG_WIDTH), long_field(tiff, TAG_HEIGHT),
                   short_field(tiff, TAG_SAMPLES), short_field(tiff, TAG_BITS),
                   short_field(tiff, TAG_SAMPLE_FORMAT)};
  *page = (Page){libtiff.TIFFCurrentDirOffset(tiff),
                 kind,
                 short_field(tiff, TAG_COMPRESSION),
                 short_field(tiff, TAG_PLANAR) == TIFF_SEPARATE_PLANES ? kind.samples : 1,
                 .is_tiled = libtiff.TIFFIsTiled(tiff),
                 .has_high_bit_first = short_field(tiff, TAG_FILL_ORDER) == TIFF_HIGH_BIT_FIRST,
                 .is_preview = long_field(tiff, TAG_SUBFILE_TYPE) & (TIFF_REDUCED | TIFF_MASK)};
  page->block_width = page->is_tiled ? long_field(tiff, TAG_TILE_WIDTH) : kind.width;
  page->block_height = page->is_tiled ? long_field(tiff, TAG_TILE_HEIGHT)
                                      : MIN(long_field(tiff, TAG_ROWS_PER_STRIP), kind.height);
  // libtiff takes a tag or a link that the file's end has cut off for one that is not there.
  if (file->handle.hit_end || file->handle.status != OK || !kind.width || !kind.height ||
      !kind.samples || !page->block_width || !page->block_height)
    return tiff_failure(file);
  page->blocks_across = (kind.width - 1) / page->block_width + 1;
  page->blocks_down = (kind.height - 1) / page->block_height + 1;
  page->row_bytes =
      ((uint64_t)page->block_width * (kind.samples / page->planes) * kind.bits + 7) / 8;
  if (page->compression == TIFF_JPEG && short_field(tiff, TAG_PHOTOMETRIC) == TIFF_YCBCR &&
      libtiff.TIFFIsCODECConfigured(TIFF_JPEG) &&
      !libtiff.TIFFSetField(tiff, TAG_JPEG_COLOUR_MODE, TIFF_JPEG_AS_RGB))
    return tiff_failure(file);
  return check_readable(file);
}

Status tiff_turn_to(TiffFile *file, uint64_t directory) {
  if (file->page.directory == directory)
    return OK;
  return libtiff.TIFFSetSubDirectory(file->tiff, directory) ? tiff_describe_page(file)
                                                            : tiff_failure(file);
}
