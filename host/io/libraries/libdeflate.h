// What we call of libdeflate, which inflates a whole buffer faster than zlib.
#ifndef GPUPRIM_HOST_IO_LIBRARIES_LIBDEFLATE_H
#define GPUPRIM_HOST_IO_LIBRARIES_LIBDEFLATE_H

#include "host/io/libraries/library.h"

#include <stdint.h>

#define LIBDEFLATE_FUNCTIONS(X)                                                                    \
  X(void *, libdeflate_alloc_decompressor, (void))                                                 \
  X(int, libdeflate_deflate_decompress, (void *, const void *, size_t, void *, size_t, size_t *))  \
  X(void, libdeflate_free_decompressor, (void *))                                                  \
  X(uint32_t, libdeflate_crc32, (uint32_t, const void *, size_t))

typedef struct {
  LIBDEFLATE_FUNCTIONS(LIBRARY_POINTER)
} Libdeflate;
extern Libdeflate libdeflate;

Status libdeflate_open(const char *file);

#endif
