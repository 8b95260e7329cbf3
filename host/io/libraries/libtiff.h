// What we call of libtiff, 4.5 or later, in which each file has error handlers of its own.
#ifndef GPUPRIM_HOST_IO_LIBRARIES_LIBTIFF_H
#define GPUPRIM_HOST_IO_LIBRARIES_LIBTIFF_H

#include "host/io/libraries/library.h"

#include <stdarg.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct Tiff Tiff;
typedef struct TiffOptions TiffOptions;
typedef int TiffHandler(Tiff *, void *context, const char *module, const char *format, va_list);
typedef ssize_t TiffTransfer(void *context, void *bytes, ssize_t size);
typedef uint64_t TiffSeek(void *context, uint64_t offset, int whence);

enum {
  TAG_SUBFILE_TYPE = 254,
  TAG_WIDTH = 256,
  TAG_HEIGHT = 257,
  TAG_BITS = 258,
  TAG_COMPRESSION = 259,
  TAG_PHOTOMETRIC = 262,
  TAG_FILL_ORDER = 266,
  TAG_DESCRIPTION = 270,
  TAG_SAMPLES = 277,
  TAG_ROWS_PER_STRIP = 278,
  TAG_PLANAR = 284,
  TAG_TILE_WIDTH = 322,
  TAG_TILE_HEIGHT = 323,
  TAG_SAMPLE_FORMAT = 339,
  TAG_DEPTH = 32997,
  TAG_JPEG_COLOUR_MODE = 65538,
};
enum { TIFF_REDUCED = 1, TIFF_MASK = 4 };
enum { TIFF_UNCOMPRESSED = 1, TIFF_LZW = 5, TIFF_JPEG = 7, TIFF_DEFLATE = 8 };
enum { TIFF_PACKBITS = 32773, TIFF_OLD_DEFLATE = 32946 };
enum { TIFF_UNSIGNED = 1, TIFF_SIGNED, TIFF_REAL, TIFF_UNTYPED };
enum { TIFF_YCBCR = 6, TIFF_SEPARATE_PLANES = 2, TIFF_HIGH_BIT_FIRST = 1, TIFF_JPEG_AS_RGB = 1 };

#define LIBTIFF_FUNCTIONS(X)                                                                       \
  X(TiffOptions *, TIFFOpenOptionsAlloc, (void))                                                   \
  X(void, TIFFOpenOptionsFree, (TiffOptions *))                                                    \
  X(void, TIFFOpenOptionsSetErrorHandlerExtR, (TiffOptions *, TiffHandler *, void *))              \
  X(void, TIFFOpenOptionsSetWarningHandlerExtR, (TiffOptions *, TiffHandler *, void *))            \
  X(Tiff *, TIFFClientOpenExt,                                                                     \
    (const char *, const char *, void *, TiffTransfer *, TiffTransfer *, TiffSeek *,               \
     int (*)(void *), uint64_t (*)(void *), void *, void *, TiffOptions *))                        \
  X(void, TIFFClose, (Tiff *))                                                                     \
  X(int, TIFFReadDirectory, (Tiff *))                                                              \
  X(int, TIFFLastDirectory, (Tiff *))                                                              \
  X(int, TIFFSetSubDirectory, (Tiff *, uint64_t))                                                  \
  X(uint64_t, TIFFCurrentDirOffset, (Tiff *))                                                      \
  X(int, TIFFGetFieldDefaulted, (Tiff *, uint32_t, ...))                                           \
  X(int, TIFFSetField, (Tiff *, uint32_t, ...))                                                    \
  X(int, TIFFIsTiled, (Tiff *))                                                                    \
  X(int, TIFFIsBigEndian, (Tiff *))                                                                \
  X(int, TIFFIsCODECConfigured, (uint16_t))                                                        \
  X(uint64_t, TIFFScanlineSize64, (Tiff *))                                                        \
  X(uint64_t, TIFFVTileSize64, (Tiff *, uint32_t))                                                 \
  X(uint64_t, TIFFGetStrileOffset, (Tiff *, uint32_t))                                             \
  X(uint64_t, TIFFGetStrileByteCount, (Tiff *, uint32_t))                                          \
  X(ssize_t, TIFFReadEncodedStrip, (Tiff *, uint32_t, void *, ssize_t))                            \
  X(ssize_t, TIFFReadEncodedTile, (Tiff *, uint32_t, void *, ssize_t))                             \
  X(int, TIFFReadScanline, (Tiff *, void *, uint32_t, uint16_t))

typedef struct {
  LIBTIFF_FUNCTIONS(LIBRARY_POINTER)
} Libtiff;
extern Libtiff libtiff;

Status libtiff_open(const char *file);

#endif
