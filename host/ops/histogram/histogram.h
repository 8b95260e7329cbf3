// [histogram], between its options (histogram.c), its bins (dimension.c and edges.c), what
// kernels search (tables.c and guide.c), its strategies on the GPU (launch.c; edge_parts.c for very
// many edges, groups.c for axes, and cells.c for weights and keys), and its meaning on the CPU
// (reference.c).
#ifndef GPUPRIM_HOST_OPS_HISTOGRAM_HISTOGRAM_H
#define GPUPRIM_HOST_OPS_HISTOGRAM_HISTOGRAM_H

#include "host/engine/op.h"
#include "host/engine/split.h"
#include "host/expression/loader.h"

#include <math.h>
#include <string.h>

#include "kernels/common/histogram.h"

enum { ALGORITHM_ATOMIC, ALGORITHM_SORT };

enum { MOST_BINS = 1 << 26 };

// clang-format off
#define DIMENSION_OPTIONS                                                                          \
  {"bins", OPTION_COUNT, "how many; auto is one for each value of u8 or u16", true, .least = 1,    \
   .most = MOST_BINS},                                                                             \
  {"range", OPTION_TEXT, "LO, HI; or auto, the default for reals", .replaces = {"edges"},          \
   .change = CHANGES_STATE},                                                                       \
  {"edges", OPTION_TEXT, "the edges of uneven bins, in order", .replaces = {"range"},              \
   .change = CHANGES_STATE},                                                                       \
  {"spacing", OPTION_WORD, "linear, or log: bins of equal ratio over a positive range",  \
   .words = (const char *const[]){"linear", "log|logarithmic", NULL}}, \
  {"edge_type", OPTION_WORD,                                                                       \
   "f16, f32 or f64: what edges are rounded to; by default as the samples, or f64 in [dimension]", \
   true, .words = edge_type_words, .is_incidental = true},                                         \
  {"step_type", OPTION_WORD, "f16, f32 or f64 (default): what a range's edges are worked out in",  \
   true, .words = edge_type_words, .is_incidental = true}
// clang-format on

extern const char *const edge_type_words[];
extern const Section dimension_section;

// The edges that the kernels compare samples with.
typedef struct {
  Binning binning;
  Rule rule;
  size_t moved_bytes; // of the rule's table, if it is not the dimension's
} Searched;

// Its samples are the loader's value of the same number.
typedef struct {
  Binning *binning;
  Rule *rule; // unless BY_VALUE or BY_EXTENT. Its table is the dimension's own, on the host
  size_t table_bytes;
  Searched searched;
  char edges_name[sizeof(Key) + 8], exact_name[sizeof(Key) + 16];
} Dimension;

typedef struct {
  Loader loader; // after the dimensions' values, any weights and their squares
  Binnings binnings;
  Rules rules;
  Dimension dimensions[MOST_DIMENSIONS];
  bool counts_bytes; // as they are, and bins only their 256 values
  bool has_weights, has_squares, is_fast;
} Histogram;

// Of one group.
static inline size_t histogram_counters(const Histogram *histogram) {
  return (size_t)histogram->binnings.channels * (histogram->binnings.bins + EXTRA_SLOTS);
}

// As ops/counters.cuh lays them out.
static inline unsigned counter_bytes(unsigned count, unsigned copies) {
  return ((copies < STAGGER_BELOW_COPIES ? STAGGERED(count) : count) + 1) * copies *
         (unsigned)sizeof(uint32_t);
}

// Reads the next dimension from the keys under that heading, with its samples.
Status histogram_add_dimension(Job *job, const Setting *heading);

// These set the method and the rule, once the rest of the binning is known.
Status histogram_set_range(Dimension *dimension, Number low, Number high);
Status histogram_set_edges(Dimension *dimension, const Number *edges);

unsigned guide_cells(unsigned bins);
// Without its cells. `has_long_samples` if the kernel subtracts the origin.
Guide guide_plan(const Binning *binning, const Rule *rule, bool has_long_samples);
void guide_write(const Binning *binning, const Rule *rule, float *edges);

// Once that dimension has its edges.
Status histogram_plan_search(Histogram *histogram, unsigned number);
size_t histogram_guide_bytes(const Dimension *dimension);
// On the device, the guide included.
size_t histogram_table_bytes(const Dimension *dimension);
void histogram_write_table(const Job *job, void *table);
// With the device's addresses: for the kernels that count, and for those that write the edges.
Rules histogram_rules_to_search(const Job *job, const Launcher *launcher);
Rules histogram_rules_to_report(const Job *job, const Launcher *launcher);

// The guides of the parts follow all other tables. They are 0 bytes unless the job can be split.
size_t edge_parts_table_bytes(const Job *job);
void edge_parts_write_table(const Job *job, char *table);
// Its parts are 0 unless the job can be split on that device. Then it adds the op's last two
// kernels.
SplitShape edge_parts_shape(const Job *job, const Device *device);
void edge_parts_specialise(const Job *job, Launcher *launcher);
// Whether those take a batch of so many elements.
bool edge_parts_take(const Job *job, const Launcher *launcher, uint64_t count);

Status histogram_specialise(const Job *job, Launcher *launcher);
size_t histogram_scratch_bytes(const Job *job, const Launcher *launcher, uint64_t count);
Status histogram_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream);
Status histogram_launch_finish(const Job *job, Launcher *launcher, Outputs outputs,
                               CUstream stream);

Status histogram_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                           uint64_t end);
void histogram_merge(const Job *job, void *state, const void *other);
void histogram_tolerate_edges(const Job *job, const void *state, Result *result);

// A group's record is the counters of one channel.
extern const GroupOp histogram_group_op;
Status histogram_prepare(const Job *job, const void *state, uint64_t elements, void **context);
void histogram_add_stretch(const Job *job, void *context, void *record, const Stretch *stretch);

void histogram_find_slots(const Job *job, void *context, const Items *items, uint64_t position,
                          unsigned *slots);

extern const CellOp histogram_cell_op;
// Adds the weights to the loader.
Status histogram_read_weights(Job *job);
// Once the loader has all its values.
Status histogram_declare_cells(Job *job);
Status histogram_tolerate_sums(const Job *job, const Outputs *outputs, Result *result);

#endif
