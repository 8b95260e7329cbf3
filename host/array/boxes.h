// Cuts a run of an array's elements into the boxes of kernels/common/box.h.
#ifndef GPUPRIM_HOST_ARRAY_BOXES_H
#define GPUPRIM_HOST_ARRAY_BOXES_H

#include "host/array/groups.h"
#include "kernels/common/box.h"

// Where elements stand in memory. The one with the indices i is Σ i × strides − `origin` elements
// from `data`, so a chunk need not begin where its array does.
typedef struct {
  const char *data;
  const int64_t *strides; // NULL for C order without gaps
  uint64_t origin;
  const char *begin, *end; // as in Box
} View;

typedef struct Cutting {
  const Groups *groups;
  View view;
  size_t element_bytes;
  int64_t first_group; // is added to the number of every group
  bool keeps_order;    // the elements of a group must be visited in the order of their positions
  Status (*take)(struct Cutting *, const Box *);
  // Optional. No two boxes between its calls share a group.
  Status (*end_region)(struct Cutting *);
} Cutting;

// No group may have more than MOST_IN_BOX of these elements.
Status boxes_cut(Cutting *cutting, uint64_t first, uint64_t count);

Divisor divisor_of(unsigned value);
// Whether neighbours in memory belong to different groups.
bool box_is_of_columns(const Box *box);

#endif
