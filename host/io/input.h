// The [input] section: files or generated data, as one sequence of elements.
#ifndef GPUPRIM_HOST_IO_INPUT_H
#define GPUPRIM_HOST_IO_INPUT_H

#include "host/config/config.h"
#include "host/expression/loader.h"
#include "host/io/dictionary.h"
#include "host/io/part.h"

extern const Section input_section, named_input_section;

typedef struct NamedInputs NamedInputs;

typedef struct gpuprim_input {
  Source *sources;
  PartList parts;        // none if the primitive reads no input
  Span chosen;           // all parts, or those that are selected
  bool is_one_part;      // a result is that of one part
  bool is_picked;        // its paths name its tensors, as FILE:TENSOR
  uint64_t chunk_bytes;  // 0: the staging chooses
  const char *generated; // the word of input.generate; NULL for files
  Warnings warnings;     // about the keys of [input]
  // NULL if x is all that is read. Otherwise this is the first of several streams, and selects for
  // all.
  NamedInputs *named;
  // It owns these in place of `parts`, if those are the partners of the first stream's. If it is
  // not paired so, all its parts serve each of those.
  PartList unpaired;
} Input;

// What expressions see under a name: a stream's elements, or one of its columns.
typedef struct {
  Key name;
  Input *stream;
  unsigned column;
  Config *config; // with its keys as [input]
} NamedInput;

struct NamedInputs {
  unsigned count, stream_count;
  bool has_offsets; // they follow the others, and have the last stream
  NamedInput items[MOST_INPUTS + 1];
  Input *streams[MOST_INPUTS + 1];

  Strings kinds; // that input_part_kind has given out

  Dictionary texts, keys; // of the current run
  int64_t every;          // as in Coding
};

// The input itself is the first. NULL past the last.
Input *input_stream(const Input *input, unsigned index);
// The values that a stream has for each element.
static inline unsigned input_width(const Input *input) { return 1 + input->parts.items->joined; }
// Which of the first stream's values is x, or else the first name. A table may have others before
// it.
static inline unsigned input_main_column(const Input *input) {
  return input->named ? input->named->items->column : 0;
}

// As gpuprim_input_open and gpuprim_input_select, with sound arguments.
Status input_open(Input **input, const Config *config, const char *const *paths, size_t path_count);
// For one of several: a pipe that is among `pipes` is not opened again, and a new one is added
// there.
Status input_open_sharing(Input **input, const Config *config, const char *const *paths,
                          size_t path_count, Source **pipes);
// Opens one file likewise, into `*own` unless it is a pipe.
Status input_open_source(const char *path, Source **own, Source **pipes, Source **source);
void input_close_sources(Source **sources);
void input_select(Input *input, size_t index);
// For parts that are read together, though each has a result of its own.
void input_select_several(Input *input, size_t first, size_t count);
// `input` may be NULL.
void input_close(Input *input);

// The type that the config gives; an error if it gives none.
Status input_configured_type(const Config *config, Type *type);

// The types of that part and its partners, as a string that lives as long as the input.
Status input_part_kind(const Input *input, size_t index, const char **kind);

// These speak of the chosen parts, in all streams unless they are about one.

// Of one stream. An error unless all can be read, and have one type.
Status input_type(const Input *input, Type *type);
Status input_variables(const Input *input, Variables *variables);
// Those of the first that states any; else 0.
unsigned input_channels(const Input *input);
Status input_check_channels(const Input *input, unsigned channels);
// From now on their elements come in C order.
void input_put_in_order(const Input *input);
// The sizes of the first stream's files; 0 if one is a pipe.
uint64_t input_file_bytes(const Input *input);
// The name of a pipe among them, or NULL.
const char *input_pipe(const Input *input);
// Reads pipes into memory, where they are pipes no more, until that would take over `most_bytes`.
Status input_hold_pipes(Input *input, uint64_t most_bytes);
// An error if `path` is the file of any part.
Status input_check_spared(const Input *input, const char *path);
// Adds the names of their files, and the warnings about the input so far.
Status input_describe(const Input *input, Strings *files, Warnings *warnings);
// After the counts of parts have changed.
void input_recount(Input *input);
// Counts the elements of those that do not state them, by reading them. `options` may be NULL.
Status input_measure(Input *input, const gpuprim_run_options *options);
// Appends the values of one stream: the first `most`, if their count is known.
Status input_load(const Input *input, uint64_t most, Text *elements);

#endif
