// A TIFF file under libtiff, and the page that it stands at.
#ifndef GPUPRIM_HOST_IO_FORMATS_TIFF_PAGE_H
#define GPUPRIM_HOST_IO_FORMATS_TIFF_PAGE_H

#include "host/io/handles.h"
#include "host/io/libraries/libtiff.h"
#include "host/io/part.h"

// Pages that agree in this make a stack.
typedef struct {
  uint32_t width, height;
  uint16_t samples, bits, format;
} PageKind;

// A block is a strip or a tile, of all samples or of one plane. A band is the blocks that have the
// same rows.
typedef struct {
  uint64_t directory;
  PageKind kind;
  uint16_t compression, planes;
  bool is_tiled, has_high_bit_first;
  bool is_preview; // a thumbnail, a level of a pyramid, or a mask
  uint32_t block_width, block_height;
  uint64_t blocks_across, blocks_down;
  uint64_t row_bytes; // in a block, as it is stored
} Page;

typedef struct {
  Handle handle;
  Tiff *tiff;
  Page page; // its directory is 0 until it is described
  char complaint[256];
} TiffFile;

// Give it to handle_keep even if this fails.
Status tiff_take(Cursor *cursor, TiffFile **taken);
// After a call of libtiff has failed.
Status tiff_failure(const TiffFile *file);
// Fills file->page from the current directory. An error if its samples are of a kind that is not
// read.
Status tiff_describe_page(TiffFile *file);
Status tiff_turn_to(TiffFile *file, uint64_t directory);
// TYPE_COUNT if there is none for such samples.
Type tiff_type(PageKind kind);

static inline uint64_t page_row_elements(const Page *page) {
  return (uint64_t)page->kind.width * page->kind.samples;
}
static inline uint32_t page_band_rows(const Page *page, uint64_t band) {
  return (uint32_t)MIN(page->block_height, page->kind.height - band * page->block_height);
}

// A long strip is decoded a row at a time, and not held.
static inline bool page_goes_by_rows(const Page *page) {
  return !page->is_tiled && page->planes == 1 &&
         (Wide)page->row_bytes * page->block_height > 32 << 20;
}

// Gives the sink what it wants of the page's samples, as height x width x samples.
Status tiff_decode_page(TiffFile *file, Sink *sink);

#endif
