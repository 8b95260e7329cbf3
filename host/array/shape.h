// The lengths of an array's axes.
#ifndef GPUPRIM_HOST_ARRAY_SHAPE_H
#define GPUPRIM_HOST_ARRAY_SHAPE_H

#include "host/config/config.h"
#include "kernels/common/array.h"

// The length of a first axis that only the end of the data can tell.
#define OPEN_LENGTH UINT64_MAX

typedef struct {
  unsigned rank;
  bool is_fortran; // the elements come with the first axis changing fastest
  uint64_t lengths[MOST_RANK];
} Shape;

// Whole numbers from a config, one for each of some axes.
typedef struct {
  unsigned count;
  int64_t values[MOST_RANK];
} AxisList;

typedef struct {
  char text[200];
} ShapeText;

// It is large, so these touch it only as far as its rank.
static inline void shape_set(Shape *shape, unsigned rank, const uint64_t *lengths) {
  shape->rank = rank;
  shape->is_fortran = false;
  for (unsigned axis = 0; axis < rank; axis++)
    shape->lengths[axis] = lengths[axis];
}
static inline bool shape_is_open(const Shape *shape) {
  return shape->rank && shape->lengths[0] == OPEN_LENGTH;
}
// The product of the lengths from axis `first` on, or UINT64_MAX if that is 2^63 or more.
uint64_t shape_count(const Shape *shape, unsigned first);
// Of the element at that position in C order.
static inline uint64_t shape_index(const Shape *shape, uint64_t position, unsigned axis) {
  return position / shape_count(shape, axis + 1) % shape->lengths[axis];
}
// Whether they agree from axis `first` on.
bool shapes_match(const Shape *a, const Shape *b, unsigned first);
// As "(3, 5)".
ShapeText shape_text(const Shape *shape);

Status axis_list_read(const Setting *setting, AxisList *list);
// Gives `shape` the lengths that the setting lists, one of which may be -1.
Status shape_reshape(Shape *shape, const Setting *setting);

#endif
