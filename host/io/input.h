// The [input] section: files or generated data, as one sequence of elements.
#ifndef GPUPRIM_HOST_IO_INPUT_H
#define GPUPRIM_HOST_IO_INPUT_H

#include "host/io/generator.h"
#include "host/io/segment.h"

extern const Section input_section;

typedef struct gpuprim_input {
  Type type;
  uint64_t count;       // UNKNOWN_COUNT if it includes a stream
  uint64_t chunk_bytes; // 0: the reader chooses
  Segment *segments;    // none if the data is generated
  size_t segment_count;
  Recipe recipe;

  size_t current; // the segment being read
  uint64_t done;  // elements read
} Input;

// The type that the config gives; an error if it gives none.
Status input_configured_type(const Config *config, Type *type);
// Reads `capacity` elements; fewer only at the end.
Status input_read(Input *input, void *elements, uint64_t capacity, uint64_t *got);
// An error if the elements do not come in C order.
Status input_check_order(const Input *input);
Status input_check_rereadable(const Input *input);
Status input_rewind(Input *input);

#endif
