// The file that results go to: one result, or a series with one for each part of an input.
#ifndef GPUPRIM_HOST_IO_OUTPUT_OUTPUT_H
#define GPUPRIM_HOST_IO_OUTPUT_OUTPUT_H

#include "host/array/result.h"
#include "host/base/temporary_file.h"
#include "host/io/input.h"

typedef enum { AS_NPY, AS_CSV, AS_BIN, AS_SVG, AS_SAFETENSORS, AS_NPZ } OutputFormat;

typedef struct gpuprim_output {
  struct gpuprim_output *next; // a further file for the same results
  TemporaryFile temporary;
  OutputFormat format;
  char *title, *map, *by, *x_label, *y_label; // for a plot; each may be NULL
  bool is_linear;
  bool has_groups;                                      // the config has one of their keys
  unsigned most_rank, most_group_rank;                  // of any part
  enum { TENSOR_NAMES, PART_NAMES, NO_NAMES } distinct; // the shortest that tell all parts apart
  size_t longest_name;                                  // of the input's parts
  Text unread; // of those that cannot be read: the name, NUL, the reason, NUL

  uint64_t entries;
  bool is_series, is_spoiled;
  bool is_open_ended;    // its entries are joined along their first axis
  uint64_t first_length; // of that axis, so far
  // What the first entry had, and so must all: the dtype and shape, or a CSV's header.
  Text layout, shape;
  size_t empty_cells;             // in the CSV row of an unread part; 0 if it gets none
  uint64_t panels, panel_columns; // of a plot
  size_t part_count;
  // Named arrays wait here, since a safetensors header must come first.
  TemporaryFile tensors;
  struct cJSON *header;
} Output;

static inline bool output_has_tensors(const Output *output) {
  return output->format == AS_SAFETENSORS || output->format == AS_NPZ;
}

// A result, as the writers see it.
typedef struct {
  const Result *result;
  const char *name;   // of the input; may be NULL
  const char *tensor; // its name alone, if it is one; else as `name`
  Shape groups;
  const gpuprim_field *keys; // NULL unless they name the groups
  const char *quantity;      // the column or the tensor that was read; may be NULL
  bool is_image;
  bool is_ranking;     // its fields are lists, whose places go together
  size_t group_fields; // the first of its fields, which each group has
  // NULL unless it is a histogram. `shown` has its sums if it is weighted, and else its counts.
  const gpuprim_field *counts, *shown;
  const gpuprim_field *edges;  // one after another, for each dimension
  unsigned totals, dimensions; // the former of the fields from `counts` on that each bin has
  uint64_t bins;
  unsigned channels;
} Entry;

// As the public calls of these names, with sound arguments.
Status output_open(Output **output, const char *path, const Config *config, const Input *input);
Status output_commit(Output *output);
void output_close(Output *output);

// To each of its files. `input` may be NULL.
Status output_add(Output *output, const Result *result, const Input *input);
// Notes that the selected part has no result, and why. `output` may be NULL.
Status output_add_skipped(Output *output, const Input *input, const char *reason);
// For an entry that its maker writes. Until output_end, the output cannot be committed.
Status output_begin(Output *output, bool is_series);
Status output_end(Output *output, Status so_far);
// Keeps the first entry's layout and shape, and refuses another. Frees both texts.
Status output_settle_layout(Output *output, Text *layout, Text *shape);
// `input` may be NULL.
void entry_set_names(Entry *entry, const Input *input);
// As "red" or "channel 2"; "count" if there is one channel.
const char *entry_channel_name(const Entry *entry, unsigned channel);

// The writers. Each `finish` completes the file after its last entry.
Status array_add(Output *output, const Entry *entry);
Status array_begin(Output *output, Text *dtype, Text *shape);
void array_print_shape(Text *text, const uint64_t *axes, unsigned rank);
// Its length would be the same if the shape had `spare` more letters.
Status array_write_header(FILE *file, const char *dtype, const char *shape, size_t spare);
Status array_finish(Output *output);
Status sheet_add(Output *output, const Entry *entry);
Status sheet_begin(Output *output, Text *header);
Status sheet_write_name(FILE *file, const char *name);
Status sheet_finish(Output *output);
Status tensors_add(Output *output, const Entry *entry);
Status tensors_finish(Output *output);
Status npz_finish(Output *output);

#endif
