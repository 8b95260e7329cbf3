// Writes a job's arrays to each file of an output, some rows at a time and in any order.
#ifndef GPUPRIM_HOST_IO_OUTPUT_ARRAY_FILE_H
#define GPUPRIM_HOST_IO_OUTPUT_ARRAY_FILE_H

#include "host/array/array_fields.h"
#include "host/io/output/output.h"

// A record has one value of each array. In a series that is one .npy, the part's name comes first.
typedef struct ArrayFile {
  Output *output;
  const ArrayFields *fields;
  const Shape *items; // their shape
  const Input *input; // may be NULL

  Entry entry;
  Shape shape;             // of the records; its first length is open until they are all there
  Type types[MOST_ARRAYS]; // as they are stored
  size_t name_bytes, record_bytes;
  uint64_t count;         // of records, as far as the last that is written
  TemporaryFile *records; // the output's own file, or the spool
  TemporaryFile spool;    // for formats that must be written in order
  uint64_t start;
  struct ArrayFile *next; // for the output's next file
} ArrayFile;

// The first four members are set. Close it even if this fails.
Status array_file_open(ArrayFile *file);
Status array_file_write(ArrayFile *file, Rows rows);
// The output can be committed afterwards only if all went well.
Status array_file_close(ArrayFile *file, Status so_far);

// Each moves the records from the spool to the output.
Status sheet_add_spooled(ArrayFile *file);
Status tensors_add_spooled(ArrayFile *file);
// For those: reads so many, from number `first` on.
Status array_file_read(ArrayFile *file, uint64_t first, uint64_t count, void *records);

#endif
