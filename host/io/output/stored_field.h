// A field as a binary file holds it, in 8 bytes a value.
#ifndef GPUPRIM_HOST_IO_OUTPUT_STORED_FIELD_H
#define GPUPRIM_HOST_IO_OUTPUT_STORED_FIELD_H

#include "host/io/output/output.h"

// F64, I64 or U64.
Type stored_type(const gpuprim_field *field);
// Values `first` to `first + count` as that type. An integer that it cannot hold is an error.
Status stored_write(const Output *output, FILE *file, const gpuprim_field *field, Type type,
                    uint64_t first, uint64_t count);

// Keys are stored in so many bytes each: text with zeros after it, and times as i64.
size_t stored_key_bytes(const gpuprim_field *keys);
// As NumPy names their type, in quotes.
Numeral stored_key_dtype(const gpuprim_field *keys, size_t bytes);
void stored_write_key(FILE *file, const gpuprim_field *keys, uint64_t index, size_t bytes);

#endif
