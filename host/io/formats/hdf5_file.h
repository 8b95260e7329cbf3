// An HDF5 file and its datasets under the library. Hold the library's lock for all but hdf5_read.
#ifndef GPUPRIM_HOST_IO_FORMATS_HDF5_FILE_H
#define GPUPRIM_HOST_IO_FORMATS_HDF5_FILE_H

#include "host/io/handles.h"
#include "host/io/libraries/libhdf5.h"
#include "host/io/part.h"

typedef struct {
  Handle handle;
  Hid id;
  Hid link_access; // it follows no link to another file
} Hdf5File;

// Start from {0}.
typedef struct {
  Hid id, properties, space, type;
  Hid type_in_memory; // 0 if its elements are no numbers that we read
} Dataset;

// The details of a part that the library reads: a slab is so many steps along one axis, with all
// of the later axes.
typedef struct {
  unsigned axis;
  uint64_t steps;
  char path[];
} Slabs;

// Give it to handle_keep even if this fails.
Status hdf5_take(Cursor *cursor, Hdf5File **taken);
// Opens the types of dataset->id, and finds that of its elements: TYPE_COUNT if there is none.
Status dataset_open_types(Dataset *dataset, const char *name, Type *type);
void dataset_close(const Dataset *dataset);

PartRead hdf5_read;

#endif
