// The k greatest or least values of a group, with their positions. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_TOPK_H
#define GPUPRIM_KERNELS_COMMON_TOPK_H

#include "kernels/common/order_key.h"

enum { FIELD_VALUES, FIELD_POSITIONS };

// Up to so many, a block keeps the best in its shared memory.
enum { MOST_IN_SHARED_LIST = 1024 };

typedef struct {
  unsigned kind, is_descending;
  unsigned length; // of a group's list: k, or less if no group has so many elements
} TopOrder;

typedef struct {
  ValueBits value;
  unsigned long long position;
} Placed;

// A record is a count, and then that many Placed in a heap with the worst on top. The GPU keeps
// them sorted from the worst to the best, which is a heap too.
static inline unsigned long long top_record_bytes(unsigned length) {
  return sizeof(unsigned long long) + length * sizeof(Placed);
}
static inline Placed *top_items(const void *record) {
  return (Placed *)((unsigned long long *)record + 1);
}

static inline int placed_precedes(TopOrder order, Placed a, Placed b) {
  const KeyFormat format = {order.kind, 64};
  const unsigned long long of_a = order_key(format, a.value), of_b = order_key(format, b.value);
  return of_a == of_b ? a.position < b.position : (of_a > of_b) == (order.is_descending != 0);
}

// What a list is padded with.
static inline Placed placed_nothing(TopOrder order) {
  const KeyFormat format = {order.kind, 64};
  const Placed nothing = {
      order.kind == KIND_REAL ? NAN_BITS : order_value(format, order.is_descending ? 0 : ~0ULL),
      ~0ULL};
  return nothing;
}

static inline void top_write(const Outputs *outputs, TopOrder order, unsigned long long group,
                             unsigned rank, Placed item) {
  output_word(outputs, FIELD_VALUES, group * order.length + rank, item.value);
  output_word(outputs, FIELD_POSITIONS, group * order.length + rank, item.position);
}

// From a sorted record, or NULL for a group without elements.
static inline void top_finish(const Outputs *outputs, TopOrder order, const void *record,
                              unsigned long long group, unsigned rank) {
  const unsigned long long count = record ? *(const unsigned long long *)record : 0;
  top_write(outputs, order, group, rank,
            rank < count ? top_items(record)[count - 1 - rank] : placed_nothing(order));
}

// The rest is for the kernels of one box.

// A longer list is found by a limit that lets a few more than k elements pass, which are then
// sorted. The limit comes from a sample, or if that fails, from all elements.
enum { LIMIT_OF_SAMPLE, LIMIT_OF_ALL, LIMIT_DIGIT = 11 };

// All zeros at first.
typedef struct {
  unsigned long long key;
  unsigned index;
  unsigned passing; // elements before the digits so far
  unsigned is_final, lets_all_pass;
  unsigned stored; // the elements that it has let pass, with any that had no room
} TopLimit;

typedef struct {
  TopLimit limits[2];
  unsigned arrivals;
  unsigned bins[1 << LIMIT_DIGIT];
} TopSearch;

typedef struct {
  TopOrder order;
  unsigned k;           // at most the size of the box's groups
  unsigned pieces;      // that blocks share a group in
  void *from, *to;      // lists of entries; without `to` they are delivered
  unsigned from_length; // for each group
  unsigned capacity;    // of a group's long list
  TopSearch *searches;  // for each group
  unsigned stage;       // which limit
  char *records;        // of the box's own groups; without them, lists go to the fields
} TopPass;

// One digit of a limit. Those of the key come first, and then those of the index.
typedef struct {
  unsigned long long known_key;
  unsigned known_index; // masks
  unsigned is_of_index, shift, bits;
  unsigned least, most; // elements that are to pass
  unsigned stride;      // of the sample
} TopRound;

enum { SORT_TILES, SORT_MERGE, SORT_DELIVER };
enum { RECORDS_MERGE, RECORDS_COPY, RECORDS_FINISH };

#endif
