// NumPy's .npy format, versions 1 to 3.
#ifndef GPUPRIM_HOST_IO_NPY_H
#define GPUPRIM_HOST_IO_NPY_H

#include "host/io/segment.h"

bool npy_begins(const void *bytes, size_t size);
// Reads the header, and fills in the segment's type, byte order and count.
Status npy_open(Segment *segment);

#endif
