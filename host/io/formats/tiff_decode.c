// Puts the strips or tiles of a page together, a band at a time.
#include "host/io/formats/tiff_page.h"

#include <stdlib.h>

typedef struct {
  TiffFile *file;
  const Page *page;
  size_t size, row_bytes; // of an element, and of a row of them
  uint8_t *band;
  uint8_t *block; // NULL if a block as it is stored is the band
} Decoding;

// Samples of under 16 bits follow one another without a gap, with their high bits first.
static uint16_t packed_sample(const uint8_t *row, uint64_t index, unsigned bits) {
  uint64_t end = (index + 1) * bits;
  uint32_t window = 0;
  for (uint64_t byte = index * bits / 8; 8 * byte < end; byte++)
    window = window << 8 | row[byte];
  return (uint16_t)(window >> (-end % 8) & ((1U << bits) - 1));
}

static inline void spread(uint8_t *to, const uint8_t *from, size_t count, size_t size,
                          size_t stride) {
  for (size_t i = 0; i < count; i++)
    memcpy(to + i * stride, from + i * size, size);
}

static void place_row(const Decoding *decoding, uint8_t *to, const uint8_t *from, size_t count) {
  size_t size = decoding->size, stride = size * decoding->page->planes;
  unsigned bits = decoding->page->kind.bits;
  if (bits % 8)
    for (size_t i = 0; i < count; i++)
      memcpy(to + i * stride, &(uint16_t){packed_sample(from, i, bits)}, size);
  else if (stride == size)
    memcpy(to, from, count * size);
  else if (size == 1) // the usual sizes are constants, so that no copy is a call
    spread(to, from, count, 1, stride);
  else if (size == 2)
    spread(to, from, count, 2, stride);
  else
    spread(to, from, count, size, stride);
}

static void place_block(const Decoding *decoding, uint64_t across, unsigned plane, uint32_t rows) {
  const Page *page = decoding->page;
  uint64_t left = across * page->block_width,
           pixels = MIN(page->block_width, page->kind.width - left);
  uint8_t *to = decoding->band + (left * page->kind.samples + plane) * decoding->size;
  for (uint32_t row = 0; decoding->block && row < rows; row++)
    place_row(decoding, to + row * decoding->row_bytes, decoding->block + row * page->row_bytes,
              pixels * (page->kind.samples / page->planes));
}

static uint8_t *block_buffer(const Decoding *decoding) {
  return decoding->block ? decoding->block : decoding->band;
}

// A sparse file leaves out the blocks that are all 0.
static bool is_absent(const Decoding *decoding, uint32_t block) {
  return !libtiff.TIFFGetStrileByteCount(decoding->file->tiff, block);
}

static Status decode_block(const Decoding *decoding, uint32_t block, uint32_t rows) {
  const Page *page = decoding->page;
  ssize_t bytes = (ssize_t)(page->row_bytes * (page->is_tiled ? page->block_height : rows));
  if (is_absent(decoding, block)) {
    memset(block_buffer(decoding), 0, (size_t)bytes);
    return OK;
  }
  return (page->is_tiled ? libtiff.TIFFReadEncodedTile : libtiff.TIFFReadEncodedStrip)(
             decoding->file->tiff, block, block_buffer(decoding), bytes) == bytes
             ? OK
             : tiff_failure(decoding->file);
}

static Status decode_band(const Decoding *decoding, uint64_t band, uint32_t rows) {
  const Page *page = decoding->page;
  for (unsigned plane = 0; plane < page->planes; plane++)
    for (uint64_t across = 0; across < page->blocks_across; across++) {
      TRY(decode_block(
          decoding, (uint32_t)((plane * page->blocks_down + band) * page->blocks_across + across),
          rows));
      place_block(decoding, across, plane, rows);
    }
  return OK;
}

// A band that is wanted whole, and has room in the sink, is decoded there.
static Status put_band(const Decoding *decoding, uint64_t band, Sink *sink) {
  uint32_t rows = page_band_rows(decoding->page, band);
  size_t bytes = rows * decoding->row_bytes, room;
  TRY(sink_reserve(sink, &room));
  if (sink->skip || room < bytes) {
    TRY(decode_band(decoding, band, rows));
    return sink_put(sink, decoding->band, bytes);
  }
  Decoding in_place = *decoding;
  in_place.band = (uint8_t *)sink->next;
  TRY(decode_band(&in_place, band, rows));
  sink_advance(sink, bytes);
  return OK;
}

static Status put_rows(const Decoding *decoding, uint64_t strip, Sink *sink) {
  const Page *page = decoding->page;
  for (uint32_t row = 0; row < page_band_rows(page, strip) && sink->wanted; row++) {
    if (is_absent(decoding, (uint32_t)strip))
      memset(block_buffer(decoding), 0, page->row_bytes);
    else if (libtiff.TIFFReadScanline(decoding->file->tiff, block_buffer(decoding),
                                      (uint32_t)strip * page->block_height + row, 0) < 0)
      return tiff_failure(decoding->file);
    place_block(decoding, 0, 0, 1);
    TRY(sink_put(sink, decoding->band, decoding->row_bytes));
  }
  return OK;
}

Status tiff_decode_page(TiffFile *file, Sink *sink) {
  const Page *page = &file->page;
  size_t size = type_size(tiff_type(page->kind)), row_bytes = page_row_elements(page) * size;
  bool by_rows = page_goes_by_rows(page),
       is_placed = page->is_tiled || page->planes > 1 || page->kind.bits % 8;
  Decoding decoding = {file,
                       page,
                       size,
                       row_bytes,
                       malloc((by_rows ? 1 : page_band_rows(page, 0)) * row_bytes),
                       is_placed ? malloc((by_rows ? 1 : page->block_height) * page->row_bytes)
                                 : NULL};
  Status status = decoding.band && (decoding.block || !is_placed) ? OK : OUT_OF_MEMORY();
  uint64_t band = sink->skip / row_bytes / page->block_height;
  sink->skip -= band * page->block_height * row_bytes;
  for (; status == OK && band < page->blocks_down && sink->wanted; band++)
    status = (by_rows ? put_rows : put_band)(&decoding, band, sink);
  free(decoding.band);
  free(decoding.block);
  return status;
}
