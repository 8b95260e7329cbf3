// Which result each element of an array belongs to: the keys `axis`, `block`, `by` and `offsets`.
#ifndef GPUPRIM_HOST_ARRAY_GROUPS_H
#define GPUPRIM_HOST_ARRAY_GROUPS_H

#include "host/array/shape.h"
#include "kernels/common/batch.h"

// clang-format off
#define GROUPING_OPTIONS                                                                           \
  {"axis", OPTION_TEXT,                                                                            \
   .help = "the axes to reduce, as in 1 or 0, -1 or all; the others index the results"},           \
  {"block", OPTION_TEXT, .help = "a result for each tile of the last axes, as in 32 or 128, 128"}, \
  {"by", OPTION_TEXT, "a result for each key: a column of text or times, or whole numbers from 0", \
   .change = CHANGES_STATE, .reads_inputs = true},                                                 \
  {"groups", OPTION_COUNT, "how many keys `by` has; by default the greatest plus 1", true,         \
   .most = INT32_MAX, .change = CHANGES_STATE},                                                    \
  {"every", OPTION_TEXT, .help = "with `by` on times: a result for each interval, as in 15min, 1h or 1d"}, \
  {"offsets", OPTION_TEXT, .help = "a result for each segment: the input that holds their starts and the end"}
// clang-format on

// In the order of their keys.
typedef enum { BY_AXES, BY_BLOCK, BY_KEYS, BY_OFFSETS, GROUPING_KINDS } GroupingKind;

typedef struct {
  const Setting *setting; // NULL if the whole array is one group
  GroupingKind kind;
  AxisList list;        // empty if all axes are reduced
  const Setting *count; // of keys; NULL if the greatest tells
} Grouping;

// The one that holds, or NULL.
const Setting *grouping_setting(const Config *config);
// The same if it is `axis` or `block`, which need the input's shape; else NULL.
const Setting *grouping_axes_setting(const Config *config);
// Likewise `offsets`.
const Setting *grouping_offsets_setting(const Config *config);

// From the section of the config's primitive.
Status grouping_configure(Grouping *grouping, const Config *config);
// Whether the groups stay the same however long the first axis grows.
bool grouping_reduces_first_axis(const Grouping *grouping, unsigned rank);

// For a grouping with one axis, or with none for a flat array.
Status grouping_axis_layout(const Grouping *grouping, const Shape *shape, AxisLayout *layout);
// The items after which the axis begins again; OPEN_LENGTH if it never does.
static inline uint64_t axis_period(AxisLayout layout) {
  return layout.length == OPEN_LENGTH ? OPEN_LENGTH : layout.length * layout.inner;
}
#define FLAT_LAYOUT ((AxisLayout){OPEN_LENGTH, 1})

// Every axis is cut into tiles: of one element if it is kept, and of all if it is reduced.
typedef struct {
  uint64_t length, tile;
  uint64_t inner, inner_groups; // the elements and the groups of the axes after it
  uint64_t position_step;
} GroupAxis;

// The groups of one array. Elements and groups are both numbered in the order that the elements
// come in.
typedef struct {
  Shape shape; // of the groups
  uint64_t count, elements;
  uint64_t size; // of the largest group
  unsigned rank, slab_axis;
  GroupAxis axes[MOST_RANK];
} Groups;

// An open shape counts as the longest that there can be.
Status groups_of(Groups *groups, const Grouping *grouping, const Shape *shape);

// The shortest run of elements that holds only whole groups: a row if rows are reduced, a row of
// tiles, or the whole matrix if columns are.
typedef struct {
  uint64_t first, count;
  uint64_t first_group, groups;
} Slab;

// The one with that element.
Slab groups_slab(const Groups *groups, uint64_t element);

#endif
