// A run of elements is a few regions, each a range of indices on every axis. A region is a few
// boxes, since a range may begin and end inside a tile.
#include "host/array/boxes.h"

#include <stdlib.h>

// Beyond this, a launch's tasks might not be numbered in 32 bits.
#define MOST_ELEMENTS ((uint64_t)1 << 36)

typedef struct {
  uint64_t first, count;
} Range;

typedef struct {
  uint64_t length;
  Place step;
} Axis;

typedef struct {
  unsigned count;
  Axis items[MOST_RANK];
} Axes;

Divisor divisor_of(unsigned value) {
  if (value == 1)
    return (Divisor){1, 1, 0};
  unsigned shift = 63 - (unsigned)__builtin_clz(value - 1);
  return (Divisor){value, (unsigned)((((uint64_t)1 << shift) - 1) / value + 1), shift};
}

// An axis that repeats one element is the last that threads should run along.
static uint64_t distance_of(long long offset) {
  return offset ? (uint64_t)llabs(offset) : UINT64_MAX;
}

bool box_is_of_columns(const Box *box) {
  return box->groups > 1 && box->size > 1 &&
         distance_of(box->axes[0][KEPT].step.offset) <
             distance_of(box->axes[0][REDUCED].step.offset);
}

static Place moved(Place place, Place step, long long times) {
  return (Place){place.offset + times * step.offset, place.group + times * step.group,
                 place.position + times * step.position};
}

static bool is_inside(Axis a, Axis b, bool by_position) {
  return by_position ? a.step.position < b.step.position
                     : distance_of(a.step.offset) < distance_of(b.step.offset);
}

// Puts the innermost axis first, turns axes to run upwards in memory, and merges neighbours.
static void simplify(const Axes *given, bool by_position, Axes *axes, Place *first) {
  unsigned count = 0;
  for (const Axis *each = given->items; each < given->items + given->count; each++) {
    Axis axis = *each;
    if (axis.length == 1)
      continue;
    if (axis.step.offset < 0 && !by_position) {
      *first = moved(*first, axis.step, (long long)axis.length - 1);
      axis.step = moved((Place){0}, axis.step, -1);
    }
    unsigned at = count++;
    for (; at && is_inside(axis, axes->items[at - 1], by_position); at--)
      axes->items[at] = axes->items[at - 1];
    axes->items[at] = axis;
  }
  axes->count = MIN(count, 1);
  for (unsigned at = 1; at < count; at++) {
    Axis *inner = &axes->items[axes->count - 1], axis = axes->items[at];
    Place past = moved((Place){0}, inner->step, (long long)inner->length);
    if (past.offset == axis.step.offset && past.group == axis.step.group &&
        past.position == axis.step.position)
      inner->length *= axis.length;
    else
      axes->items[axes->count++] = axis;
  }
}

static uint64_t product_of(const Axes *axes) {
  uint64_t product = 1;
  for (unsigned at = 0; at < axes->count; at++)
    product *= axes->items[at].length;
  return product;
}

static Status make_box(Cutting *cutting, const Axes kinds[2], Place first) {
  Box box = {cutting->view.data + first.offset * (long long)cutting->element_bytes,
             cutting->view.begin,
             cutting->view.end,
             first.group,
             first.position,
             (unsigned)product_of(&kinds[KEPT]),
             (unsigned)product_of(&kinds[REDUCED]),
             .rank = MAX(MAX(kinds[KEPT].count, kinds[REDUCED].count), 1)};
  for (unsigned at = 0; at < box.rank; at++)
    for (int kind = KEPT; kind <= REDUCED; kind++) {
      Axis axis = at < kinds[kind].count ? kinds[kind].items[at] : (Axis){.length = 1};
      box.axes[at][kind] = (BoxAxis){divisor_of((unsigned)axis.length), axis.step};
    }
  return cutting->take(cutting, &box);
}

