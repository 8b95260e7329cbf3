// A box is a regular piece of an array: so many groups of one size, with strides. Rows, columns,
// tiles, views and chunks all become boxes. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_BOX_H
#define GPUPRIM_KERNELS_COMMON_BOX_H

#include "kernels/common/batch.h"
#include "kernels/common/exact_sum.h"

enum {
  MOST_BOX_AXES = 6,     // of each kind, once neighbours are merged
  MOST_IN_BOX = 1 << 30, // groups, and elements of a group, so that kernels index in 32 bits
};

// Divides numbers below 2^31 by a multiplication.
typedef struct {
  unsigned value, factor, shift;
} Divisor;

static inline unsigned divided(unsigned number, Divisor divisor) {
  return (unsigned)((unsigned long long)number * divisor.factor >> divisor.shift);
}

// Where an element stands: in memory, among the groups, and by the positions that results give.
typedef struct {
  long long offset, group, position;
} Place;

typedef struct {
  Divisor length;
  Place step;
} BoxAxis;

// The kept axes number the groups, and the reduced axes the elements of one.
enum { KEPT, REDUCED };

// How a box is shared among threads. Each group is cut into `splits` pieces of `span` steps, and a
// team of `lanes` threads takes a piece. A step is a load of a row, or a row of some columns.
typedef struct {
  unsigned lanes, steps, span;
  Divisor splits, teams; // in a block
  Divisor loads;         // that cover the innermost axis
  unsigned fold;         // the rows of columns that count as one step
  unsigned rounds;       // the pieces that a team takes in one task
  unsigned merge_lanes;  // that merge the pieces of a group
} BoxShare;

// The three things that are numbered through all boxes of a launch. A block takes a task at a time.
enum { TASKS, MERGE_TASKS, GROUPS, NUMBERINGS };

typedef struct {
  const char *data;
  const char *begin, *end; // all memory between them may be read
  long long first_group, first_position;
  unsigned groups, size;
  BoxShare share;
  unsigned firsts[NUMBERINGS];
  unsigned long long first_partial;
  long long groups_before;        // the one that it numbers 0, if its groups go to records
  unsigned rank;                  // of the kind that has more axes
  BoxAxis axes[MOST_BOX_AXES][2]; // the innermost first; a table holds only `rank` of them
} Box;

static inline Place box_move(const Box *box, int kind, int axis, unsigned number, Place place) {
  for (; number; axis++) {
    const BoxAxis *each = &box->axes[axis][kind];
    const unsigned rest = divided(number, each->length), index = number - rest * each->length.value;
    place.offset += index * each->step.offset;
    place.group += index * each->step.group;
    place.position += index * each->step.position;
    number = rest;
  }
  return place;
}

// From `place` on by `number` groups or elements. The innermost axis is outside the loop, so that a
// kernel finds it among its constants.
static inline Place box_step(const Box *box, int kind, unsigned number, Place place) {
  const BoxAxis *inner = &box->axes[0][kind];
  const unsigned rest = divided(number, inner->length), index = number - rest * inner->length.value;
  place.offset += index * inner->step.offset;
  place.group += index * inner->step.group;
  place.position += index * inner->step.position;
  return box_move(box, kind, 1, rest, place);
}

// That of the first element of a group.
static inline Place box_group(const Box *box, unsigned number) {
  const Place first = {0, box->first_group, box->first_position};
  return box_step(box, KEPT, number, first);
}

// Among all groups of the job.
static inline unsigned long long box_group_in_all(const Box *box, Place place) {
  return (unsigned long long)(box->groups_before + place.group);
}

// The boxes of one launch.
typedef struct {
  const char *table; // NULL if there is only `first`
  unsigned count, entry_bytes;
  unsigned totals[NUMBERINGS];
  Box first;
} Boxes;

// A group that needs a second look is small enough for a thread, or else large. The first few large
// ones each have a place where several blocks can add up their shares.
enum { MOST_IN_SMALL_GROUP = 1024, MOST_SHARED_SUMS = 128 };

typedef struct {
  ExactSum sum;
  unsigned kept, arrivals;
} SharedSum;

// What must be added up again, for one value of the elements.
typedef struct {
  RedoCounts *counts;
  SharedSum *shared_sums;
  // Room for the number of every group: small ones from its start, large from its end.
  unsigned *groups, *end;
} RedoList;

// Where the groups of a launch go: into their records if there are any, and else to the fields.
typedef struct {
  char *records;
  // Only on the GPU.
  char *partials;                // what the teams found, if groups are split
  RedoList redo;                 // that of the first value
  unsigned long long redo_bytes; // from one value's list to the next
  Outputs outputs;
} Targets;

#endif
