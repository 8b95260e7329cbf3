// The [input] section: files or generated data, as one sequence of elements.
#ifndef GPUPRIM_HOST_IO_INPUT_H
#define GPUPRIM_HOST_IO_INPUT_H

#include "host/config/config.h"
#include "host/io/part.h"

extern const Section input_section;

typedef struct gpuprim_input {
  Source *sources;
  PartList parts;        // none if the primitive reads no input
  Span chosen;           // all parts, or those that are selected
  bool is_one_part;      // a result is that of one part
  uint64_t chunk_bytes;  // 0: the staging chooses
  const char *generated; // the word of input.generate; NULL for files
  Warnings warnings;     // about the keys of [input]
} Input;

// As gpuprim_input_open and gpuprim_input_select, with sound arguments.
Status input_open(Input **input, const Config *config, const char *const *paths, size_t path_count);
void input_select(Input *input, size_t index);
// For parts that are read together, though each has a result of its own.
void input_select_several(Input *input, size_t first, size_t count);
// `input` may be NULL.
void input_close(Input *input);

// The type that the config gives; an error if it gives none.
Status input_configured_type(const Config *config, Type *type);

// These speak of the chosen parts.

// An error unless all can be read, and have one type.
Status input_type(const Input *input, Type *type);
// Those of the first that states any; else 0.
unsigned input_channels(const Input *input);
Status input_check_channels(const Input *input, unsigned channels);
// From now on their elements come in C order.
void input_put_in_order(const Input *input);
// The name of a pipe among them, or NULL.
const char *input_pipe(const Input *input);
// Reads pipes into memory, where they are pipes no more, until that would take over `most_bytes`.
Status input_hold_pipes(Input *input, uint64_t most_bytes);
// An error if `path` is the file of any part.
Status input_check_spared(const Input *input, const char *path);
// Adds the names of their files, and the warnings about the input so far.
Status input_describe(const Input *input, Strings *files, Warnings *warnings);
// Counts the elements of those that do not state them, by reading them.
Status input_measure(Input *input);
// Appends their elements: the first `most`, if their count is known.
Status input_load(const Input *input, uint64_t most, Text *elements);

#endif