// One that is too large is halved along its outermost kept axis.
static Status add_box(Cutting *cutting, const Axes given[2], Place first) {
  Axes kinds[2], *kept = &kinds[KEPT];
  simplify(&given[KEPT], false, kept, &first);
  simplify(&given[REDUCED], cutting->keeps_order, &kinds[REDUCED], &first);
  if (kinds[REDUCED].count > MOST_BOX_AXES)
    return FAIL(INVALID,
                "a group has %u axes that are no neighbours in memory, and the limit is %d: "
                "copy the array with those axes side by side",
                kinds[REDUCED].count, MOST_BOX_AXES);
  uint64_t groups = product_of(kept);
  if (!kept->count || (kept->count <= MOST_BOX_AXES && groups <= MOST_IN_BOX &&
                       groups * product_of(&kinds[REDUCED]) <= MOST_ELEMENTS))
    return make_box(cutting, kinds, first);
  Axis *outermost = &kept->items[kept->count - 1];
  uint64_t length = outermost->length;
  outermost->length = length / 2;
  TRY(add_box(cutting, kinds, first));
  outermost->length = length - length / 2;
  return add_box(cutting, kinds, moved(first, outermost->step, (long long)(length / 2)));
}

static Status cut_tiles(Cutting *cutting, const Range *ranges, unsigned at, Axes kinds[2],
                        Place first) {
  const Groups *groups = cutting->groups;
  kinds[KEPT].count = kinds[REDUCED].count = at;
  if (at == groups->rank)
    return add_box(cutting, kinds, first);
  const GroupAxis *axis = &groups->axes[at];
  const Place step = {cutting->view.strides ? cutting->view.strides[at] : (long long)axis->inner, 0,
                      cutting->keeps_order ? (long long)axis->position_step : 0};
  for (uint64_t index = ranges[at].first, end = index + ranges[at].count; index < end;) {
    uint64_t length = MIN(axis->tile - index % axis->tile, end - index);
    uint64_t tiles = length == axis->tile ? (end - index) / length : 1;
    Place start = moved(first, step, (long long)index),
          next = moved((Place){0}, step, (long long)length);
    start.group += (long long)(index / axis->tile * axis->inner_groups);
    next.group = (long long)axis->inner_groups;
    kinds[KEPT].items[at] = (Axis){tiles, next};
    kinds[REDUCED].items[at] = (Axis){length, step};
    TRY(cut_tiles(cutting, ranges, at + 1, kinds, start));
    index += tiles * length;
  }
  return OK;
}

static Status add_region(Cutting *cutting, Range *ranges, unsigned whole_from) {
  Axes kinds[2];
  for (unsigned at = whole_from; at < cutting->groups->rank; at++)
    ranges[at] = (Range){0, cutting->groups->axes[at].length};
  TRY(cut_tiles(cutting, ranges, 0, kinds,
                (Place){-(long long)cutting->view.origin, cutting->first_group, 0}));
  return cutting->end_region ? cutting->end_region(cutting) : OK;
}

// The axes before `at` have one index each, from whose first element `first` counts.
static Status cut_regions(Cutting *cutting, Range *ranges, unsigned at, uint64_t first,
                          uint64_t count) {
  uint64_t inner = cutting->groups->axes[at].inner;
  for (uint64_t end = first + count, taken; first < end; first += taken) {
    taken = MIN(inner - first % inner, end - first);
    bool is_whole = taken == inner;
    ranges[at] = (Range){first / inner, is_whole ? (end - first) / inner : 1};
    taken *= ranges[at].count;
    TRY(is_whole ? add_region(cutting, ranges, at + 1)
                 : cut_regions(cutting, ranges, at + 1, first % inner, taken));
  }
  return OK;
}

Status boxes_cut(Cutting *cutting, uint64_t first, uint64_t count) {
  Range ranges[MOST_RANK] = {0};
  return cut_regions(cutting, ranges, 0, first, count);
}
